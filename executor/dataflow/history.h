#pragma once

#include "executor/storage/commit.h"
#include "planner/shape/succession.h"

namespace weir {

/// Divides the rows between a view and the view that it has replaced. The old view gives the rows that may depend on
/// input which is no longer retained. The new view gives all later rows.
class History {
 public:
  /// The rows whose `succession_leaf` is at most `boundary` are the old view's. The old view also decides which input
  /// is late, for input that can count only in those rows. `plan` must outlive this object.
  History(const PhysicalPlan& plan, int64_t boundary);

  static int64_t boundary_for(const PhysicalPlan& plan, const InputGap& gap, bool follows_clock);
  int64_t boundary() const { return boundary_; }

  /// Takes the old view's share out of the new view's rows or late rows.
  void keep_own(Scan::Source which, std::vector<Batch>& batches) const;

  /// Throws a UserError if the old view shows closed rows that the new one could show only when they are final.
  void check_can_show(const Batch& rows, const PhysicalPlan& old) const;

  /// Returns the old view's share of its rows or late rows, converted to the new view's columns.
  std::vector<Batch> adopt(Scan::Source which, std::vector<Batch> batches, const PhysicalPlan& old,
                           const Succession& succession) const;

 private:
  const PhysicalPlan& plan_;
  int64_t boundary_;
  int64_t late_boundary_;
};

}  // namespace weir
