#include "executor/result/result_table.h"

#include <numeric>
#include <set>
#include <utility>

#include "executor/column/row_encoding.h"

namespace weir {
namespace {

constexpr RowState absent = RowState::retracted;
constexpr size_t snapshot_page_rows = 1024;

StateLayout keyed_layout(const Shape& shape) {
  std::vector<Storage> storages;
  for (const size_t leaf : shape.full_key()) storages.push_back(shape.leaves[leaf].type.storage());
  return {.key_bytes = usual_encoded_size(storages)};
}

std::string_view without_bounds(std::string_view key) {
  take_value<int64_t>(key);
  take_value<int64_t>(key);
  return key;
}

BatchBuilder change_builder(std::vector<Storage> storages, size_t batch_rows) {
  storages.insert(storages.end(), {Storage::string, Storage::int64});
  return {std::move(storages), batch_rows};
}

void write_change(BatchBuilder& changes, std::string_view key, std::string_view values, RowState state, ChangeOp op) {
  const Row row = changes.add_rows(1, state);
  const std::span<Column> columns = changes.columns();
  decode_row(values, columns.first(columns.size() - 2), row);
  columns[columns.size() - 2].set(row, key);
  columns.back().set(row, static_cast<int64_t>(op));
}

}  // namespace

ResultTable::ResultTable(const Shape& shape, Options options, const StateHome& home)
    : options_(options),
      key_(shape.full_key()),
      leaves_(shape.leaves.size()),
      storages_(storages_of(shape.leaves)),
      has_sessions_(shape.window && shape.window->spec.kind == WindowKind::session),
      in_arrival_order_(shape.in_arrival_order),
      layout_(keyed_layout(shape)),
      present_values_(layout_.add_blob()),
      published_values_(shape.retracts ? layout_.add_blob() : present_values_),
      marks_(layout_.add_field<Marks>()),
      history_(layout_.add_field<History>()),
      state_(home, 1),
      rows_(state_.shard().declare(layout_)) {
  std::iota(leaves_.begin(), leaves_.end(), size_t{0});
}

void ResultTable::apply(std::span<const Batch> batches) {
  for (const Batch& batch : batches) {
    const Rows rows = batch.rows();
    const EncodedRows keys(columns_at(batch, key_), rows, Encoding::key);
    const EncodedRows values(columns_at(batch, leaves_), rows, Encoding::exact);
    std::string key;
    for (size_t i = 0; i < rows.size(); ++i) {
      // The row's number comes last in its key. Spelt so that it sorts, and put first, it keeps the rows in order.
      if (in_arrival_order_)
        key.assign(sortable(batch.columns[key_.back()]->values<int64_t>()[rows[i]]))
            .append(keys[i].substr(0, keys[i].size() - 1 - sizeof(int64_t)));
      stage(in_arrival_order_ ? key : keys[i], values[i], batch.state(rows[i]));
    }
  }
}

void ResultTable::stage(std::string_view key, std::string_view values, RowState state) {
  const auto [entry, is_new] = rows_.insert(key);
  const Marks marks = is_new ? Marks{absent, absent, false} : rows_.get(entry, marks_);
  if ((state == absent) == (marks.present == absent))
    throw std::logic_error("a result got a row that it has, or lost one that it lacks");
  if (!marks.is_pending) {
    pending_.push_back(entry);
    if (!is_new) rows_.set_blob(entry, published_values_, rows_.blob(entry, present_values_));
  }
  rows_.set_blob(entry, present_values_, values);
  rows_.set(entry, marks_, {state, marks.published, true});
  may_have_urgent_ = may_have_urgent_ || std::min(state, marks.published) < RowState::open;
}

/// Takes the pending rows of closed windows, and with a session the others of its key, which it may have absorbed.
std::vector<EntryId> ResultTable::take_urgent() {
  if (!may_have_urgent_) return {};
  const auto is_closed = [this](EntryId entry) {
    const Marks marks = rows_.get(entry, marks_);
    return std::min(marks.present, marks.published) < RowState::open;
  };
  std::set<std::string_view> keys;
  for (const EntryId entry : pending_) {
    if (has_sessions_ && is_closed(entry)) keys.insert(without_bounds(rows_.key(entry)));
  }
  const auto urgent = std::ranges::stable_partition(pending_, [&](EntryId entry) {
    return has_sessions_ ? !keys.contains(without_bounds(rows_.key(entry))) : !is_closed(entry);
  });
  std::vector<EntryId> taken(urgent.begin(), urgent.end());
  pending_.resize(pending_.size() - taken.size());
  return taken;
}

void ResultTable::publish(Frontier time, bool everything) {
  if (std::exchange(has_unsent_changes_, false)) {
    for (const auto& reader : std::exchange(readers_, {})) {
      if (const auto queue = reader.lock()) queue->fall_behind();
    }
  }
  if (pending_.empty()) return;
  const bool is_due = everything || time.ended() || time.clock >= held_until_;
  const std::vector<EntryId> entries = is_due ? std::exchange(pending_, {}) : take_urgent();
  may_have_urgent_ = false;
  if (is_due && options_.publish_every != Duration{}) held_until_ = time.clock + options_.publish_every;

  std::erase_if(readers_, [](const auto& reader) { return reader.expired(); });
  BatchBuilder builder = change_builder(storages_, options_.batch_rows);
  for (const EntryId entry : entries) publish_row(entry, readers_.empty() ? nullptr : &builder);
  const auto changes = std::make_shared<ChangeSet>();
  builder.finish(changes->batches);
  if (changes->batches.empty()) return;

  changes->position = position_;
  changes->watermark = time.watermark;
  changes->sequence = sequence_;
  const size_t bytes = count_bytes(changes->batches);
  for (const auto& reader : readers_) {
    if (const auto queue = reader.lock()) queue->push(changes, bytes);
  }
}

void ResultTable::publish_row(EntryId entry, BatchBuilder* changes) {
  const auto [present, published, is_pending] = rows_.get(entry, marks_);
  rows_.set(entry, marks_, {present, present, false});
  const ChangeOp op = present == absent ? ChangeOp::erase : published == absent ? ChangeOp::insert : ChangeOp::update;
  const bool is_same = op == ChangeOp::update ? present != RowState::final && rows_.blob(entry, present_values_) ==
                                                                                  rows_.blob(entry, published_values_)
                                              : present == published;
  if (!is_same) {
    ++sequence_;
    rows_.set(entry, history_,
              {op == ChangeOp::insert ? position_ : rows_.get(entry, history_).inserted_at, position_});
    if (op == ChangeOp::erase) last_erasure_ = position_;
    if (changes != nullptr) write_change(*changes, rows_.key(entry), rows_.blob(entry, present_values_), present, op);
  }
  if (present == absent || (present == RowState::final && !options_.keeps_final_rows)) rows_.erase(entry);
}

void ResultTable::keeping_pending(const std::function<void()>& evict) {
  std::vector<std::string> keys;
  keys.reserve(pending_.size());
  for (const EntryId entry : pending_) keys.emplace_back(rows_.key(entry));
  evict();
  for (size_t i = 0; i < keys.size(); ++i) pending_[i] = rows_.find(keys[i]);
}

void ResultTable::relieve() {
  if (!state_.needs_relief()) return;
  if (pending_.size() > StateTable::chunk_entries) {
    // When rows are held back must not depend on memory, or a replay would publish them at other positions.
    const bool holds = options_.publish_every != Duration{} && position_ != LogPosition{};
    const uint64_t before = sequence_;
    for (const EntryId entry : holds ? take_urgent() : std::exchange(pending_, {})) publish_row(entry, nullptr);
    has_unsent_changes_ = has_unsent_changes_ || sequence_ != before;
  }
  keeping_pending([this] { state_.relieve(); });
}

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
  return [next = snapshot(), since, storages = storages_, page_rows = std::min(snapshot_page_rows, options_.batch_rows),
          marks_slot = marks_, history_slot = history_, present = present_values_,
          published = published_values_]() -> ChangeSetPtr {
    BatchBuilder builder = change_builder(storages, page_rows);
    for (size_t count = 0; count < page_rows;) {
      const std::optional<StoredEntry> entry = next();
      if (!entry) break;
      const Marks marks = entry->get(marks_slot);
      const History history = entry->get(history_slot);
      if (marks.published == absent || history.changed_at <= since) continue;
      write_change(builder, entry->key(), entry->blob(marks.is_pending ? published : present), marks.published,
                   history.inserted_at > since ? ChangeOp::insert : ChangeOp::update);
      ++count;
    }
    const auto page = std::make_shared<ChangeSet>();
    builder.finish(page->batches);
    return page->batches.empty() ? nullptr : page;
  };
}

void ResultTable::follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since) {
  if (closed_) return reader->close(*closed_);
  if (since && (*since < last_erasure_ || *since > position_)) since.reset();
  std::erase_if(readers_, [&](const auto& other) { return other.expired() || other.lock() == reader; });
  readers_.push_back(reader);
  reader->restart({!since, pages(since), position_, sequence_});
}

void ResultTable::save(ByteWriter& out) const {
  out.fixed(position_, last_erasure_, sequence_, held_until_);
  out.count(pending_.size());
  for (const EntryId entry : pending_) out.text(rows_.key(entry));
}

void ResultTable::restore(ByteReader& in) {
  state_.restore();
  in.fixed_into(position_, last_erasure_, sequence_, held_until_);
  pending_.resize(in.count());
  for (EntryId& entry : pending_) entry = rows_.find(in.text());
  if (std::ranges::find(pending_, no_entry) != pending_.end()) throw DamagedRecord();
}

void ResultTable::close(const UserError& error) {
  closed_ = error;
  for (const auto& reader : std::exchange(readers_, {})) {
    if (const auto queue = reader.lock()) queue->close(error);
  }
}

}  // namespace weir
