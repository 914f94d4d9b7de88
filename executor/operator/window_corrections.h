#pragma once

#include <map>

#include "executor/operator/group_writer.h"
#include "executor/operator/window_totals.h"

namespace weir {

/// Notes the groups of a pane aggregate that rows have changed, and brings the rows that are shown for them up to date.
class WindowCorrections {
 public:
  /// The windows that it deals with.
  struct Shown {
    /// Earlier ones are forgotten.
    WindowNumber first = 0;
    WindowNumber first_open = 0;
    /// From this one on, they show no rows yet.
    WindowNumber first_hidden = 0;

    RowState state_of(WindowNumber number) const { return number < first_open ? RowState::closed : RowState::open; }
  };
  /// The fields that a group has for this.
  struct Fields {
    /// Only if the input retracts.
    FieldSlot<int64_t> row_count;
    FieldSlot<uint8_t> is_touched;
  };

  /// All of them must outlive it.
  WindowCorrections(const Aggregation& aggregation, const WindowGrid& grid, PanedTable& groups, GroupWriter& writer,
                    Fields fields);

  void note(Pane pane, StateRef group) {
    if (group.get(fields_.is_touched) != 0) return;
    group.set(fields_.is_touched, uint8_t{1});
    touched_.emplace_back(pane, group);
  }

  bool is_empty() const { return touched_.empty() && owed_.empty(); }
  /// Whether a window before that one has changed.
  bool reaches_before(WindowNumber number) const;

  /// Remembers the groups by their keys, which stay valid when state is evicted. Those of forgotten panes are dropped.
  void set_aside(WindowNumber first_kept);
  /// Finds the groups that were set aside when the state was stored.
  void resume();

  void correct(const Shown& shown, Output& out);

  /// Whether a pane that is in several windows is moved into a pane for each once its rows are shown. Then a later pane
  /// can start at an earlier window.
  bool splits_panes() const { return splits_panes_; }

 private:
  using Touch = std::pair<Pane, StateRef>;

  bool is_empty(StateRef group) const;
  GroupWriter::Label label_of(WindowNumber number) const;
  void show(std::string_view key, const WindowTotals::Part& total, const Shown& shown);
  void split_panes(const Shown& shown, Output& out);
  void merge_into(WindowNumber number, std::span<const std::pair<Pane, StateTable*>> panes, const Shown& shown,
                  Output& out);
  std::vector<WindowTotals::Part> parts_of(std::string_view key, WindowNumber first, WindowNumber last);
  void recompute(const Shown& shown, Output& out);

  const Aggregation& aggregation_;
  const Aggregate& plan_;
  const WindowGrid& grid_;
  PanedTable& groups_;
  GroupWriter& writer_;
  Fields fields_;
  bool has_one_pane_a_window_;
  bool splits_panes_;

  std::vector<Touch> touched_;
  std::map<Pane, std::vector<std::string>> owed_;
  WindowTotals totals_;
};

}  // namespace weir
