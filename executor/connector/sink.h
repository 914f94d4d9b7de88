#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "executor/column/change_set.h"
#include "executor/connector/sink_record.h"
#include "parser/user_error.h"

namespace weir {

// A sink only reads and writes its target. What may happen to the rows that are already there is decided for all sinks
// alike, in executor/runtime/sinks/.

/// A failure that will not pass until the user does something, such as a table that does not fit. It makes a running
/// sink `held`.
class Obstacle : public UserError {
 public:
  explicit Obstacle(const std::string& message, std::string hint = {})
      : UserError(ErrorCode::invalid, message, {}, std::move(hint)) {}
};

/// What a sink is told by whoever runs it.
struct SinkControl {
  /// Set when a `CREATE` tries the target. A table must then fit every row that the view could ever give. A running
  /// sink accepts a table that fits its rows so far.
  bool is_trial = false;
  /// Whether it is known that rows will be added to those which are there.
  bool adds_to_rows = false;
  /// How far the sink had come. This may date from before a restore, or come from the sink that this one replaced.
  std::optional<SinkMemory> memory{};
  /// Tells whether this sink, or one that it replaced, has stored a position.
  std::function<bool(const SinkPosition&)> is_own = [](const SinkPosition&) { return false; };
  /// A sink must stop waiting when this stop is requested.
  std::stop_token stop{};
  /// A sink that retries by itself calls this after each failure. It reports the failure and waits, longer each time
  /// and at least as long as it is told. It throws if the sink must stop retrying.
  std::function<void(const UserError&, Duration)> pause_after = [](const UserError& error, Duration) { throw error; };

  /// Returns the position to go on from, for a sink whose target cannot store one.
  std::optional<SinkPosition> remembered() const { return memory ? std::optional{memory->position} : std::nullopt; }
};

struct SinkTraits {
  /// What a target holds: nothing that can be read back, lines that can only be counted or all deleted, or rows.
  enum class Holds : uint8_t { nothing, lines, rows };

  /// `place` is equal for two sinks that write the same target. It is never shown. Messages use `description`.
  std::string place{};
  std::string description{};
  Holds holds = Holds::nothing;
  /// Whether it is across a network, where a failure often passes within seconds.
  bool is_remote = false;
  /// Whether it gets each commit's changes in a write of their own, and the same ones again after a crash.
  bool takes_each_commit = false;
  /// Whether the target stores no position, so that the sink goes on from the one which Weir remembers.
  bool relies_on_memory = false;
  /// The least time between two writes.
  Duration pause{};
  size_t most_commits_a_write = 4096;
};

/// What a sink finds when it connects.
struct Target {
  std::optional<SinkPosition> position{};
  /// A target that does not exist is empty too.
  bool is_empty = true;
  /// The view's columns that an existing table lacks.
  std::vector<size_t> missing_columns{};
};

/// A row as a target holds it, or would hold it. Equal keys have equal text, and so have equal values.
struct StoredRow {
  std::string key;
  /// One cell for each column that was asked for. A cell is unset for NULL, and for a column that the target lacks.
  std::vector<std::optional<std::string>> cells;
  /// The value of `SinkDefinition::time`.
  std::optional<Instant> time;
  /// Whether this is not one of the sink's rows, but other data of the user's that a row with this key would overwrite.
  bool is_foreign = false;
};

/// Sets the key and the cells that a row of the view would have in the target. For one thread.
using RowSpeller = std::function<void(const Batch&, Row, StoredRow&)>;

/// A pass over the rows of a target.
struct RowVisit {
  Schema columns;
  /// In a write, returns whether the row is to be deleted.
  std::function<bool(const StoredRow&)> visit;
};

struct SinkWrite {
  ChangeSource changes;
  SinkPosition position;
  /// If set, the sink first deletes the rows that this picks. A target that holds lines loses them all.
  const RowVisit* sweep = nullptr;
  /// Whether the changes start with all rows of the view. Only a target that cannot be read back uses this.
  bool resets = false;
};

/// An outside table that follows a result. For one thread at a time. Failures are UserErrors; after one, `open` is
/// called again.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual SinkTraits traits() const { return {}; }
  /// Connects, and checks that the target fits. It changes nothing there.
  virtual Target open(const SinkControl& control) = 0;
  /// Creates the target, or adds the columns that it lacks. With a `claim`, it first stores that position.
  virtual void prepare(const std::optional<SinkPosition>& /*claim*/) {}
  /// Applies the changes in order, and then stores the position. Changes can come twice, unless the write is atomic. A
  /// row whose key is already there keeps its values in the columns that the view lacks.
  virtual void write(const SinkWrite& write) = 0;
  /// Called now and then while there is nothing to write. Throws if the target is no longer as it was left.
  virtual void rest() {}
  /// Returns any text that the sink wants remembered. It is called after each write, and comes back in `SinkMemory`.
  virtual std::string bookmark() const { return {}; }

  // The rest is for targets that hold lines or rows.

  /// Visits every row that is there. It may follow `open` directly.
  virtual void read(const RowVisit& /*rows*/) {}
  /// Any thread may call this, and it needs no connection.
  virtual RowSpeller speller() const { return {}; }
  /// Deletes the lines that were written after `memory`, if it can tell which those are, and returns whether it did.
  virtual bool rewind(const SinkMemory& /*memory*/) { return false; }
};

/// Calls `visit` with each batch and row, and whether the row is erased. Erasures go first, because an erased row and
/// an added row can have the same key in the target, as when a session gets an earlier start.
template <class Visit>
void for_each_change(const ChangeSet& set, Visit visit) {
  for (const bool erasures : {true, false}) {
    for (const Batch& batch : set.batches) {
      for (const Row row : batch.rows()) {
        if ((ChangeSet::op(batch, row) == ChangeOp::erase) == erasures) visit(batch, row, erasures);
      }
    }
  }
}

}  // namespace weir
