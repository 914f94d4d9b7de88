#include "executor/result/result_table.h"

#include <numeric>

#include "executor/column/batch_builder.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

StateLayout keyed_layout(const Shape& shape, bool expires) {
  std::vector<Storage> storages;
  for (const size_t leaf : shape.full_key()) storages.push_back(shape.leaves[leaf].type.storage());
  const size_t row_bytes = (usual_encoded_size(storages_of(shape.leaves)) + 7) / 8 * 8;
  return {.key_bytes = usual_encoded_size(storages),
          .timed = expires,
          .last_blob_room = static_cast<uint32_t>(row_bytes <= 128 ? row_bytes : 0)};
}

std::string_view without_bounds(std::string_view key) {
  take_value<int64_t>(key);
  take_value<int64_t>(key);
  return key;
}

/// The time that follows values of these types.
Instant time_in(std::string_view values, std::span<const Storage> before) {
  for (const Storage storage : before) with_storage(storage, [&]<class T>(T) { take_value<T>(values); });
  return instant_at(take_value<int64_t>(values).value_or(0));
}

}  // namespace

ResultTable::ResultTable(const Shape& shape, Options options, const StateHome& home)
    : options_(std::move(options)),
      key_(shape.full_key()),
      leaves_(shape.leaves.size()),
      storages_(storages_of(shape.leaves)),
      has_sessions_(shape.window && shape.window->spec.kind == WindowKind::session),
      in_arrival_order_(shape.in_arrival_order),
      has_windows_(shape.window.has_value()),
      layout_(keyed_layout(shape, options_.age_leaf.has_value())),
      published_values_(layout_.add_blob()),
      present_values_(shape.retracts ? layout_.add_blob() : published_values_),
      marks_(layout_.add_field<Marks>()),
      history_(layout_.add_field<History>()),
      store_(layout_, store_options(shape), home),
      departed_(store_.state().shard()),
      publisher_(home.budget()) {
  std::iota(leaves_.begin(), leaves_.end(), size_t{0});
}

RowStore::Options ResultTable::store_options(const Shape& shape) {
  RowStore::Options options{in_arrival_order_, std::nullopt, nullptr, options_.owner};
  if (has_windows_) {
    KeyPart& part = options.key_without_window.emplace();
    for (const size_t leaf : key_) part.values.insert(part.values.end(), {storages_[leaf], part.values.size() >= 2});
  }
  if (const std::optional<size_t> leaf = shape.age_leaf()) {
    options.time_of = [this, before = std::span(storages_).first(*leaf)](EntryId entry) {
      return time_in(rows_.blob(entry, present_values_), before);
    };
  }
  return options;
}

std::optional<std::vector<Batch>> ResultTable::apply(std::span<const Batch> batches) {
  if (closed()) return {};
  std::optional<BatchBuilder> changes;
  if (options_.takes_replacements && !in_arrival_order_) changes.emplace(storages_, options_.batch_rows);
  for (const Batch& batch : batches) {
    const Rows rows = batch.rows();
    const EncodedRows keys(columns_at(batch, key_), rows, Encoding::key);
    const EncodedRows values(columns_at(batch, leaves_), rows, Encoding::exact);
    std::string key;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!in_arrival_order_ && i % StateTable::preloaded_keys == 0) {
        std::array<uint32_t, StateTable::preloaded_keys> hashes;
        const size_t count = std::min(hashes.size(), rows.size() - i);
        for (size_t next = 0; next < count; ++next) hashes[next] = static_cast<uint32_t>(hash_bytes(keys[i + next]));
        rows_.preload_keys(count, [&](size_t next) { return hashes[next]; });
      }
      // The row's number comes last in its key. Spelt so that it sorts, and put first, it keeps the rows in order.
      if (in_arrival_order_)
        key.assign(sortable(batch.columns[key_.back()]->values<int64_t>()[rows[i]]))
            .append(keys[i].substr(0, keys[i].size() - 1 - sizeof(int64_t)));
      if (changes) {
        retract_if_present(keys[i], *changes);
        if (batch.state(rows[i]) == absent) continue;
        changes->add_encoded(values[i], batch.state(rows[i]));
      }
      const EntryId entry = stage(in_arrival_order_ ? key : keys[i], values[i], batch.state(rows[i]));
      if (!options_.age_leaf || batch.state(rows[i]) != RowState::final) continue;
      const int64_t age = batch.columns[*options_.age_leaf]->values<int64_t>()[rows[i]];
      rows_.schedule(entry, instant_at(age));
      greatest_age_ = std::max(greatest_age_, age);
    }
  }
  if (!changes) return std::nullopt;
  std::vector<Batch> made;
  changes->finish(made);
  return made;
}

