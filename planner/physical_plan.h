#pragma once

#include "planner/logical_plan.h"

namespace weir {

/// Names an operator's state. It depends only on the query's text, never on threads or batches.
enum class OperatorId : uint32_t {};

struct Step {
  OperatorId id{};
  /// Never a `Scan`.
  Operation operation;
  Schema input_leaves;
};

/// Where late rows come from, and what `LATE(v)` looks like.
struct LateOutput {
  OperatorId step{};
  Shape shape;
  /// For each leaf of `shape`, the leaf of the step's input. None is `late_watermark`.
  std::vector<std::optional<size_t>> sources;
};

/// What a pipeline runs, as plain data.
struct PhysicalPlan {
  Scan scan;
  /// Which of the scan's leaves some step reads. The others need not be decoded.
  std::vector<bool> scanned;
  Schema scan_leaves;
  std::vector<Step> steps;

  /// The visible columns' leaves come first.
  Shape output;
  /// Only continuous plans keep their late rows.
  std::optional<LateOutput> late;
  /// Provisional rows of open windows are published at most this often.
  Duration publish_every{};

  /// The catalog objects that the query names.
  std::vector<std::string> reads;
  std::vector<std::string> notices;
};

/// Orders the operators, gives them ids and drops the columns that nothing reads.
PhysicalPlan make_physical(LogicalNode root, bool keep_key, bool keep_late_rows);

/// One line an operator, from the output down to the scan.
std::vector<std::string> explain(const PhysicalPlan& plan, size_t threads);

}  // namespace weir
