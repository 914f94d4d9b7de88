#pragma once

#include <boost/container/small_vector.hpp>

#include <set>

#include "executor/column/byte_codec.h"
#include "executor/state/hash_index.h"
#include "planner/plan/match_step.h"

namespace weir {

/// A row of one key, as a pattern sees it.
struct PatternRow {
  Instant time;
  /// Has a bit for each variable. The bit is set if the row passes those of the variable's tests that read no other
  /// row.
  uint64_t passes = 0;
  std::string_view values;
};

/// The rows of one key, numbered in order. The earlier rows are stored in the key's entry, and the others have come in
/// this epoch.
class PatternRows {
 public:
  /// The fixed part of a stored row. The row's values are in another blob.
  struct Head {
    Instant time;
    uint64_t passes;
    uint64_t values_end;
  };

  PatternRows(std::string_view heads, std::string_view values, std::vector<PatternRow> fresh)
      : heads_(heads), values_(values), fresh_(std::move(fresh)) {}

  size_t stored() const { return heads_.size() / sizeof(Head); }
  size_t size() const { return stored() + fresh_.size(); }

  PatternRow operator[](size_t number) const {
    if (number >= stored()) return fresh_[number - stored()];
    const Head head = head_of(number);
    const size_t begin = number == 0 ? 0 : head_of(number - 1).values_end;
    if (begin > head.values_end || head.values_end > values_.size()) throw DamagedRecord();
    return {head.time, head.passes, values_.substr(begin, head.values_end - begin)};
  }

 private:
  Head head_of(size_t number) const { return load<Head>(&heads_[number * sizeof(Head)]); }

  std::string_view heads_;
  std::string_view values_;
  std::vector<PatternRow> fresh_;
};

/// One way to assign the pattern's variables to consecutive rows. Rows are counted from the first of them.
struct PatternPath {
  /// Consecutive rows with the same variable. A run starts where the previous run ends.
  struct Run {
    uint32_t variable;
    uint32_t end;
  };

  /// The state of the automaton in which the path takes its next row, or has just taken one.
  uint32_t state = 0;
  boost::container::small_vector<Run, 4> runs{};
  bool has_failed = false;
  /// `MatchValues` caches the aggregates of the path's first `totalled` rows in the entry `totals`. That entry is valid
  /// only while `generation` is the current one.
  EntryId totals = no_entry;
  uint32_t totalled = 0;
  uint64_t generation = 0;

  uint32_t size() const { return runs.empty() ? 0 : runs.back().end; }
  /// Returns the index of the row that `pick` means, if the path has such a row.
  std::optional<uint32_t> find(const RowPick& pick) const;
};

/// A path with the rows that it is about.
struct PathPlace {
  const PatternRows* rows;
  size_t start;
  PatternPath* path;
  Instant time{};
};

/// Looks for the matches of one key. It tries one starting row at a time, and follows all paths from there side by
/// side, in order of preference. So it finds the match that backtracking would, and can stop after any row.
class PatternSearch {
 public:
  static constexpr size_t most_partial_matches = 100'000;
  static constexpr size_t most_rows = 1'000'000;

  struct Found {
    size_t start;
    PatternPath path;
    /// The time at which the path was known to be a match.
    Instant time;
  };

  /// `plan` must outlive the search. `stored` is what `store` returned, or is empty.
  PatternSearch(const Match& plan, PatternRows rows, std::string_view stored);

  /// Does a bounded amount of work, and returns whether there is more to do. If `is_asking()` is then true, the caller
  /// must test each of `paths()` and mark those that fail, before it calls this again. All rows before `seal` must have
  /// come.
  bool run(Instant seal);
  bool is_asking() const { return is_asking_; }
  std::span<PatternPath> paths() { return paths_; }
  std::vector<Found>& found() { return found_; }

  const PatternRows& rows() const { return rows_; }
  /// Returns the number of the first row that is still needed.
  size_t start() const { return start_; }
  /// Returns the time at which `WITHIN` ends the present attempt.
  Instant deadline() const;
  /// Encodes the search, with its rows numbered as they will be once the first `dropped_rows` are gone.
  std::string store(size_t dropped_rows) const;

 private:
  void load_from(std::string_view stored);
  bool begin_attempt();
  void take_row(const PatternRow& row);
  void move_on();
  bool is_new(const PatternPath& path, uint32_t state);
  std::string future_of(const PatternPath& path, uint32_t state) const;
  void conclude(bool has_timed_out);
  size_t skip_after(const PatternPath& match) const;
  void check_limits() const;

  const Match* plan_;
  PatternRows rows_;
  /// The variables that a match can start with, and those whose tests read the match so far.
  uint64_t starting_ = 0;
  uint64_t asking_ = 0;

  size_t start_ = 0;
  size_t next_ = 0;
  /// How many of the rows from `start_` to `next_` could start a match.
  size_t starts_held_ = 0;
  std::vector<PatternPath> paths_;
  std::optional<PatternPath> best_;
  /// The latest time that the search has had to look at.
  Instant reached_ = start_of_time;

  // Scratch space.
  bool is_asking_ = false;
  std::vector<Found> found_;
  std::vector<PatternPath> moved_;
  std::vector<uint64_t> seen_at_;
  uint64_t step_ = 0;
  std::set<std::string> futures_;
  /// If no test reads the match so far, a state that has failed at some row will always fail there. For each row from
  /// `dead_from_` on, `dead_` has a bit for each such state. For each row from `tried_from_` on, `tried_` has a bit for
  /// each state that the present attempt has tried.
  bool remembers_failures_;
  std::vector<uint64_t> dead_;
  size_t dead_from_ = 0;
  std::vector<uint64_t> tried_;
  size_t tried_from_ = 0;
};

}  // namespace weir