void ResultTable::retract_if_present(std::string_view key, BatchBuilder& retractions) {
  const EntryId entry = rows_.find(key);
  if (entry == no_entry || rows_.get(entry, marks_).present == absent) return;
  const std::string values(rows_.blob(entry, present_values_));
  retractions.add_encoded(values, RowState::retracted);
  stage(key, values, absent);
}

EntryId ResultTable::stage(std::string_view key, std::string_view values, RowState state) {
  const auto [entry, is_new] = store_.insert(key);
  const Marks marks = is_new ? Marks{absent, absent, false} : rows_.get(entry, marks_);
  if ((state == absent) == (marks.present == absent))
    throw std::logic_error("a result got a row that it has, or lost one that it lacks");
  if (!marks.is_pending) {
    pending_.push_back(entry);
    if (!is_new && published_values_ != present_values_)
      rows_.set_blob(entry, published_values_, rows_.blob(entry, present_values_));
  }
  rows_.set_blob(entry, present_values_, values);
  rows_.set(entry, marks_, {state, marks.published, true});
  may_have_urgent_ = may_have_urgent_ || std::min(state, marks.published) < RowState::open;
  return entry;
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
  watermark_ = time.watermark;
  publisher_.set_watermark(watermark_);
  while (departed_.drop_some()) {
    if (state().needs_relief()) keeping_pending([this] { state().relieve(); });
  }
  if (std::exchange(has_unsent_changes_, false)) publisher_.leave_readers_behind();
  if (pending_.empty()) return;
  const bool is_due = everything || time.ended() || time.clock >= held_until_;
  const std::vector<EntryId> entries = is_due ? std::exchange(pending_, {}) : take_urgent();
  may_have_urgent_ = false;
  if (is_due && options_.publish_every != Duration{}) held_until_ = time.clock + options_.publish_every;

  const bool has_readers = publisher_.has_readers();
  ChangeBuilder builder(storages_, options_.batch_rows);
  for (const EntryId entry : entries) publish_row(entry, has_readers ? &builder : nullptr);
  send(builder.finish(), true);
}

void ResultTable::announce() { publisher_.announce(position_, sequence_); }

void ResultTable::send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks) {
  if (!changes) return;
  changes->position = position_;
  changes->sequence = sequence_;
  publisher_.send(changes, to_sinks);
}

void ResultTable::publish_row(EntryId entry, ChangeBuilder* changes) {
  const auto [present, published, is_pending] = rows_.get(entry, marks_);
  const ChangeOp op = present == absent ? ChangeOp::erase : published == absent ? ChangeOp::insert : ChangeOp::update;
  const bool is_same = op == ChangeOp::update ? present != RowState::final && rows_.blob(entry, present_values_) ==
                                                                                  rows_.blob(entry, published_values_)
                                              : present == published;
  store_.will_change(entry);
  rows_.set(entry, marks_, {present, present, false});
  if (!is_same) {
    ++sequence_;
    const LogPosition at = std::max(position_, corrected_at_);
    rows_.set(entry, history_, {op == ChangeOp::insert ? at : rows_.get(entry, history_).inserted_at, at});
    if (op == ChangeOp::erase) {
      last_erasure_ = at;
      departed_.add(rows_.key(entry), rows_.blob(entry, present_values_), {at});
    }
    if (changes != nullptr) changes->add(rows_.key(entry), rows_.blob(entry, present_values_), present, op);
  }
  if (present == absent || (present == RowState::final && !options_.keeps_final_rows)) store_.erase(entry);
}

