#pragma once

#include "parser/ast.h"
#include "planner/plan/step_parts.h"

namespace weir {

/// One place in a pattern, at which a row is taken for a variable.
struct PatternState {
  /// Stands among the next states where the match can end.
  static constexpr uint32_t accept = UINT32_MAX;

  size_t variable = 0;
  /// The preferred one comes first.
  std::vector<uint32_t> next;

  bool operator==(const PatternState&) const = default;
};

struct PatternProgram {
  std::vector<PatternState> states;
  /// It never holds `accept`, since no match is empty.
  std::vector<uint32_t> first;

  bool operator==(const PatternProgram&) const = default;
};

/// One row of a match: the first or the last of a variable or of all, moved inwards by `offset`.
struct RowPick {
  std::optional<size_t> variable{};
  bool is_first = false;
  int64_t offset = 0;
  /// Where that row's leaves start among those of the `MatchTerms`.
  size_t leaf = 0;

  bool operator==(const RowPick&) const = default;
};

/// An aggregate over the rows of a variable, or over all rows of a match.
struct MatchCall {
  std::optional<size_t> variable;
  AggregateCall call;
  size_t leaf = 0;

  bool operator==(const MatchCall&) const = default;
};

/// What expressions can read of a match. The leaves start with those of its last row, and then comes the time at which
/// it was complete.
struct MatchTerms {
  Schema leaves;
  std::vector<RowPick> picks;
  std::vector<MatchCall> calls;

  bool operator==(const MatchTerms&) const = default;
};

struct PatternVariable {
  std::string name;
  /// The parts of its condition that read only the row, and those that read the match so far, with that row in it.
  std::optional<Expr> row_test{};
  std::optional<Expr> match_test{};

  bool operator==(const PatternVariable&) const = default;
};

/// `MATCH_RECOGNIZE`. It takes each key's rows in order as they expire, and gives one row for each match.
struct Match {
  static constexpr size_t most_variables = 64;

  StoredInput input;
  /// No two rows tie.
  std::vector<SortKey> order;
  TimeBasis basis = TimeBasis::none;
  Duration lateness{};

  /// For `EXPLAIN` and Flink. The second names what Flink's patterns lack, if this one has any such part.
  std::string pattern{};
  std::string beyond_flink{};
  PatternProgram program{};
  std::vector<PatternVariable> variables{};
  /// A match ends before this much time has passed since its first row.
  std::optional<Duration> within{};
  ast::MatchSkip skip = ast::MatchSkip::to_next_row;
  size_t skip_variable = 0;

  MatchTerms tested{};
  MatchTerms measured{};
  /// Over `measured`. The physical plan leaves out those that nothing reads.
  std::vector<std::optional<Expr>> columns{};

  bool operator==(const Match&) const = default;
};

/// Such as `AFTER MATCH SKIP TO LAST B`.
std::string skip_text(const Match& match);

/// These two are for `EXPLAIN`: where a match ends and the next can start, and a line for each variable with a
/// condition.
std::string ending_of(const Match& match);
std::vector<std::string> definitions_of(const Match& match);

}  // namespace weir
