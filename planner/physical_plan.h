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
  /// The leaves of the time that a row was judged by, and of `late_watermark`.
  size_t time = 0;
  size_t watermark = 0;
};

/// What a continuous query starts from, and what it keeps.
struct ViewOptions {
  bool from_now = false;
  /// How long rows are kept after their `Shape::age_leaf`.
  std::optional<Duration> retention;
  /// Whether rows are kept only as long as the stream's rows that they pass on.
  bool trimmed_with_stream = false;
  /// If not given, the engine's.
  std::optional<uint64_t> state_limit;
  bool discards_history = false;
};

struct CatalogEntry;
using CatalogEntryPtr = std::shared_ptr<const CatalogEntry>;

/// What a pipeline runs, as plain data.
struct PhysicalPlan {
  Scan scan;
  /// Which of the scan's leaves some step reads. The others need not be decoded.
  std::vector<bool> scanned;
  Schema scan_leaves;
  bool input_retracts = false;
  std::vector<Step> steps;

  /// The visible columns' leaves come first.
  Shape output;
  /// Only continuous plans keep their late rows.
  std::optional<LateOutput> late;
  /// Provisional rows of open windows are published at most this often.
  Duration publish_every{};

  ViewOptions options;

  /// The catalog objects that the query itself names.
  std::vector<CatalogEntryPtr> reads;
  std::vector<std::string> notices;
};

/// Orders the operators, gives them ids and drops the columns that nothing reads.
PhysicalPlan make_physical(LogicalNode root, bool keep_key, bool keep_late_rows);

}  // namespace weir
