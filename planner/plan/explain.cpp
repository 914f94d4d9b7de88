#include "planner/plan/explain.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "planner/plan/call_text.h"

namespace weir {
namespace {

using Lines = std::vector<std::string>;
using Operators = std::vector<OperatorText>;

constexpr std::string_view for_good = "kept for good";

std::string listed(const Lines& items) { return '[' + joined(items, ", ") + ']'; }

struct Describer {
  /// Of the first input, and of the last.
  const Schema& leaves;
  const Schema& last_leaves;
  const Schema& output;
  size_t threads;

  Lines texts(const std::vector<Expr>& exprs) const {
    Lines all;
    for (const Expr& expr : exprs) all.push_back(to_string(expr, leaves));
    return all;
  }

  Lines texts(const std::vector<AggregateCall>& calls) const {
    Lines all;
    for (const AggregateCall& call : calls) {
      Lines order;
      for (const Ranking& each : call.order)
        order.push_back(to_string(each.key, leaves) + (each.descending ? " DESC" : ""));
      all.push_back(to_string(call, leaves) + (call.has_own_order ? " by " + listed(order) : ""));
    }
    return all;
  }

  Lines texts(std::span<const SortKey> order) const {
    Lines all;
    for (const SortKey& key : order) all.push_back(leaves[key.leaf].name + (key.descending ? " DESC" : ""));
    return all;
  }

  std::string where(const Expr& joined) const {
    Schema names = output;
    for (size_t leaf = 0; leaf < names.size(); ++leaf)
      names[leaf].name.insert(0, leaf < leaves.size() ? "left." : "right.");
    return "where: " + to_string(joined, names);
  }

  static std::string changes(bool input_retracts, bool retracts) {
    return fmt::format("input: {}; output: {}", input_retracts ? "retracts" : "append-only",
                       retracts ? "retracts" : "append-only");
  }

  static std::string freeing(const StoredInput& input) {
    return input.expiry ? "freed by the watermark" : "kept for good";
  }

  OperatorText keyed(const std::string& name, const std::string& detail, const StoredInput& input, Lines notes) const {
    const size_t parallelism = input.keys.empty() ? 1 : threads;
    return {name,
            fmt::format("{}keys={} parallelism={}", detail.empty() ? "" : detail + ' ', listed(texts(input.keys)),
                        parallelism),
            parallelism, std::move(notes)};
  }

  static std::string state_of(const Aggregate& aggregate) {
    if (aggregate.window.kind == WindowKind::global) return "one entry a key, kept for good";
    if (aggregate.window.kind == WindowKind::count)
      return fmt::format("the last {} a key", counted(static_cast<uint64_t>(aggregate.window.size_rows), "row"));
    const bool unbounded = aggregate.lateness == forever || aggregate.basis == TimeBasis::none;
    return fmt::format("one entry a key and {}, {}", aggregate.window.kind == WindowKind::session ? "session" : "pane",
                       unbounded                                  ? "kept until the input ends"
                       : aggregate.basis == TimeBasis::processing ? "freed by the clock"
                                                                  : "freed by the watermark");
  }

  Operators operator()(const Scan& /*scan*/) const { return {}; }

  Operators operator()(const Filter& filter) const {
    return {{"Filter", to_string(filter.condition, leaves), threads}};
  }

  Operators operator()(const Project& project) const {
    Lines columns;
    for (const auto& column : project.columns) {
      if (column) columns.push_back(to_string(*column, leaves));
    }
    return {{"Project", listed(columns), threads}};
  }

  Operators operator()(const Unnest& unnest) const {
    return {{unnest.preserves ? "LeftUnnest" : "Unnest", to_string(unnest.value, leaves), threads}};
  }

  Operators operator()(const AssignWindows& assign) const {
    return {{"AssignWindows", fmt::format("{} on {}", to_string(assign.window), leaves[assign.time].name), threads}};
  }

  Operators operator()(const Aggregate& aggregate) const {
    static constexpr std::array emits{"ON WINDOW CLOSE", "FINAL", "CHANGES"};
    const WindowKind kind = aggregate.window.kind;
    Lines notes{"window: " + to_string(aggregate.window) +
                (aggregate.time ? " on " + leaves[*aggregate.time].name : "")};
    if (aggregate.lateness != Duration{}) {
      notes.push_back("allowed lateness: " +
                      (aggregate.lateness == forever ? "unbounded" : to_string(aggregate.lateness)));
    }
    notes.push_back(fmt::format("emit: {}; {}", emits.at(static_cast<size_t>(aggregate.emit)),
                                changes(aggregate.input_retracts, aggregate.retracts)));
    notes.push_back("state: " + state_of(aggregate));
    const size_t parallelism = aggregate.keys.empty() ? 1 : threads;
    return {{"Exchange", fmt::format("keys={} parallelism={}", listed(texts(aggregate.keys)), parallelism), threads},
            {kind == WindowKind::session ? "SessionAggregate"
             : kind == WindowKind::count ? "CountAggregate"
                                         : "PaneAggregate",
             listed(texts(aggregate.calls)), parallelism, notes}};
  }

