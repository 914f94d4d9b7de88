// Patterns and as-of joins as Flink SQL.

#include <fmt/format.h>

#include "planner/flink/expressions.h"
#include "planner/flink/spelling.h"
#include "planner/flink/steps.h"

namespace weir::flink {
namespace {

/// The leaves of `rows`, as the columns of a pattern's variable.
Leaves of_variable(const Leaves& rows, const Match& match, std::optional<size_t> variable) {
  Leaves leaves = rows;
  for (std::optional<Leaf>& leaf : leaves) {
    if (leaf) leaf = {variable ? name(match.variables[*variable].name) + '.' + leaf->sql : leaf->sql};
  }
  return leaves;
}

/// `defined` is the variable whose condition reads them.
Leaves spelt_terms(const MatchTerms& terms, const Match& match, std::optional<size_t> defined, const Leaves& rows,
                   Script& script) {
  Leaves leaves(terms.leaves.size());
  for (const RowPick& pick : terms.picks) {
    size_t place = pick.leaf;
    for (const std::optional<Leaf>& leaf : of_variable(rows, match, pick.leaf == 0 ? defined : pick.variable)) {
      if (leaf)
        leaves[place] = {pick.leaf == 0 && defined
                             ? leaf->sql
                             : fmt::format("{}({}, {})", pick.is_first ? "FIRST" : "LAST", leaf->sql, pick.offset)};
      ++place;
    }
  }
  leaves[rows.size()] = {match.basis == TimeBasis::event ? "MATCH_ROWTIME()" : "MATCH_PROCTIME()", true};
  for (const auto& [variable, call, leaf] : terms.calls) {
    if (call.distinct) throw cannot("DISTINCT in an aggregate of a pattern");
    AggregateCall counted = call;
    // Flink has no COUNT(A.*), and every row has a time.
    if (call.arguments.empty())
      counted.arguments.push_back(Expr::column_at(match.order[0].leaf, SqlType::timestamp(3)));
    leaves[leaf] = {aggregate_call(counted, of_variable(rows, match, variable), script)};
  }
  return leaves;
}

std::string spelt_pattern(const Match& match) {
  std::string text;
  for (const std::string& term : split_trimmed(match.pattern, ' ')) {
    const size_t end = std::min(term.find_first_of("*+?{"), term.size());
    if (!is_plain_name(term.substr(0, end))) throw cannot("a pattern variable whose name needs quotes");
    text += (text.empty() ? "" : " ") + name(term.substr(0, end)) + term.substr(end);
  }
  return text;
}

std::string spelt_definitions(const Match& match, const Leaves& rows, Script& script) {
  std::vector<std::string> definitions;
  for (size_t number = 0; const auto& [variable, row_test, match_test] : match.variables) {
    const Leaves leaves = spelt_terms(match.tested, match, number++, rows, script);
    const Expr test =
        conjunction_of({row_test.value_or(boolean_constant(true)), match_test.value_or(boolean_constant(true))});
    definitions.push_back(name(variable) + " AS " + expression(test, leaves));
  }
  return joined(definitions, ",\n    ");
}

}  // namespace

Relation write_step(const Match& match, Relation rows, const Writing& writing) {
  if (!match.beyond_flink.empty()) throw cannot(match.beyond_flink);
  rows.window.reset();
  const std::vector<std::string> keys = writing.seal_with(rows, expressions(match.input.keys, rows.leaves));
  const std::optional<Leaf>& time = rows.leaves[match.order[0].leaf];
  if (!time || !time->is_time) throw cannot("MATCH_RECOGNIZE in an order other than that of a watermark");
  std::vector<std::string> order;
  for (const SortKey& key : match.order) {
    if (!rows.leaves[key.leaf]) break;
    order.push_back(rows.leaves[key.leaf]->sql + (key.descending ? " DESC" : ""));
  }
  writing.script.note(
      "in a pattern, Flink may take rows of one time in another order, and a greedy quantifier there gives no row back "
      "to a later variable");
  const Leaves terms = spelt_terms(match.measured, match, std::nullopt, rows.leaves, writing.script);
  Relation matches;
  std::vector<std::string> measures{"1 AS `$one`"};
  for (const std::optional<Expr>& column : match.columns) {
    std::optional<Leaf>& leaf = matches.leaves.emplace_back();
    if (!column || !can_spell(*column, terms)) continue;
    leaf = {fmt::format("`$m{}`", measures.size()), column->is_column() && terms[column->column]->is_time};
    measures.push_back(expression(*column, terms) + " AS " + leaf->sql);
  }
  writing.script.note(
      "Flink 2.2.0 cannot read a view with MATCH_RECOGNIZE from SQL text (FLINK-39293); weir flink run works around "
      "that");
  matches.from = fmt::format(
      "{} MATCH_RECOGNIZE (\n  {}ORDER BY {}\n  MEASURES {}\n  {}\n  PATTERN ({}){}\n  DEFINE {}\n)", rows.from,
      keys.empty() ? "" : "PARTITION BY " + joined(keys, ", ") + ' ', joined(order, ", "), joined(measures, ",\n    "),
      skip_text(match), spelt_pattern(match), match.within ? " WITHIN " + interval(*match.within) : "",
      spelt_definitions(match, rows.leaves, writing.script));
  return matches;
}

/// Flink joins with the versions of a key, and takes the latest row of each as those.
Relation write_step(const AsOfJoin& join, Relation rows, Relation versions, const Writing& writing) {
  const auto& [left, right] = join.inputs;
  if (join.is_strict) throw cannot("an as-of join with the row strictly before");
  if (left.keys.empty() || !left.null_safe_keys.empty())
    throw cannot("an as-of join with no key, or with one that matches NULL,");
  if (!left.expiry || !right.expiry || right.retracts || !rows.leaves[left.expiry->time].value().is_time ||
      !versions.leaves[right.expiry->time].value().is_time)
    throw cannot("an as-of join other than by the watermarks of two streams");
  if (join.op) writing.script.note("on Flink, a delete that has its version's time erases the version from that time");
  rows.window.reset();
  const std::vector<std::string> keys = writing.seal_with(rows, expressions(left.keys, rows.leaves));
  const std::vector<std::string> version_keys = writing.seal_with(versions, expressions(right.keys, versions.leaves));
  const std::string latest = writing.script.new_name(writing.owner);
  writing.script.add(
      fmt::format("CREATE VIEW {} AS\nSELECT * FROM (\n  SELECT *, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {} "
                  "DESC) AS `$number` FROM {}\n) WHERE `$number` = 1",
                  latest, joined(version_keys, ", "), versions.leaves[right.expiry->time].value().sql, versions.from));
  std::vector<std::string> conditions;
  for (size_t i = 0; i < keys.size(); ++i) conditions.push_back(fmt::format("l.{} = r.{}", keys[i], version_keys[i]));
  Relation pairs;
  pairs.from =
      fmt::format("{} AS l\n{}JOIN {} FOR SYSTEM_TIME AS OF l.{} AS r ON {}", rows.from, join.preserves ? "LEFT " : "",
                  latest, rows.leaves[left.expiry->time].value().sql, joined(conditions, " AND "));
  for (const std::optional<Leaf>& leaf : rows.leaves)
    pairs.leaves.push_back(leaf ? std::optional{Leaf{"l." + leaf->sql, leaf->is_time}} : leaf);
  for (const std::optional<Leaf>& leaf : versions.leaves)
    pairs.leaves.push_back(
        leaf ? std::optional{Leaf{leaf->is_time ? cast("r." + leaf->sql, SqlType::timestamp(3)) : "r." + leaf->sql}}
             : leaf);
  return pairs;
}

}  // namespace weir::flink
