// Random patterns, against a matcher that backtracks.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "parser/value/text.h"
#include "tests/property/scenario.h"
#include "tests/property/seeds.h"
#include "tests/property/timed_events.h"

namespace weir::test {
namespace {

/// A variable, which is a letter, or else parts in a row or as alternatives.
struct Term {
  char variable = 0;
  std::vector<Term> parts{};
  bool is_choice = false;
  size_t least = 1;
  size_t most = 1;
  bool is_reluctant = false;

  bool has_empty_body() const {
    return variable == 0 && (is_choice ? std::ranges::any_of(parts, &Term::can_be_empty)
                                       : std::ranges::all_of(parts, &Term::can_be_empty));
  }
  bool can_be_empty() const { return least == 0 || has_empty_body(); }

  std::string text() const {
    std::vector<std::string> texts(parts.size());
    std::ranges::transform(parts, texts.begin(), &Term::text);
    const std::string body =
        variable != 0 ? std::string(1, variable) : '(' + joined(texts, is_choice ? " | " : " ") + ')';
    return least == 1 && most == 1 ? body
                                   : fmt::format("{}{{{},{}}}{}", body, least,
                                                 most == SIZE_MAX ? "" : std::to_string(most), is_reluctant ? "?" : "");
  }
};

/// The variables that have been given to a key's rows from `start` on.
struct Attempt {
  const std::vector<TimedEvent>& rows;
  size_t start = 0;
  std::string labels{};

  const TimedEvent& last() const { return rows[start + labels.size() - 1]; }

  std::vector<std::optional<int64_t>> values_of(char variable) const {
    std::vector<std::optional<int64_t>> values;
    for (size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] == variable) values.push_back(rows[start + i].value);
    }
    return values;
  }

  std::optional<int64_t> from_the_end(char variable, size_t offset) const {
    const auto values = values_of(variable);
    return offset < values.size() ? values[values.size() - 1 - offset] : std::nullopt;
  }

  std::optional<int64_t> sum_of(char variable) const {
    std::optional<int64_t> sum;
    for (const std::optional<int64_t>& value : values_of(variable)) sum = value ? sum.value_or(0) + *value : sum;
    return sum;
  }
};

struct RowCondition {
  std::string sql;
  std::function<bool(const Attempt&)> holds;
};

bool is_at_most(std::optional<int64_t> a, std::optional<int64_t> b) { return a && b && *a <= *b; }

const std::vector<RowCondition> row_conditions{
    {"TRUE", [](const Attempt&) { return true; }},
    {"v <= 1", [](const Attempt& so_far) { return is_at_most(so_far.last().value, 1); }},
    {"v >= 1", [](const Attempt& so_far) { return is_at_most(1, so_far.last().value); }},
    {"v >= 2", [](const Attempt& so_far) { return is_at_most(2, so_far.last().value); }},
    {"v >= PREV(v)",
     [](const Attempt& so_far) {
       return &so_far.last() != so_far.rows.data() && is_at_most((&so_far.last() - 1)->value, so_far.last().value);
     }},
    {"v <= A.v", [](const Attempt& so_far) { return is_at_most(so_far.last().value, so_far.from_the_end('A', 0)); }},
    {"v >= COALESCE(LAST(A.v, 1), 1)",
     [](const Attempt& so_far) { return is_at_most(so_far.from_the_end('A', 1).value_or(1), so_far.last().value); }},
    {"v >= FIRST(v)",
     [](const Attempt& so_far) { return is_at_most(so_far.rows[so_far.start].value, so_far.last().value); }},
    {"COALESCE(SUM(A.v), 0) <= 4", [](const Attempt& so_far) { return so_far.sum_of('A').value_or(0) <= 4; }},
};

class Patterns : public TimedEventsTest {
 protected:
  using Rest = std::function<bool()>;

  Term random_term(int depth) {
    Term term{.is_choice = one_in(2)};
    if (depth > 0 && one_in(3)) {
      term.parts = {random_term(depth - 1), random_term(depth - 1)};
    } else {
      term.variable = static_cast<char>('A' + below(3));
    }
    if (one_in(2) || term.has_empty_body()) return term;
    term.least = static_cast<size_t>(below(3));
    term.most = term.variable != 0 && one_in(2) ? SIZE_MAX : term.least + static_cast<size_t>(1 + below(2));
    term.is_reluctant = one_in(3);
    return term;
  }

  Term random_pattern() {
    const Term whole{.parts = {random_term(1), random_term(1), random_term(0)}};
    return whole.can_be_empty() || whole.text().find('A') == std::string::npos ? random_pattern() : whole;
  }

