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

}  // namespace

ResultTable::ResultTable(const Shape& shape, Options options)
    : options_(options),
      key_(shape.full_key()),
      leaves_(shape.leaves.size()),
      storages_(storages_of(shape.leaves)),
      has_sessions_(shape.window && shape.window->spec.kind == WindowKind::session),
      layout_(keyed_layout(shape)),
      present_values_(layout_.add_blob()),
      published_values_(shape.retracts ? layout_.add_blob() : present_values_),
      marks_(layout_.add_field<Marks>()),
      history_(layout_.add_field<History>()),
      rows_(state_.declare(layout_)) {
  std::iota(leaves_.begin(), leaves_.end(), size_t{0});
}

void ResultTable::apply(std::span<const Batch> batches) {
  for (const Batch& batch : batches) {
    const Rows rows = batch.rows();
    const EncodedRows keys(columns_at(batch, key_), rows, Encoding::key);
    const EncodedRows values(columns_at(batch, leaves_), rows, Encoding::exact);
    for (size_t i = 0; i < rows.size(); ++i) stage(keys[i], values[i], batch.state(rows[i]));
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

void ResultTable::publish(LogPosition position, Frontier time, bool everything) {
  position_ = position;
  watermark_ = time.watermark;
  if (pending_.empty()) return;
  const bool is_due = everything || time.ended() || time.clock >= held_until_;
  const std::vector<EntryId> entries = is_due ? std::exchange(pending_, {}) : take_urgent();
  may_have_urgent_ = false;
  if (is_due && options_.publish_every != Duration{}) held_until_ = time.clock + options_.publish_every;

  std::erase_if(readers_, [](const auto& reader) { return reader.expired(); });
  BatchBuilder builder = change_builder(options_.batch_rows);
  for (const EntryId entry : entries) publish_row(entry, readers_.empty() ? nullptr : &builder);
  std::vector<Batch> batches;
  builder.finish(batches);
  if (batches.empty()) return;

  const size_t bytes = count_bytes(batches);
  const ChangeSetPtr changes = change_set(std::move(batches));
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
    if (changes != nullptr) write_change(*changes, entry, op);
  }
  if (present == absent || (present == RowState::final && !options_.keeps_final_rows)) rows_.erase(entry);
}

BatchBuilder ResultTable::change_builder(size_t batch_rows) const {
  std::vector<Storage> storages = storages_;
  storages.insert(storages.end(), {Storage::string, Storage::int64});
  return {std::move(storages), batch_rows};
}

void ResultTable::write_change(BatchBuilder& changes, EntryId entry, ChangeOp op) const {
  const Marks marks = rows_.get(entry, marks_);
  const Row row = changes.add_rows(1, marks.published);
  const std::span<Column> columns = changes.columns();
  decode_row(rows_.blob(entry, marks.is_pending ? published_values_ : present_values_), columns.first(leaves_.size()),
             row);
  columns[leaves_.size()].set(row, rows_.key(entry));
  columns.back().set(row, static_cast<int64_t>(op));
}

ChangeSetPtr ResultTable::change_set(std::vector<Batch> batches) const {
  auto changes = std::make_shared<ChangeSet>();
  changes->position = position_;
  changes->watermark = watermark_;
  changes->sequence = sequence_;
  changes->batches = std::move(batches);
  return changes;
}

std::vector<Batch> ResultTable::rows() const {
  BatchBuilder builder(storages_, options_.batch_rows);
  rows_.for_each([&](EntryId entry) {
    const RowState state = rows_.get(entry, marks_).present;
    if (state != absent) builder.add_encoded(rows_.blob(entry, present_values_), state);
  });
  std::vector<Batch> batches;
  builder.finish(batches);
  return batches;
}

void ResultTable::follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since) {
  if (closed_) return reader->close(*closed_);
  const bool replaces = !since || *since < last_erasure_ || *since > position_;
  BatchBuilder builder = change_builder(std::min(snapshot_page_rows, options_.batch_rows));
  rows_.for_each([&](EntryId entry) {
    const History history = rows_.get(entry, history_);
    if (rows_.get(entry, marks_).published == absent || (!replaces && history.changed_at <= since)) return;
    write_change(builder, entry, replaces || history.inserted_at > since ? ChangeOp::insert : ChangeOp::update);
  });
  std::vector<Batch> batches;
  builder.finish(batches);

  Snapshot snapshot{replaces, {}, position_, sequence_};
  for (Batch& batch : batches) snapshot.pages.push_back(change_set({std::move(batch)}));
  std::erase_if(readers_, [&](const auto& other) { return other.expired() || other.lock() == reader; });
  readers_.push_back(reader);
  reader->restart(std::move(snapshot));
}

void ResultTable::close(const UserError& error) {
  closed_ = error;
  for (const auto& reader : std::exchange(readers_, {})) {
    if (const auto queue = reader.lock()) queue->close(error);
  }
}

}  // namespace weir
