#pragma once

#include "executor/storage/commit.h"
#include "planner/succession.h"

namespace weir {

/// Divides the rows of a view that has replaced another. Those that the missing input may have counted in are the old
/// view's to give, and all later ones are the new view's own.
class History {
 public:
  /// `plan` must outlive it. The rows whose `succession_leaf` is at most `boundary` are the old view's.
  History(const PhysicalPlan& plan, int64_t boundary) : shape_(plan.output), boundary_(boundary) {}

  static int64_t boundary_for(const PhysicalPlan& plan, const InputGap& gap, bool follows_clock);
  int64_t boundary() const { return boundary_; }

  /// Takes the old view's share out of the new view's rows.
  void keep_own(std::vector<Batch>& batches) const;

  /// The old view's share of its rows, as rows of the new view.
  std::vector<Batch> adopt(std::vector<Batch> batches, const Shape& old, const Succession& succession) const;

 private:
  const Shape& shape_;
  int64_t boundary_;
};

}  // namespace weir
