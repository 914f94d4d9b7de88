#pragma once

#include "planner/plan/logical_plan.h"
#include "planner/shape/result_layout.h"

namespace weir {

/// Numbers the steps of one plan, from 1.
enum class OperatorId : uint32_t {};

struct PlanInput {
  Scan scan;
  Schema leaves;
  /// Which of them some step reads. The others need not be decoded.
  std::vector<bool> scanned{};
  bool retracts = false;
};

struct Step {
  OperatorId id{};
  /// Never a `Scan`.
  Operation operation;
  /// What it reads. The plan's inputs are numbered first, and then its steps.
  std::vector<size_t> sources;
  Schema leaves;
  /// If set, it forgets a key for which no row has arrived for so long.
  std::optional<Duration> lifetime{};
};

/// One input of a step that judges rows.
struct LateSource {
  OperatorId step{};
  size_t port = 0;
  /// For each leaf of the late rows, a column of that input or a constant. None is `late_watermark`.
  std::vector<std::optional<Expr>> columns{};
};

/// Where late rows come from, and what `LATE(v)` looks like.
struct LateOutput {
  /// Its rows are in order of arrival if they are those of one stream.
  Shape shape;
  std::vector<LateSource> sources;
  /// The leaves of the time that a row was judged by, and of `late_watermark`.
  size_t time = 0;
  size_t watermark = 0;

  const LateSource* find(OperatorId step, size_t port) const;
};

/// What a continuous query starts from, and what it keeps.
struct ViewOptions {
  bool from_now = false;
  /// For a subscription that was `from_now`, and is taken up again: the position that was "now" then.
  std::optional<uint64_t> resumes_from{};
  /// How long rows are kept after their `Shape::age_leaf`.
  std::optional<Duration> retention;
  /// Whether rows are kept only as long as the stream's rows that they pass on.
  bool trimmed_with_stream = false;
  /// If not given, the engine's.
  std::optional<uint64_t> state_limit;
};

struct CatalogEntry;
using CatalogEntryPtr = std::shared_ptr<const CatalogEntry>;

/// What a pipeline runs, as plain data.
struct PhysicalPlan {
  std::vector<PlanInput> inputs;
  /// Each comes after those that it reads. The last gives the output.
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
  /// Set if it is for a scope, and computes a view's own query, whose errors and late rows may be those of others.
  bool hides_notices = false;
  ResultLayout layout{};

  /// If so, it can give a row anew without retracting the one that it has forgotten.
  bool forgets_keys() const {
    return std::ranges::any_of(steps, [](const Step& step) { return step.lifetime.has_value(); });
  }
  template <class Kind>
  bool has() const {
    return std::ranges::any_of(steps, [](const Step& step) { return std::holds_alternative<Kind>(step.operation); });
  }

  const Schema& leaves_of(size_t source) const {
    return source < inputs.size() ? inputs[source].leaves : steps[source - inputs.size()].leaves;
  }
};

}  // namespace weir
