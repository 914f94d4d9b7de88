#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/column/batch.h"
#include "executor/column/byte_codec.h"

namespace weir {

/// The runs of a server that have led to its present state. Each start begins a new run, with a new random name.
///
/// A position alone does not name a state, since a restored or copied data folder gives the same numbers to other
/// commits. A position together with the run that committed it does. That is how a sink tells a target that is only
/// behind from one that holds rows which this server never had.
///
/// It changes only while the engine starts. After that any thread may read it.
class Lineage {
 public:
  /// Returns a name for a new run of the log that is called `history`.
  static std::string new_run_name(const std::string& history);
  static std::string_view history_of(std::string_view run) { return run.substr(0, run.find('.')); }

  /// Adds a run whose first commit is at `first`. It takes the place of runs that committed nothing.
  void begin(std::string run, LogPosition first);

  /// Returns the run that made, or will make, the commit at `position`. It is empty if that has been forgotten.
  std::string run_at(LogPosition position) const;
  /// Returns the run whose first commit is at `position`, or an empty name.
  std::string run_from(LogPosition position) const;
  /// Whether the server has been in the state that `run` had at `position`, given that it has come that far.
  bool includes(const std::string& run, LogPosition position) const;
  /// For a state that has gone on from an earlier one of ours, returns the last position that the two have in common.
  std::optional<LogPosition> last_shared(const std::string& run, LogPosition position) const;
  /// Whether the run of `position` is so many starts ago that it may soon be forgotten.
  bool is_fading(LogPosition position) const;

  void write(ByteWriter& out) const;
  static Lineage read(ByteReader& in);

 private:
  struct Run {
    std::string name;
    LogPosition first{};
  };

  std::vector<Run> runs_;
};

}  // namespace weir
