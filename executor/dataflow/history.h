#pragma once

#include "executor/storage/commit.h"
#include "planner/shape/succession.h"

namespace weir {

/// Divides the rows of a view that has replaced another. Those that the missing input may have counted in are the old
/// view's to give, and all later ones are the new view's own.
class History {
 public:
  /// `plan` must outlive it. The rows whose `succession_leaf` is at most `boundary` are the old view's, and so is the
  /// judging of input that can count only in those.
  History(const PhysicalPlan& plan, int64_t boundary);

  static int64_t boundary_for(const PhysicalPlan& plan, const InputGap& gap, bool follows_clock);
  int64_t boundary() const { return boundary_; }

  /// Takes the old view's share out of the new view's rows or late rows.
  void keep_own(Scan::Source which, std::vector<Batch>& batches) const;

  /// Throws a UserError if the old view shows closed rows that the new one could show only when they are final.
  void check_can_show(const Batch& rows, const PhysicalPlan& old) const;

  /// The old view's share of its rows or late rows, as those of the new view.
  std::vector<Batch> adopt(Scan::Source which, std::vector<Batch> batches, const PhysicalPlan& old,
                           const Succession& succession) const;

 private:
  const PhysicalPlan& plan_;
  int64_t boundary_;
  int64_t late_boundary_;
};

}  // namespace weir