  bool take_row(char variable, Attempt& attempt, const Rest& rest) const {
    const size_t next = attempt.start + attempt.labels.size();
    if (next == attempt.rows.size() ||
        (within != 0 && attempt.rows[next].time >= attempt.rows[attempt.start].time + within))
      return false;
    attempt.labels += variable;
    if (conditions.at(static_cast<size_t>(variable - 'A'))->holds(attempt) && rest()) return true;
    attempt.labels.pop_back();
    return false;
  }

  bool match_all(std::span<const Term> terms, Attempt& attempt, const Rest& rest) const {
    return terms.empty() ? rest()
                         : repeat(terms[0], 0, attempt, [&] { return match_all(terms.subspan(1), attempt, rest); });
  }

  bool repeat(const Term& term, size_t done, Attempt& attempt, const Rest& rest) const {
    const Rest go_on = [&] { return repeat(term, done + 1, attempt, rest); };
    const auto once_more = [&] {
      if (done == term.most) return false;
      if (term.variable != 0) return take_row(term.variable, attempt, go_on);
      if (!term.is_choice) return match_all(term.parts, attempt, go_on);
      return std::ranges::any_of(term.parts, [&](const Term& part) { return repeat(part, 0, attempt, go_on); });
    };
    if (done < term.least) return once_more();
    return term.is_reluctant ? rest() || once_more() : once_more() || rest();
  }

  Lines expected() const {
    std::map<std::optional<int64_t>, std::vector<TimedEvent>> by_key;
    for (const TimedEvent& event : in_time(stream)) by_key[event.key].push_back(event);
    Lines lines;
    for (const auto& [key, rows] : by_key) {
      for (size_t start = 0; start < rows.size(); ++start) {
        Attempt attempt{rows, start};
        if (!repeat(pattern, 0, attempt, [] { return true; })) continue;
        lines.push_back(fmt::format("{},{},{},{},{},{}", text_of(key), rows[start].id, attempt.last().id,
                                    attempt.values_of('A').size(), text_of(attempt.sum_of('A')),
                                    text_of(attempt.from_the_end('A', 0))));
        if (skips_match) start += attempt.labels.size() - 1;
      }
    }
    return sorted(std::move(lines));
  }

  std::string query() const {
    std::vector<std::string> defined;
    for (char variable = 'A'; const RowCondition* condition : conditions) {
      if (pattern.text().find(variable) != std::string::npos)
        defined.push_back(fmt::format("{} AS {}", variable, condition->sql));
      ++variable;
    }
    return fmt::format(
        "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES FIRST(id) AS began, id AS ended, "
        "COUNT(A.*) AS n, "
        "SUM(A.v) AS total, A.v AS latest AFTER MATCH SKIP {} PATTERN {}{} DEFINE {}){}",
        skips_match ? "PAST LAST ROW" : "TO NEXT ROW", pattern.text(), within != 0 ? " WITHIN " + interval(within) : "",
        joined(defined, ", "), lateness_clause());
  }

  /// Half of the patterns test only single rows, which has a faster path.
  const RowCondition* random_condition() {
    return &row_conditions[static_cast<size_t>(below(GetParam() % 2 == 0 ? 4 : std::ssize(row_conditions)))];
  }

  Stream stream{"s"};
  Term pattern = random_pattern();
  std::array<const RowCondition*, 3> conditions{random_condition(), random_condition(), random_condition()};
  int64_t within = one_in(3) ? 0 : (2 + below(25)) * second;
  bool skips_match = one_in(2);
};

TEST_P(Patterns, FindWhatBacktrackingFinds) {
  SCOPED_TRACE(query());
  create(stream);
  weir.query("CREATE MATERIALIZED VIEW found AS " + query());
  for (int step = 0; step < 10; ++step) {
    send(stream, 14);
    maybe_restart();
  }
  const Lines all = expected();
  EXPECT_EQ(rows_of(query()), all);
  EXPECT_THAT(rows_of("SELECT * FROM found"), testing::IsSubsetOf(all));
  advance(stream, 10'000 * second);
  // With no WITHIN, a later row could still make a better match.
  EXPECT_THAT(rows_of("SELECT * FROM found"), testing::IsSubsetOf(all));
  if (within == 0) return;
  EXPECT_EQ(rows_of("SELECT * FROM found"), all);
  if (query().find("PREV") != std::string::npos) return;
  EXPECT_EQ(weir.query("SELECT state_bytes FROM sys.views"), Lines{"0"});
}

INSTANTIATE_TEST_SUITE_P(Seeds, Patterns, seeds(80));

}  // namespace
}  // namespace weir::test
