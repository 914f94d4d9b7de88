// The part of ResultTable that brings readers up to date.

#include "executor/result/result_table.h"

namespace weir {
namespace {

constexpr RowState absent = RowState::retracted;
constexpr size_t snapshot_page_rows = 1024;

/// `add_next` adds at most one change, and returns false at the end.
template <class AddNext>
ChangeSource paged(const std::vector<Storage>& storages, size_t batch_rows, AddNext add_next) {
  return [storages, page_rows = std::min(snapshot_page_rows, batch_rows), add_next]() -> ChangeSetPtr {
    ChangeBuilder page(storages, page_rows);
    while (page.size() < page_rows && add_next(page)) {
    }
    return page.finish();
  };
}

ChangeSource in_turn(std::vector<ChangeSource> sources) {
  return [sources = std::move(sources), current = size_t{0}]() mutable -> ChangeSetPtr {
    for (; current < sources.size(); ++current) {
      if (ChangeSetPtr page = sources[current]()) return page;
    }
    return nullptr;
  };
}

}  // namespace

EntryCursor ResultTable::snapshot() {
  EntryCursor entries;
  keeping_pending([&] { entries = rows_.snapshot(in_arrival_order_); });
  return entries;
}

ResultTable::RowSource ResultTable::rows() {
  return [next = snapshot(), storages = storages_, batch_rows = options_.batch_rows, marks = marks_,
          values = present_values_] {
    BatchBuilder builder(storages, batch_rows);
    for (size_t count = 0; count < batch_rows;) {
      const std::optional<StoredEntry> entry = next();
      if (!entry) break;
      if (entry->get(marks).present == absent) continue;
      builder.add_encoded(entry->blob(values), entry->get(marks).present);
      ++count;
    }
    std::vector<Batch> batches;
    builder.finish(batches);
    return batches.empty() ? std::nullopt : std::optional{std::move(batches[0])};
  };
}

ChangeSource ResultTable::pages(std::optional<LogPosition> since) {
  return paged(storages_, options_.batch_rows,
               [next = snapshot(), since, marks_slot = marks_, history_slot = history_, present = present_values_,
                published = published_values_](ChangeBuilder& page) {
                 const std::optional<StoredEntry> entry = next();
                 if (!entry) return false;
                 const Marks marks = entry->get(marks_slot);
                 const History history = entry->get(history_slot);
                 if (marks.published != absent && history.changed_at > since) {
                   page.add(entry->key(), entry->blob(marks.is_pending ? published : present), marks.published,
                            history.inserted_at > since ? ChangeOp::insert : ChangeOp::update);
                 }
                 return true;
               });
}

ChangeSource ResultTable::departed_pages(std::optional<LogPosition> since, bool erasures) {
  return paged(storages_, options_.batch_rows, [next = departed_.snapshot(), since, erasures](ChangeBuilder& page) {
    const std::optional<DepartedRows::Stored> row = next();
    if (row && row->departure.is_erasure() == erasures && row->departure.changed_at > since)
      page.add(row->key, row->values, erasures ? absent : RowState::final,
               erasures ? ChangeOp::erase : ChangeOp::update);
    return row.has_value();
  });
}

void ResultTable::add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot) {
  if (closed_) return queue->close(*closed_);
  std::erase_if(readers_, [&](const Reader& other) { return other.queue.expired() || other.queue.lock() == queue; });
  readers_.push_back({queue, is_sink});
  queue->restart(std::move(snapshot));
}

void ResultTable::follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since) {
  if (since && (*since < last_erasure_ || *since > position_)) since.reset();
  add_reader(reader, false, {!since, pages(since), position_, sequence_});
}

void ResultTable::feed(const std::shared_ptr<ChangeQueue>& sink, std::optional<LogPosition> since) {
  if (since && (*since < departed_.complete_from() || *since > position_)) since.reset();
  std::vector<ChangeSource> parts{departed_pages(since, false), pages(since)};
  // Erasures go first, since a row may have come back.
  if (since) parts.insert(parts.begin(), departed_pages(since, true));
  add_reader(sink, true, {!since, in_turn(std::move(parts)), position_, sequence_, departed_.dropped()});
}

}  // namespace weir
