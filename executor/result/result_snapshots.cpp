// The part of ResultTable that brings readers up to date.

#include "executor/result/result_table.h"

namespace weir {
namespace {

constexpr size_t snapshot_page_rows = 1024;

bool is_full(const ChangeBuilder& page) {
  return page.size() >= snapshot_page_rows || page.bytes() >= size_t{64} << 10U;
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

EntryCursor ResultTable::snapshot(SnapshotRequest request) {
  if (!rows_.is_partial()) return store_.snapshot(std::move(request));
  EntryCursor entries;
  keeping_pending([&] { entries = store_.snapshot(std::move(request)); });
  return entries;
}

ResultTable::RowSource ResultTable::rows(SnapshotRequest request) {
  const size_t page_bytes = request.page_bytes;
  const LogPosition changed_from = request.rows.changed_from;
  return [next = snapshot(std::move(request)), page_bytes, changed_from, history = history_, marks = marks_,
          present = present_values_, storages = storages_, batch_rows = options_.batch_rows]() -> std::optional<Batch> {
    BatchBuilder builder(storages, batch_rows);
    for (size_t count = 0, bytes = 0; count < batch_rows && bytes < page_bytes;) {
      const std::optional<StoredEntry> entry = next();
      if (!entry) break;
      if (entry->get(marks).present == absent || entry->get(history).changed_at < changed_from) continue;
      const std::string_view values = entry->blob(present);
      builder.add_encoded(values, entry->get(marks).present);
      bytes += values.size();
      ++count;
    }
    std::vector<Batch> batches;
    builder.finish(batches);
    if (batches.empty()) return std::nullopt;
    return std::move(batches[0]);
  };
}

ChangeSource ResultTable::pages(std::optional<LogPosition> since, SnapshotRequest request,
                                std::shared_ptr<const KeySelection> only) {
  return paged(
      storages_, options_.batch_rows,
      [next = snapshot(std::move(request)), since, only = std::move(only), marks_slot = marks_, history_slot = history_,
       present = present_values_, published = published_values_](ChangeBuilder& page) {
        const std::optional<StoredEntry> entry = next();
        if (!entry) return false;
        const Marks marks = entry->get(marks_slot);
        const History history = entry->get(history_slot);
        if (marks.published != absent && history.changed_at > since && (!only || only->has(entry->key()))) {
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

void ResultTable::follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since,
                         std::optional<Duration> last) {
  if (since && (*since < last_erasure_ || *since > position_)) since.reset();
  SnapshotRequest request;
  if (last && is_finite(watermark_)) request.rows.time.first = delayed(watermark_, *last);
  request.on_overtaken = [weak = std::weak_ptr(reader)] {
    if (const auto queue = weak.lock()) queue->fall_behind();
  };
  if (reader->selection) {
    request.rows.keys = reader->selection->values;
    request.rows.part = reader->selection->part;
  }
  publisher_.add_reader(reader, false,
                        {!since, pages(since, std::move(request), reader->selection), position_, sequence_});
}

ChangeSource ResultTable::rows_for_sink(LogPosition since) {
  return in_turn({departed_pages(departed_.snapshot(), since, false), pages(since, {})});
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
  publisher_.add_reader(sink, true, {!erasures_since, in_turn(std::move(parts)), position_, sequence_});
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
  for (const EntryCursor next = snapshot({}); const std::optional<StoredEntry> entry = next();) {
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
