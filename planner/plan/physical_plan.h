#pragma once

#include "planner/plan/logical_plan.h"
#include "planner/shape/result_layout.h"

namespace weir {

/// Numbers the steps of one plan, from 1.
enum class OperatorId : uint32_t {};

struct PlanInput {
  Scan scan;
  Schema leaves;
  /// Which of `leaves` some step reads. The others need not be decoded.
  std::vector<bool> scanned{};
  bool retracts = false;
};

struct Step {
  OperatorId id{};
  /// Never a `Scan`.
  Operation operation;
  /// The inputs and steps that this step reads. The plan's inputs are numbered first, and then its steps.
  std::vector<size_t> sources;
  Schema leaves;
  /// If set, the step forgets a key that has had no row for this long.
  std::optional<Duration> lifetime{};
};

/// One input of a step at which rows can be late.
struct LateSource {
  OperatorId step{};
  size_t port = 0;
  /// For each leaf of the late rows, a column of that input or a constant. The entry for `late_watermark` is unset.
  std::vector<std::optional<Expr>> columns{};
};

/// Where late rows come from, and what `LATE(v)` looks like.
struct LateOutput {
  /// The late rows are in arrival order if they all come from one stream.
  Shape shape;
  std::vector<LateSource> sources;
  /// `time` is the leaf with the time that made the row late. `watermark` is the leaf of `late_watermark`.
  size_t time = 0;
  size_t watermark = 0;

  const LateSource* find(OperatorId step, size_t port) const;
};

/// What a continuous query starts from, and what it keeps.
struct ViewOptions {
  bool from_now = false;
  /// When a `from_now` subscription is resumed, this is the position at which it first started.
  std::optional<uint64_t> resumes_from{};
  /// How long rows are kept after their `Shape::age_leaf`.
  std::optional<Duration> retention;
  /// Whether each row is dropped when the stream trims the row that it came from.
  bool trimmed_with_stream = false;
  /// If unset, the engine's limit applies.
  std::optional<uint64_t> state_limit;
};

struct CatalogEntry;
using CatalogEntryPtr = std::shared_ptr<const CatalogEntry>;

/// What a pipeline runs, as plain data.
struct PhysicalPlan {
  std::vector<PlanInput> inputs;
  /// Each step comes after the steps that it reads. The last gives the output.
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
  /// Whether notices must be withheld. It is set if a scoped token's query expands a view, because counts of errors and
  /// late rows could reveal other tenants' rows.
  bool hides_notices = false;
  ResultLayout layout{};

  /// Whether some step has a lifetime. The plan can then emit a key's row again without retracting the forgotten one.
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
