#pragma once

#include <map>

#include "executor/operator/group_writer.h"
#include "executor/operator/window_totals.h"

namespace weir {

/// Records which groups of a pane aggregate have changed, and updates the rows that are shown for their windows.
class WindowCorrections {
 public:
  /// The range of windows whose rows are shown.
  struct Shown {
    /// The windows before this one are forgotten.
    WindowNumber first = 0;
    WindowNumber first_open = 0;
    /// This window and the later ones show no rows yet.
    WindowNumber first_hidden = 0;

    RowState state_of(WindowNumber number) const { return number < first_open ? RowState::closed : RowState::open; }
  };
  /// The fields of a group's entry that corrections use.
  struct Fields {
    /// This field exists only if the input retracts.
    FieldSlot<int64_t> row_count;
    FieldSlot<uint8_t> is_touched;
  };

  /// All arguments that are references must outlive this object.
  WindowCorrections(const Aggregation& aggregation, const WindowGrid& grid, PanedTable& groups, GroupWriter& writer,
                    Fields fields);

  void note(Pane pane, StateRef group) {
    if (group.get(fields_.is_touched) != 0) return;
    group.set(fields_.is_touched, uint8_t{1});
    touched_.emplace_back(pane, group);
  }

  bool is_empty() const { return touched_.empty() && owed_.empty(); }
  /// Whether a window before `number` has changed.
  bool reaches_before(WindowNumber number) const;

  /// Remembers the changed groups by their keys, which stay valid when state is evicted. Drops the groups whose windows
  /// are all before `first_kept`.
  void set_aside(WindowNumber first_kept);
  /// Finds the groups that were set aside when the state was stored.
  void resume();

  void correct(const Shown& shown, Output& out);
  GroupWriter::Label label_of(WindowNumber number) const;

  /// Whether a pane that belongs to several windows is split into one pane for each window when its rows are shown. If
  /// so, a later pane can start at an earlier window.
  bool splits_panes() const { return splits_panes_; }

 private:
  using Touch = std::pair<Pane, StateRef>;

  bool is_empty(StateRef group) const;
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
