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
  /// A bit for each variable whose tests of the row alone it passes.
  uint64_t passes = 0;
  std::string_view values;
};

/// The rows of one key, numbered in order. The earlier ones lie in its entry, and the others have come in this epoch.
class PatternRows {
 public:
  /// What is stored of a row beside its values, which lie in another blob.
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

/// One way of giving variables to the rows from a start on. Rows are counted from that start.
struct PatternPath {
  /// Rows in a row with one variable, from the end of the run before.
  struct Run {
    uint32_t variable;
    uint32_t end;
  };

  /// Where in the pattern it takes its next row, or has just taken one.
  uint32_t state = 0;
  boost::container::small_vector<Run, 4> runs{};
  bool has_failed = false;
  /// For `MatchValues`: an entry with the aggregates of its first rows, how many those are, and when that entry was
  /// made.
  EntryId totals = no_entry;
  uint32_t totalled = 0;
  uint64_t generation = 0;

  uint32_t size() const { return runs.empty() ? 0 : runs.back().end; }
  /// The place of that row, if it has it.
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
    /// When it was known to be a match.
    Instant time;
  };

  /// `plan` must outlive it. `stored` is what `store` gave, or is empty.
  PatternSearch(const Match& plan, PatternRows rows, std::string_view stored);

  /// Goes on for a while, and returns whether it has more to do. Before the next call, the caller must test each of the
  /// `paths` if it `is_asking`, and mark those that fail. No row before the `seal` is still to come.
  bool run(Instant seal);
  bool is_asking() const { return is_asking_; }
  std::span<PatternPath> paths() { return paths_; }
  std::vector<Found>& found() { return found_; }

  const PatternRows& rows() const { return rows_; }
  /// No earlier row is needed any more.
  size_t start() const { return start_; }
  /// When the present attempt ends if no row comes.
  Instant deadline() const;
  /// For when its first `dropped_rows` are gone.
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
  /// How many of the rows in between could start a match.
  size_t starts_held_ = 0;
  std::vector<PatternPath> paths_;
  std::optional<PatternPath> best_;
  /// The latest time that it has had to look at.
  Instant reached_ = start_of_time;

  // Scratch space.
  bool is_asking_ = false;
  std::vector<Found> found_;
  std::vector<PatternPath> moved_;
  std::vector<uint64_t> seen_at_;
  uint64_t step_ = 0;
  std::set<std::string> futures_;
  /// Where no test reads the match so far, a state that has led nowhere from some row never will. These have a bit a
  /// state: for the rows from `dead_from_` on, and for those of the present attempt from `tried_from_` on.
  bool remembers_failures_;
  std::vector<uint64_t> dead_;
  size_t dead_from_ = 0;
  std::vector<uint64_t> tried_;
  size_t tried_from_ = 0;
};

}  // namespace weir