  Operators operator()(const Values& values) const { return {{"Values", counted(values.rows.size(), "row")}}; }
  Operators operator()(const Union& /*all*/) const { return {{"Union", "all", threads}}; }

  Operators operator()(const Fill& fill) const {
    return {{"Fill",
             to_string(fill.window) + (fill.reach ? " for " + to_string(*fill.reach) : ""),
             1,
             {"state: one entry a key and open window, freed by the watermark"}}};
  }

  Operators operator()(const Upsert& upsert) const {
    return {keyed("Upsert", "", upsert.input,
                  {changes(false, upsert.retracts), "state: one row a key, kept until it is deleted"})};
  }

  Operators operator()(const TopN& top) const {
    const bool has_limit = top.limit != SIZE_MAX;
    return {keyed("TopN", listed(texts(top.order)) + (has_limit ? fmt::format(" limit={}", top.limit) : ""), top.input,
                  {changes(top.input.retracts, top.retracts),
                   fmt::format("state: {}, {}",
                               top.input.retracts || !has_limit ? "every row" : counted(top.limit, "row") + " a key",
                               freeing(top.input))})};
  }

  Operators operator()(const Over& over) const {
    Lines calls = texts(over.calls);
    for (const Lag& lag : over.lags)
      calls.push_back(fmt::format("LAG({}, {})", to_string(lag.value, leaves), lag.rows));
    const std::string frame = over.rows    ? counted(static_cast<uint64_t>(*over.rows), "row")
                              : over.range ? to_string(*over.range)
                                           : "";
    return {keyed(
        "Over", listed(calls), over.input,
        {fmt::format("order: {}; preceding: {}", listed(texts(over.order)), frame.empty() ? "unbounded" : frame),
         fmt::format("state: rows until their time has passed; then {} a key, {}", frame.empty() ? "one entry" : frame,
                     over.range && over.lags.empty() ? freeing(over.input) : "kept for good")})};
  }

  Operators operator()(const StoredOver& over) const {
    Lines calls = texts(over.calls);
    for (const PositionCall& call : over.positions) calls.push_back(to_string(call, leaves));
    return {keyed("StoredOver", listed(calls), over.input,
                  {fmt::format("order: {}; frame: {}", listed(texts(over.order)), to_string(over.frame, leaves)),
                   changes(over.input.retracts, over.retracts), "state: every row, " + freeing(over.input)})};
  }

  Operators operator()(const Threshold& threshold) const {
    return {
        keyed("Threshold",
              fmt::format("{} {} {} {}", threshold.filters ? "where" : "whether", to_string(threshold.value, leaves),
                          threshold.comparison, to_string(threshold.bound, last_leaves)),
              threshold.inputs[0], {"state: every row, in the order of its value, kept for good"})};
  }

  Operators operator()(const Series& series) const {
    return {{"Series", fmt::format("from {} to {} by {} parallelism=1", to_string(series.start, leaves),
                                   to_string(series.stop, leaves), to_string(series.step, leaves))}};
  }

  Operators operator()(const Join& join) const {
    static constexpr std::array names{"Join", "WindowJoin", "IntervalJoin"};
    const auto& [left, right] = join.inputs;
    const auto kept_for = [](const StoredInput& input) {
      return to_string(input.expiry.value().kept_for - Duration{1});
    };
    Lines notes{
        changes(left.retracts || right.retracts, join.retracts),
        "state: the rows of both sides, " + freeing(left) +
            (join.kind == Join::Kind::interval ? fmt::format(" after {} and {}", kept_for(left), kept_for(right))
                                               : "")};
    if (join.residue) notes.insert(notes.begin(), where(*join.residue));
    return {keyed(names.at(static_cast<size_t>(join.kind)),
                  join.preserves[0] ? (join.preserves[1] ? "full" : "left") : (join.preserves[1] ? "right" : "inner"),
                  left, notes)};
  }

  Operators operator()(const Lookup& lookup) const {
    Lines notes{"state: the rows of the table"};
    if (lookup.residue) notes.insert(notes.begin(), where(*lookup.residue));
    return {{"Lookup",
             fmt::format("{} keys={} parallelism=1", lookup.preserves ? "left" : "inner", listed(texts(lookup.keys))),
             1, notes}};
  }

  Operators operator()(const AsOfJoin& join) const {
    const auto& [left, right] = join.inputs;
    return {keyed("AsOfJoin",
                  fmt::format("{} {} {} {}", join.preserves ? "left" : "inner", to_string(join.times[0], leaves),
                              join.is_strict ? ">" : ">=", to_string(join.times[1], last_leaves)),
                  left,
                  {changes(left.retracts || right.retracts, join.retracts),
                   left.expiry ? "state: the rows that wait for the watermark, and one older version a key"
                               : "state: the rows of both sides, kept until they end"})};
  }

  Operators operator()(const ClockFilter& filter) const {
    return {keyed(
        "ClockFilter",
        fmt::format("{} {} {}", to_string(filter.value, leaves), filter.comparison, to_string(filter.bound, leaves)),
        filter.input,
        {filter.lets_rows_go() ? "state: the rows that pass, until they leave"
                               : "state: the rows that wait, until they enter"})};
  }

