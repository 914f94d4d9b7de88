#pragma once

#include "executor/column/row_encoding.h"
#include "executor/column/value_errors.h"
#include "executor/state/state_table.h"
#include "planner/catalog/builtins.h"
#include "planner/plan/logical_plan.h"

namespace weir {

/// One input row, and the group that it is added to (+1) or retracted from (-1).
struct Update {
  StateRef group;
  Row row = 0;
  int32_t sign = 1;
};

struct Merge {
  StateRef from;
  StateRef into;
};

// These two write each field in its place. `push_back` would build the value on the stack and copy it with wide loads,
// which stall on the narrow stores just before them.

inline void add_update(std::vector<Update>& updates, StateRef group, Row row, int32_t sign = 1) {
  Update& update = updates.emplace_back();
  update.group.table = group.table;
  update.group.entry = group.entry;
  update.row = row;
  update.sign = sign;
}

inline void add_merge(std::vector<Merge>& merges, StateRef from, StateRef into) {
  Merge& merge = merges.emplace_back();
  merge.from.table = from.table;
  merge.from.entry = from.entry;
  merge.into.table = into.table;
  merge.into.entry = into.entry;
}

/// A mergeable aggregate. Its state lies in the entries that it is given, so threads can share it.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// No row of `updates` is NULL in `input`. For `COUNT(*)`, `input` is a null pointer.
  virtual void add(const Column* input, std::span<const Update> updates) const = 0;

  /// Leaves the value of each `from` as it is.
  virtual void merge(std::span<const Merge> merges) const = 0;

  /// Writes the value of each group to `result`, from the row `first` on.
  virtual void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& errors) const = 0;
};

using AccumulatorPtr = std::unique_ptr<const Accumulator>;

struct AggregateFunction {
  Signature signature;
  /// Makes an accumulator, and adds its slots to `layout`. Updates can have a negative sign only with `retracts`.
  AccumulatorPtr (*make)(const AggregateCall& call, bool retracts, StateLayout& layout) = nullptr;
  /// Whether `DISTINCT` makes no difference to it.
  bool ignores_repeats = false;
  /// Returns the expression for the accumulator's one input column. If this is null, the input is the first argument.
  Expr (*input)(const AggregateCall& call) = nullptr;
};

/// Each of these is defined in a file of its own. To add aggregates, add a file and a line to the list in
/// accumulators.cpp.
std::vector<AggregateFunction> correlation_aggregates();
std::vector<AggregateFunction> count_aggregates();
std::vector<AggregateFunction> distinct_sketch_aggregates();
std::vector<AggregateFunction> extremum_aggregates();
std::vector<AggregateFunction> mode_aggregates();
std::vector<AggregateFunction> ordered_aggregates();
std::vector<AggregateFunction> percentile_aggregates();
std::vector<AggregateFunction> sum_aggregates();
std::vector<AggregateFunction> variance_aggregates();

/// Marks an aggregate that the first release lacked. See `Signature::yields_its_name`.
inline AggregateFunction newer(AggregateFunction aggregate) {
  aggregate.signature.yields_its_name = true;
  return aggregate;
}

/// Returns the function that runs every aggregate which a user has defined.
AggregateFunction user_aggregate();

/// Makes the accumulator of `MIN` over strings.
AccumulatorPtr make_least_text(bool retracts, StateLayout& layout);

/// Passes each value of a group on to `inner` only once.
AccumulatorPtr make_distinct(AccumulatorPtr inner, Storage storage, StateLayout& layout);

/// Merges the groups of an aggregate that keeps its values in a set.
void merge_members(std::span<const Merge> merges, MemberSet set);

/// Returns an expression that packs all arguments into one string. It is NULL if any argument is.
Expr packed_arguments(const AggregateCall& call);

/// Returns an expression that makes the first argument a record which sorts in the call's order. NULL stays NULL.
Expr record_in_order(const AggregateCall& call);
/// The value of each update, encoded.
EncodedRows encode_updates(const Column& input, std::span<const Update> updates, Encoding encoding);

}  // namespace weir
