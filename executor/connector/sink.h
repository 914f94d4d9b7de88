#pragma once

#include <stop_token>

#include "executor/column/change_set.h"
#include "parser/user_error.h"

namespace weir {

/// Which state of which result an outside table holds.
struct SinkPosition {
  /// Names the log.
  std::string history;
  /// Where in the log the sink was created.
  LogPosition generation{};
  LogPosition position{};

  bool operator==(const SinkPosition&) const = default;
};

/// The sinks that one has gone on from as their view was replaced. Their table is its own to remake if it no longer
/// fits.
struct SinkAncestry {
  std::string history;
  /// Their generations are from `first` to before `end`.
  LogPosition first{};
  LogPosition end{};

  bool includes(const SinkPosition& stored) const {
    return stored.history == history && first <= stored.generation && stored.generation < end;
  }
};

/// How far a sink had come. Checkpoints and savepoints keep it, so after a crash the sink may have come further.
struct SinkMemory {
  SinkPosition position;
  /// See `Sink::bookmark`.
  std::string bookmark{};
};

/// What a sink is told by whoever runs it. As it is made here, it is for the trial that a `CREATE` gives a new sink.
struct SinkControl {
  SinkAncestry ancestry{};
  /// It may be from before a restore, or that of the sink which this one goes on from.
  std::optional<SinkMemory> memory{};
  /// A sink that waits gives up when this is asked for.
  std::stop_token stop{};
  /// For a sink that tries again by itself: shows the failure, and waits longer each time, and at least as long as it
  /// is told. It throws if there is to be no more trying.
  std::function<void(const UserError&, Duration)> pause_after = [](const UserError& error, Duration) { throw error; };

  bool is_trial() const { return ancestry.history.empty(); }
  bool is_own(const SinkPosition& stored) const {
    return stored.history == ancestry.history && stored.generation == ancestry.end;
  }

  /// The position for a sink that can store none.
  std::optional<SinkPosition> remembered() const { return memory ? std::optional{memory->position} : std::nullopt; }

  /// The same for one that only appends. What it has written stands, also after a restore.
  std::optional<SinkPosition> appended() const {
    if (!memory || memory->position.generation != ancestry.end) return std::nullopt;
    return SinkPosition{ancestry.history, ancestry.end, memory->position.position};
  }
};

struct SinkTraits {
  /// No two sinks may have the same, unless it is empty. It is never shown; `description` stands for it.
  std::string place{};
  std::string description{};
  /// Whether it is across a network, where a failure often passes within seconds.
  bool is_remote = false;
  /// Whether it gets each commit's changes in a write of their own, and the same ones again after a crash.
  bool takes_each_commit = false;
  /// The least time between two writes.
  Duration pause{};
};

/// Empties a table before it is filled again.
struct Rebuild {
  /// Rows whose `SinkDefinition::time` is at most this have expired from the view, and stay as they are.
  std::optional<Instant> spares_until{};
  /// If set, only the first so many of those at that very time have. None of the rows to come has expired.
  std::optional<uint64_t> spared_ties{};
};

/// An outside table that follows a result. For one thread at a time. Failures are UserErrors; after one, `open` is
/// called again.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual SinkTraits traits() const { return {}; }

  /// Connects, makes the table or checks that it fits, and returns a position that the table has reached.
  virtual std::optional<SinkPosition> open(const SinkControl& control) = 0;

  /// Applies `changes` in order, and then stores `position`. Unless it does all or nothing, changes can come twice.
  virtual void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
                     const SinkPosition& position) = 0;

  /// Called now and then while there is nothing to write. Throws if the table is no longer as it was left.
  virtual void rest() {}

  /// Asked for after each write, and given back in `SinkMemory`.
  virtual std::string bookmark() const { return {}; }
};

/// Calls `visit` with each batch and row. A commit's erasures go first, since a session that now starts earlier may
/// have its old key outside.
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
