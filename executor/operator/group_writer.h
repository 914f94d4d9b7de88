#pragma once

#include "executor/column/batch_builder.h"
#include "executor/operator/aggregation.h"
#include "executor/window/window_grid.h"

namespace weir {

/// Turns groups into an aggregate's output rows. If rows can change, the writer remembers the rows that it has shown.
/// So it can retract exactly those, and emits nothing for a group whose row is the same.
class GroupWriter {
 public:
  /// Identifies a row's window. A time window has its bounds, a count window has its number and a zero, and the global
  /// window has two zeros.
  using Label = std::array<int64_t, 2>;
  static Label label_of(Window window) { return {micros_of(window.start), micros_of(window.end)}; }

  GroupWriter(const Aggregation& aggregation, StateShard& state);

  /// Shows the group's present value. `key` and `group` must stay valid until the next `flush`.
  void show(std::string_view key, Label label, StateRef group, RowState state) {
    Queued& queued = queue_.emplace_back();
    queued.key = key;
    queued.label = label;
    queued.group = group;
    queued.state = state;
  }

  /// Retracts the row, if it is shown.
  void hide(std::string_view key, Label label);

  /// Forgets the shown row of a global window, without retracting it.
  void forget(std::string_view key);
  void flush(Output& out);

  /// Ends an epoch.
  void finish(Output& out);

 private:
  struct Queued {
    std::string_view key;
    Label label;
    StateRef group;
    RowState state;
  };

  void write_final(std::span<const Queued> rows, std::span<const StateRef> groups, Output& out);
  void write_changes(std::span<const Queued> rows, std::span<const StateRef> groups, Output& out);
  void write_identity(std::string_view key, Label label, Row row);
  void write_row(std::string_view key, Label label, std::string_view values, RowState state);
  std::string_view shown_key(std::string_view key, Label label);

  const Aggregation& aggregation_;
  size_t label_columns_;
  BatchBuilder builder_;
  std::vector<Queued> queue_;

  StateLayout shown_layout_;
  BlobSlot shown_values_;
  FieldSlot<RowState> shown_state_;
  StateTable& shown_;
  std::string key_buffer_;
};

}  // namespace weir
