// The part of ResultTable that brings readers up to date.

#include "executor/result/result_table.h"

namespace weir {
namespace {

constexpr size_t snapshot_page_rows = 1024;

bool is_full(const ChangeBuilder& page) {
  return page.size() >= snapshot_page_rows || page.bytes() >= size_t{256} << 10U;
}

/// `add_next` adds at most one change, and returns false at the end.
template <class AddNext>
ChangeSource paged(const std::vector<Storage>& storages, size_t batch_rows, AddNext add_next) {
  return [storages, batch_rows, add_next]() -> ChangeSetPtr {
    ChangeBuilder page(storages, batch_rows);
    while (!is_full(page) && add_next(page)) {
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
  if (!rows_.is_partial()) return rows_.snapshot(in_arrival_order_);
  EntryCursor entries;
  keeping_pending([&] { entries = rows_.snapshot(in_arrival_order_); });
  return entries;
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

ChangeSource ResultTable::departed_pages(DepartedRows::Cursor rows, LogPosition since, bool erasures) const {
  return paged(storages_, options_.batch_rows, [next = std::move(rows), since, erasures](ChangeBuilder& page) {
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
  owes_notices_ = !notices_.empty();
  snapshot.watermark = watermark_;
  queue->restart(std::move(snapshot));
}

void ResultTable::follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since) {
  if (since && (*since < last_erasure_ || *since > position_)) since.reset();
  if (rows_.is_partial() || rows_.size() <= snapshot_page_rows)
    return add_reader(reader, false, {!since, pages(since), position_, sequence_});
  const auto walk = std::make_shared<Walk>(Walk{position_, since, reader, {storages_, options_.batch_rows}});
  walks_.push_back(walk);
  add_reader(reader, false, {!since, [this, walk] { return next_page(*walk); }, position_, sequence_});
}

void ResultTable::add_if_in_snapshot(EntryId entry, const Walk& walk, ChangeBuilder& page) const {
  const Marks marks = rows_.get(entry, marks_);
  const History history = rows_.get(entry, history_);
  if (marks.published == absent || history.changed_at <= walk.since || history.changed_at > walk.position) return;
  page.add(rows_.key(entry), rows_.blob(entry, marks.is_pending ? published_values_ : present_values_), marks.published,
           history.inserted_at > walk.since ? ChangeOp::insert : ChangeOp::update);
}

void ResultTable::set_aside_for_walks(EntryId entry) {
  constexpr size_t most_bytes = size_t{2} << 20U;
  std::erase_if(walks_, [&](const std::weak_ptr<Walk>& weak) {
    const std::shared_ptr<Walk> walk = weak.lock();
    if (!walk || walk->next == no_entry) return true;
    if (entry >= walk->next) add_if_in_snapshot(entry, *walk, walk->set_aside);
    if (!rows_.is_partial() && walk->set_aside.bytes() <= most_bytes) return false;
    give_up(*walk);
    return true;
  });
}

void ResultTable::give_up(Walk& walk) {
  walk.next = no_entry;
  walk.set_aside.finish();
  if (const auto reader = walk.reader.lock()) reader->fall_behind();
}

ChangeSetPtr ResultTable::next_page(Walk& walk) {
  // An eviction has changed the ids.
  if (walk.next != no_entry && rows_.is_partial()) give_up(walk);
  ChangeBuilder page(storages_, options_.batch_rows);
  for (; walk.next < rows_.id_limit() && !is_full(page); ++walk.next) {
    if (rows_.is_live(walk.next)) add_if_in_snapshot(walk.next, walk, page);
  }
  if (page.size() > 0) return page.finish();
  walk.next = no_entry;
  return walk.set_aside.finish();
}

ChangeSource ResultTable::rows_for_sink(LogPosition since) {
  return in_turn({departed_pages(departed_.snapshot(), since, false), pages(since)});
}

ChangeSource ResultTable::erasures_for_sink(LogPosition since) {
  std::vector<ChangeSource> parts{departed_pages(departed_.snapshot(), since, true)};
  if (since < departed_.complete_from()) parts.push_back(departed_pages(departed_.written_erasures(), since, true));
  return in_turn(std::move(parts));
}

void ResultTable::feed(const std::shared_ptr<ChangeQueue>& sink, std::optional<LogPosition> erasures_since,
                       LogPosition rows_since) {
  std::vector<ChangeSource> parts{rows_for_sink(rows_since)};
  // Erasures go first, since a row may have come back.
  if (erasures_since) parts.insert(parts.begin(), erasures_for_sink(*erasures_since));
  add_reader(sink, true, {!erasures_since, in_turn(std::move(parts)), position_, sequence_});
}

void ResultTable::for_each_erasure(const std::function<void(const Batch&, LogPosition)>& visit) {
  for (const DepartedRows::Cursor& next : {departed_.written_erasures(), departed_.snapshot()}) {
    while (const std::optional<DepartedRows::Stored> row = next()) {
      if (!row->departure.is_erasure()) continue;
      ChangeBuilder one(storages_, 1);
      one.add(row->key, row->values, absent, ChangeOp::erase);
      visit(one.finish()->batches[0], row->departure.changed_at);
    }
  }
}

void ResultTable::check_rows(const Shape& shape) {
  for (const EntryCursor next = snapshot(); const std::optional<StoredEntry> entry = next();) {
    const auto marks = load<std::array<uint8_t, sizeof(Marks)>>(entry->fields().data() + marks_.offset);
    const bool lacks_number = in_arrival_order_ && entry->key().size() < sizeof(uint64_t);
    if (std::max(marks[0], marks[1]) > static_cast<uint8_t>(absent) || marks[2] > 1 || lacks_number)
      throw DamagedRecord();
  }
  for (const ChangeSource next = in_turn({rows_for_sink(), erasures_for_sink({})}); const ChangeSetPtr page = next();) {
    for (const Batch& batch : page->batches) check_values(batch, shape.leaves);
  }
}

}  // namespace weir