void ResultTable::keeping_pending(const std::function<void()>& evict) {
  std::vector<std::string> keys;
  keys.reserve(pending_.size());
  for (const EntryId entry : pending_) keys.emplace_back(rows_.key(entry));
  evict();
  for (size_t i = 0; i < keys.size(); ++i) pending_[i] = rows_.find(keys[i]);
}

void ResultTable::relieve() {
  if (!state().needs_relief()) return;
  if (pending_.size() > StateTable::chunk_entries) {
    // When rows are held back must not depend on memory, or a replay would publish them at other positions.
    const bool holds = options_.publish_every != Duration{} && position_ != LogPosition{};
    const uint64_t before = sequence_;
    for (const EntryId entry : holds ? take_urgent() : std::exchange(pending_, {})) publish_row(entry, nullptr);
    has_unsent_changes_ = has_unsent_changes_ || sequence_ != before;
  }
  keeping_pending([this] { state().relieve(); });
}

void ResultTable::expire(int64_t until) {
  while (rows_.next_due() <= instant_at(until) && rows_.next_due() != end_of_time) {
    ChangeBuilder builder(storages_, options_.batch_rows);
    const bool has_subscribers = publisher_.has_subscribers();
    for (const EntryId entry : rows_.take_due(instant_at(until)))
      expire_row(entry, has_subscribers ? &builder : nullptr);
    send(builder.finish(), false);
    relieve();
  }
}

void ResultTable::expire_row(EntryId entry, ChangeBuilder* changes) {
  store_.will_change(entry);
  const std::string_view key = rows_.key(entry);
  const std::string_view values = rows_.blob(entry, present_values_);
  ExpiredRows age{rows_.due(entry)};
  if (options_.sink_leaf) age.sink_time = time_in(values, std::span(storages_).first(*options_.sink_leaf));
  if (in_arrival_order_) gap_.rows = std::max(gap_.rows, unsorted(key.data()) + 1);
  gap_.event_time = std::max(gap_.event_time, age.time - (has_windows_ ? window_time_lag : Duration{}));
  // A subscriber can have had this position's other changes, and not these.
  last_erasure_ = std::max(next(position_), corrected_at_);
  if (changes != nullptr) changes->add(key, values, absent, ChangeOp::erase);
  departed_.add(key, values, {rows_.get(entry, history_).changed_at, age});
  store_.erase(entry);
}

void ResultTable::inherit_expiry(const ResultTable& old) {
  gap_ = old.gap_;
  departed_.inherit(old.departed_);
}

bool ResultTable::owes_expired_rows() {
  while (departed_.drop_some()) relieve();
  return departed_pages(departed_.snapshot(), {}, false)() != nullptr;
}

void ResultTable::save(ByteWriter& out) const {
  out.fixed(position_, last_erasure_, sequence_, held_until_, gap_, greatest_age_);
  departed_.save(out);
  out.count(pending_.size());
  for (const EntryId entry : pending_) out.text(rows_.key(entry));
}

void ResultTable::restore(ByteReader& in, Instant watermark) {
  publisher_.set_watermark(watermark_ = watermark);
  store_.restore();
  in.fixed_into(position_, last_erasure_, sequence_, held_until_, gap_, greatest_age_);
  departed_.restore(in);
  pending_.resize(in.count());
  for (EntryId& entry : pending_) entry = rows_.find_existing(in.text());
}

void ResultTable::close(const UserError& error) {
  if (closed()) return;
  publisher_.close(error);
  pending_.clear();
  store_.clear();
  departed_.clear();
}

}  // namespace weir
