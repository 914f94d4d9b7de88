#pragma once

#include "parser/ast.h"
#include "planner/plan/step_parts.h"

namespace weir {

/// A state of the pattern's automaton. It consumes one row for `variable`.
struct PatternState {
  /// This value among the next states means that the match can end here.
  static constexpr uint32_t accept = UINT32_MAX;

  size_t variable = 0;
  /// The states that can follow, in order of preference.
  std::vector<uint32_t> next;

  bool operator==(const PatternState&) const = default;
};

struct PatternProgram {
  std::vector<PatternState> states;
  /// The states that a match can start in. `accept` is never among them, since no match is empty.
  std::vector<uint32_t> first;

  bool operator==(const PatternProgram&) const = default;
};

/// Selects one row of a match: the first or the last row of `variable`, or of the whole match if that is unset.
/// `offset` counts inwards from that row.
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

/// The values of a match that expressions can read. The leaves start with those of the match's last row, followed by
/// the time at which it became complete. The leaves of further picks and of calls come after those.
struct MatchTerms {
  Schema leaves;
  std::vector<RowPick> picks;
  std::vector<MatchCall> calls;

  bool operator==(const MatchTerms&) const = default;
};

struct PatternVariable {
  std::string name;
  /// The variable's condition, in two parts. `row_test` reads only the current row. `match_test` reads the match so
  /// far, including that row.
  std::optional<Expr> row_test{};
  std::optional<Expr> match_test{};

  bool operator==(const PatternVariable&) const = default;
};

/// The step for `MATCH_RECOGNIZE`. It takes each key's rows in order once their time has passed, and gives one row for
/// each match.
struct Match {
  static constexpr size_t most_variables = 64;

  StoredInput input;
  /// This is a total order: no two rows tie.
  std::vector<SortKey> order;
  TimeBasis basis = TimeBasis::none;
  Duration lateness{};

  /// The pattern as text, for `EXPLAIN`, the state's signature and Flink.
  std::string pattern{};
  /// Names a feature of the pattern that Flink lacks. Empty if there is none.
  std::string beyond_flink{};
  PatternProgram program{};
  std::vector<PatternVariable> variables{};
  /// A match ends before this much time has passed since its first row.
  std::optional<Duration> within{};
  ast::MatchSkip skip = ast::MatchSkip::to_next_row;
  size_t skip_variable = 0;

  MatchTerms tested{};
  MatchTerms measured{};
  /// The output columns, as expressions over `measured`. Column pruning unsets those that nothing reads.
  std::vector<std::optional<Expr>> columns{};

  bool operator==(const Match&) const = default;
};

/// Returns text such as `AFTER MATCH SKIP TO LAST B`.
std::string skip_text(const Match& match);

/// Describes `WITHIN` and `AFTER MATCH SKIP`, for `EXPLAIN`.
std::string ending_of(const Match& match);
/// Returns a line for each variable that has a condition. `EXPLAIN` and the state's signature both use these lines.
std::vector<std::string> definitions_of(const Match& match);

}  // namespace weir