  Operators operator()(const AssignSessions& sessions) const {
    return {
        keyed("AssignSessions",
              fmt::format("{} on {}", to_string(sessions.window), leaves[sessions.input.expiry.value().time].name),
              sessions.input,
              {changes(sessions.input.retracts, sessions.retracts),
               std::string("state: every row, ") +
                   (sessions.basis == TimeBasis::none ? "kept until the input ends" : "until its session is final")})};
  }

  Operators operator()(const Match& match) const {
    Lines measures;
    for (const std::optional<Expr>& column : match.columns) {
      if (column) measures.push_back(to_string(*column, match.measured.leaves));
    }
    Lines notes{fmt::format("order: {}; {}", listed(texts(match.order)), ending_of(match))};
    std::ranges::move(definitions_of(match), std::back_inserter(notes));
    notes.push_back("measures: " + listed(measures));
    notes.emplace_back("state: the rows that wait, and those of partial matches");
    return {keyed("Match", '(' + match.pattern + ')', match.input, notes)};
  }

  Operators operator()(const Numbering& numbering) const {
    return {{"Numbering",
             fmt::format("keys={} parallelism=1", listed(texts(numbering.keys))),
             1,
             {"state: one entry a key, kept for good"}}};
  }

  Operators operator()(const Sort& sort) const {
    const Lines keys = texts(sort.keys);
    const std::string limit = (sort.limit ? fmt::format("limit={} ", *sort.limit) : "") +
                              (sort.offset > 0 ? fmt::format("offset={} ", sort.offset) : "");
    return {{keys.empty() ? "Limit" : "Sort", (keys.empty() ? "" : listed(keys) + ' ') + limit + "parallelism=1"}};
  }
};

std::string describe_scan(const PlanInput& input, size_t threads) {
  static constexpr std::array sources{"one empty row", "stream ", "view ", "late rows of ", ""};
  Lines columns;
  for (size_t i = 0; i < input.scanned.size(); ++i) {
    if (input.scanned[i]) columns.push_back(input.leaves[i].name);
  }
  return fmt::format("{}{} columns={} parallelism={}", sources.at(static_cast<size_t>(input.scan.source)),
                     input.scan.name, listed(columns), threads);
}

class TreePrinter {
 public:
  explicit TreePrinter(std::span<const OperatorText> operators) : operators_(operators) {
    for (const OperatorText& each : operators) {
      for (const size_t source : each.sources) ++readers_[source];
    }
  }

  void print(size_t index, const std::string& indent, Lines& lines) {
    const OperatorText& each = operators_[index];
    const auto [label, is_new] =
        readers_[index] > 1 ? labels_.emplace(index, labels_.size() + 1) : std::pair{labels_.end(), true};
    if (!is_new) return lines.push_back(fmt::format("{}{} #{}, as above", indent, each.name, label->second));
    lines.push_back(fmt::format("{}{}{} {}", indent, each.name,
                                label == labels_.end() ? "" : fmt::format(" #{}", label->second), each.detail));
    for (const std::string& note : each.notes) lines.push_back(fmt::format("{}| {}", indent, note));
    for (const size_t source : each.sources) print(source, indent + "  ", lines);
  }

 private:
  std::span<const OperatorText> operators_;
  std::map<size_t, size_t> readers_;
  std::map<size_t, size_t> labels_;
};

}  // namespace

std::vector<OperatorText> describe_operators(const PhysicalPlan& plan, size_t threads) {
  Operators operators;
  // The last operator of each input and step.
  std::vector<size_t> ends;
  for (const PlanInput& input : plan.inputs) {
    ends.push_back(operators.size());
    operators.push_back({"Scan", describe_scan(input, threads), threads});
  }
  for (const Step& step : plan.steps) {
    std::vector<size_t> sources = step.sources;
    for (size_t& source : sources) source = ends[source];
    for (OperatorText& text : std::visit(
             Describer{plan.leaves_of(step.sources[0]), plan.leaves_of(step.sources.back()), step.leaves, threads},
             step.operation)) {
      text.sources = std::exchange(sources, {operators.size()});
      operators.push_back(std::move(text));
    }
    for (std::string& note : operators.back().notes) {
      if (const size_t place = note.find(for_good); step.lifetime && place != std::string::npos)
        note.replace(place, for_good.size(),
                     fmt::format("kept for {} after the key's last row", to_string(*step.lifetime)));
    }
    ends.push_back(operators.size() - 1);
  }
  Lines key;
  for (const size_t leaf : plan.output.full_key()) key.push_back(plan.output.leaves[leaf].name);
  operators.push_back({"Output",
                       fmt::format("{} key={}{}", listed(names_of(plan.output.schema)), listed(key),
                                   plan.publish_every == Duration{} ? "" : " every=" + to_string(plan.publish_every)),
                       1,
                       {},
                       {ends.back()}});
  return operators;
}

std::vector<std::string> explain(std::span<const OperatorText> operators) {
  Lines lines;
  TreePrinter(operators).print(operators.size() - 1, "", lines);
  return lines;
}

}  // namespace weir
