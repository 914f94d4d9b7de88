#pragma once

#include <functional>

#include "executor/column/batch.h"
#include "executor/column/value_errors.h"

namespace weir {

/// The conditions under which all steps run in one epoch.
struct EpochTerms {
  /// The latest reading of the recorded clock. A frontier can lag behind it, since it has the earliest reading among
  /// its inputs.
  Instant now = start_of_time;
  /// Whether operators may put off updating the rows of open windows, because those are not published in this epoch.
  bool may_hold_back = false;
};

/// Counts the keys and windows that steps have left out on purpose.
struct Omissions {
  uint64_t expired_keys = 0;
  /// The empty windows that `FILL` has skipped, and the times between which they lie.
  uint64_t unfilled_windows = 0;
  Instant unfilled_from = end_of_time;
  Instant unfilled_until = start_of_time;

  void add(const Omissions& other) {
    expired_keys += other.expired_keys;
    unfilled_windows += other.unfilled_windows;
    unfilled_from = std::min(unfilled_from, other.unfilled_from);
    unfilled_until = std::max(unfilled_until, other.unfilled_until);
  }
};

/// What one task of an epoch produced.
struct Output {
  std::vector<Batch> batches;
  /// The late rows are kept only if the plan has a late output, but `late_rows` always counts them.
  std::vector<Batch> late;
  uint64_t late_rows = 0;
  ValueErrors errors;
  Omissions omissions{};
  /// The stage that runs the task sets `terms` and `on_yield`.
  EpochTerms terms{};
  std::function<void(Output&)> on_yield{};

  /// An operator that can give many rows, or work for long, calls this between batches. It throws if the work is
  /// cancelled, and may take `batches` away so that they are never all held at once.
  void yield() {
    if (on_yield) on_yield(*this);
  }
  void give(std::vector<Batch> rows) {
    std::ranges::move(rows, std::back_inserter(batches));
    yield();
  }
};

/// A step that looks at one batch at a time and keeps nothing, so any thread can run it on any batch.
class RowOperator {
 public:
  virtual ~RowOperator() = default;

  virtual void apply(Batch batch, Output& out) const = 0;
};

struct KeyedBatch;

/// A step with state, for one key group. One worker calls it at a time, in input order.
/// Its state lives in the shard given to its constructor.
class KeyedOperator {
 public:
  virtual ~KeyedOperator() = default;

  /// Begins an epoch. `inputs` are the frontiers that the inputs will have reached when the epoch ends.
  virtual void expect(std::span<const Frontier> /*inputs*/) {}

  /// Takes the rows `begin` to `end` of `input`.
  virtual void push(const KeyedBatch& input, Row begin, Row end, Output& out) = 0;

  /// Ends an epoch: emits what changed, what the watermark closes, and what the seal makes final.
  virtual void advance(Frontier time, Output& out) = 0;

  /// Tells the operator that its state has been restored to what it was after an epoch that ended at `time`.
  virtual void resume(Frontier /*time*/) {}

  /// Returns the end of the next window to close, or `end_of_time`. This may read all state.
  virtual Instant next_close() const { return end_of_time; }

  /// Returns the time before which `advance` emits nothing. `KeyedStep::basis` says which kind of time that is. This
  /// must be quick.
  virtual Instant next_due() const = 0;

  /// Whether the operator has held changes back. It emits them in the next epoch that lacks
  /// `EpochTerms::may_hold_back`.
  virtual bool holds_back() const { return false; }
  /// Drops the state of a key whose lifetime has ended, and emits nothing.
  virtual void forget(std::string_view /*key*/) {}

  /// Whether the operator has a session that starts at or before `start`. Call this between epochs. It may read all
  /// state.
  virtual bool has_session_from(Instant /*start*/) { return false; }
};

}  // namespace weir
