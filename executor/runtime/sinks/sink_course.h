#pragma once

#include "executor/connector/sink.h"
#include "executor/storage/lineage.h"

namespace weir {

/// What a statement has just allowed a sink to do. It is used up by the sink's next successful start, and is not
/// stored, so neither a replay nor a restore gives it again.
enum class Mandate : uint8_t {
  none,
  /// The sink is new, and its `CREATE` has found that the target can be written.
  begin,
  /// `ALTER SINK` has said `'keep'`.
  keep,
  /// A statement has said `'delete'`, or was an `INSERT OVERWRITE`.
  erase,
};

/// Where a sink and its view stand in the log. None of it changes while the sink lives.
struct SinkOrigin {
  LogPosition created_at{};
  LogPosition view_created_at{};
  /// The last commit before the sink's creation that updated one of the view's streams, if that is known.
  std::optional<LogPosition> last_input{};
  /// Whether a restored server gets the view's input again, as from Kafka or a followed file.
  bool rereads_input = false;
};

/// Everything that decides how a sink starts.
struct SinkSituation {
  const SinkDefinition& definition;
  SinkTraits traits;
  Target target;
  SinkRecord record;
  SinkOrigin origin;
  Mandate mandate = Mandate::none;
  const Lineage& lineage;
  /// The view's present position.
  LogPosition now{};
  /// See the methods of `DepartedRows` with these names.
  LogPosition complete_from{};
  LogPosition erasures_complete_from{};
  /// Whether the sink cannot have written anything after what `record.memory` says.
  bool is_memory_exact = false;
};

/// How a sink brings its target up to date.
struct SinkCourse {
  enum class Step : uint8_t {
    /// The sink starts writing at once.
    none,
    /// The sink compares the target with the view, and goes on only if no row would be lost.
    survey,
    /// Like `survey`, for a target that is an older state of the view. Only rows that the view lacks count as lost.
    survey_lacking,
    /// The sink finds the stored rows that partial rows must not overwrite.
    protect,
    /// The sink deletes the rows that the view lacks.
    sweep_all,
    /// The sink deletes the rows that a replaced view had and the present view lacks.
    sweep_retired,
  };

  Step first_step = Step::none;
  /// The erasures since this position are written. It is unset only when a target that cannot be read back starts
  /// afresh.
  std::optional<LogPosition> erasures_since{};
  /// The rows that have changed since this position are written.
  LogPosition rows_since{};
  /// Whether the target is first marked as being at `rows_since`, so that the sink can go on from there after a crash.
  bool claims = false;
  std::string key_suffix{};
};

/// Whether the sink of `record` may have stored `position`. The caller must check that the server has reached that
/// position.
bool is_own_position(const SinkPosition& position, const SinkRecord& record, const Lineage& lineage);

/// Applies the rule that Weir deletes an outside row only if its view has retracted it or the user has said so. Throws
/// an `Obstacle` if the sink cannot go on without writing rows a second time.
SinkCourse choose_course(const SinkSituation& situation);

}  // namespace weir
