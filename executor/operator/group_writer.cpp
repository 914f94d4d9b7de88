#include "executor/operator/group_writer.h"

#include "executor/operator/stored_rows.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

size_t label_columns(const WindowSpec& window) {
  return window.has_bounds() ? 3 : window.kind == WindowKind::count ? 1 : 0;
}

std::vector<Storage> output_storages(const Aggregation& aggregation) {
  std::vector<Storage> storages = aggregation.key_storages;
  storages.insert(storages.end(), label_columns(aggregation.plan.window), Storage::int64);
  storages.insert(storages.end(), aggregation.value_storages.begin(), aggregation.value_storages.end());
  return storages;
}

}  // namespace

GroupWriter::GroupWriter(const Aggregation& aggregation, StateShard& state)
    : aggregation_(aggregation),
      label_columns_(label_columns(aggregation.plan.window)),
      builder_(output_storages(aggregation), aggregation.batch_rows),
      shown_layout_{.key_bytes =
                        usual_encoded_size(aggregation.key_storages) + (label_columns_ == 0 ? 0 : sizeof(Label))},
      shown_values_(shown_layout_.add_blob()),
      shown_state_(shown_layout_.add_field<RowState>()),
      shown_(state.declare(shown_layout_)) {}

std::string_view GroupWriter::shown_key(std::string_view key, Label label) {
  if (label_columns_ == 0) return key;
  key_buffer_ = key;
  append_bytes(key_buffer_, label);
  return key_buffer_;
}

void GroupWriter::write_identity(std::string_view key, Label label, Row row) {
  const size_t keys = aggregation_.key_storages.size();
  const std::span<Column> columns = builder_.columns();
  decode_row(key, columns.first(keys), row);
  const std::array values{label[0], label[1], label[1] - window_time_lag.count()};
  for (size_t i = 0; i < label_columns_; ++i) columns[keys + i].set(row, values[i]);
}

void GroupWriter::write_row(std::string_view key, Label label, std::string_view values, RowState state) {
  const Row row = builder_.add_rows(1, state);
  write_identity(key, label, row);
  decode_row(values, builder_.columns().last(aggregation_.value_storages.size()), row);
}

void GroupWriter::hide(std::string_view key, Label label) {
  const EntryId entry = shown_.find(shown_key(key, label));
  if (entry == no_entry) return;
  write_row(key, label, shown_.blob(entry, shown_values_), RowState::retracted);
  shown_.erase(entry);
}

void GroupWriter::forget(std::string_view key) { erase_key(shown_, key); }

void GroupWriter::write_final(std::span<const Queued> rows, std::span<const StateRef> groups, Output& out) {
  const Row first = builder_.add_rows(rows.size(), RowState::final);
  for (const Row i : all_rows(rows.size())) write_identity(rows[i].key, rows[i].label, first + i);
  aggregation_.accumulators.finish(groups, builder_.columns().last(aggregation_.value_storages.size()), first,
                                   out.errors);
}

void GroupWriter::write_changes(std::span<const Queued> rows, std::span<const StateRef> groups, Output& out) {
  std::vector<Column> columns;
  std::vector<const Column*> pointers;
  columns.reserve(aggregation_.value_storages.size());
  pointers.reserve(aggregation_.value_storages.size());
  for (const Storage storage : aggregation_.value_storages)
    pointers.push_back(&columns.emplace_back(storage, rows.size()));
  aggregation_.accumulators.finish(groups, columns, 0, out.errors);
  const EncodedRows values(pointers, all_rows(rows.size()), Encoding::exact);

  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [key, label, group, state] = rows[i];
    if (state == RowState::final) {
      hide(key, label);
    } else {
      const auto [entry, inserted] = shown_.insert(shown_key(key, label));
      const std::string_view old = shown_.blob(entry, shown_values_);
      if (!inserted && old == values[i] && shown_.get(entry, shown_state_) == state) continue;
      if (!inserted) write_row(key, label, old, RowState::retracted);
      shown_.set_blob(entry, shown_values_, values[i]);
      shown_.set(entry, shown_state_, state);
    }
    write_row(key, label, values[i], state);
  }
}

void GroupWriter::flush(Output& out) {
  std::vector<StateRef> groups;
  for (size_t first = 0; first < queue_.size(); first += aggregation_.batch_rows) {
    const auto rows = std::span(queue_).subspan(first, std::min(aggregation_.batch_rows, queue_.size() - first));
    groups.resize(rows.size());
    std::ranges::transform(rows, groups.begin(), &Queued::group);
    if (aggregation_.plan.retracts) {
      write_changes(rows, groups, out);
    } else {
      write_final(rows, groups, out);
    }
  }
  queue_.clear();
  shown_.relieve();
  out.give(builder_.take_full());
}

void GroupWriter::finish(Output& out) {
  flush(out);
  builder_.finish(out.batches);
}

}  // namespace weir
