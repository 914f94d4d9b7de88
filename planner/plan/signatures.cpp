#include "planner/plan/signatures.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/plan/call_text.h"

namespace weir {
namespace {

template <class Items, class Spell>
std::string list_of(const Items& items, Spell spell) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(spell(item));
  return '[' + joined(parts, ", ") + ']';
}

std::string typed_field(const Field& field) { return field.name + ' ' + to_string(field.type); }

/// Spells the parts of a step that refer to the leaves of one of its inputs.
struct InputSpelling {
  const Schema& leaves;

  std::string expressions(std::span<const Expr> all) const {
    return list_of(all, [&](const Expr& expr) { return to_string(expr, leaves) + ' ' + to_string(expr.type); });
  }
  std::string columns(std::span<const size_t> all) const {
    return list_of(all, [&](size_t leaf) { return typed_field(leaves[leaf]); });
  }
  std::string order(std::span<const SortKey> keys) const {
    return list_of(keys, [&](const SortKey& key) {
      return typed_field(leaves[key.leaf]) + (key.descending ? " DESC" : "") + (key.nulls_first ? " NULLS FIRST" : "");
    });
  }
  std::string order(std::span<const Ranking> keys) const {
    return list_of(keys, [&](const Ranking& each) {
      return to_string(each.key, leaves) + ' ' + to_string(each.key.type) + (each.descending ? " DESC" : "") +
             (each.nulls_first ? " NULLS FIRST" : "");
    });
  }

  std::string calls(std::span<const AggregateCall> all) const {
    return list_of(all, [&](const AggregateCall& call) {
      return fmt::format("{} of {} as {}{}{}", to_string(call, leaves),
                         list_of(call.arguments, [](const Expr& argument) { return to_string(argument.type); }),
                         to_string(call.type), call.order.empty() ? "" : " by " + order(call.order),
                         call.user ? " in " + list_of(call.user->state, typed_field) : "");
    });
  }
  std::string stored(const StoredInput& input) const {
    return fmt::format("keys={} rows={}{}{}", expressions(input.keys), columns(input.kept),
                       input.expiry ? " expiring by " + leaves[input.expiry->time].name : "",
                       input.retracts ? " from changing rows" : "");
  }
};

struct StateDescriber {
  const PhysicalPlan& plan;
  const Step& step;

  InputSpelling input(size_t port = 0) const { return {plan.leaves_of(step.sources[port])}; }
  static const char* giving(bool retracts) { return retracts ? "giving changes" : "giving final rows"; }

  std::string operator()(const Aggregate& aggregate) const {
    return fmt::format("Aggregate {} keys={} calls={}{} {}", to_string(aggregate.window),
                       input().expressions(aggregate.keys), input().calls(aggregate.calls),
                       aggregate.input_retracts ? " from changing rows" : "", giving(aggregate.retracts));
  }
  std::string operator()(const Fill& fill) const {
    return fmt::format("Fill {} keys={} rows={} {}", to_string(fill.window), fill.keys,
                       list_of(input().leaves, typed_field), giving(fill.retracts));
  }
  std::string operator()(const Upsert& upsert) const { return "Upsert " + input().stored(upsert.input); }
  std::string operator()(const TopN& top) const {
    return fmt::format("TopN {} order={} limit={} {}", input().stored(top.input), input().order(top.order), top.limit,
                       giving(top.retracts));
  }
  std::string operator()(const Over& over) const {
    const std::string frame = over.rows    ? counted(static_cast<uint64_t>(*over.rows), "row")
                              : over.range ? to_string(*over.range)
                                           : "all";
    const auto lag = [&](const Lag& each) {
      return fmt::format("{} {} back", input().expressions({&each.value, 1}), each.rows);
    };
    return fmt::format("Over {} order={} frame={} calls={} lags={}", input().stored(over.input),
                       input().order(over.order), frame, input().calls(over.calls), list_of(over.lags, lag));
  }
  std::string operator()(const Join& join) const {
    static constexpr std::array kinds{"Join", "WindowJoin", "IntervalJoin"};
    const auto side = [&](size_t port) {
      return input(port).stored(join.inputs.at(port)) + (join.preserves.at(port) ? " preserved" : "");
    };
    return fmt::format("{} left {} right {} {}", kinds.at(static_cast<size_t>(join.kind)), side(0), side(1),
                       giving(join.retracts));
  }
  std::string operator()(const StoredOver& over) const {
    const auto position = [&](const PositionCall& call) {
      return to_string(call, input().leaves) + ' ' + to_string(call.type);
    };
    return fmt::format("StoredOver {} order={} peers={} frame={} calls={} positions={} {}", input().stored(over.input),
                       input().order(over.order), over.peer_keys, to_string(over.frame, input().leaves),
                       input().calls(over.calls), list_of(over.positions, position), giving(over.retracts));
  }

  std::string operator()(const Threshold& threshold) const {
    return fmt::format("Threshold {} where {} {} {}{}", input(0).stored(threshold.inputs[0]),
                       input(0).expressions({&threshold.value, 1}), threshold.comparison,
                       input(1).expressions({&threshold.bound, 1}), threshold.filters ? " filtering" : "");
  }

  std::string operator()(const Series& /*series*/) const { return "Series"; }

  std::string operator()(const Lookup& lookup) const {
    return fmt::format("Lookup {} identity={}", input(1).stored(lookup.table), input(1).columns(lookup.identity));
  }
  std::string operator()(const AsOfJoin& join) const {
    return fmt::format("AsOfJoin left {} at {} right {} at {} ties={}{}{} {}", input(0).stored(join.inputs[0]),
                       input(0).expressions({join.times.data(), 1}), input(1).stored(join.inputs[1]),
                       input(1).expressions({&join.times[1], 1}), input(1).order(join.ties),
                       join.is_strict ? " strict" : "", join.preserves ? " preserved" : "", giving(join.retracts));
  }

  std::string operator()(const ClockFilter& filter) const {
    return fmt::format("ClockFilter {} where {} {}", input().stored(filter.input),
                       input().expressions({&filter.value, 1}), filter.comparison);
  }

  std::string operator()(const AssignSessions& sessions) const {
    return fmt::format("AssignSessions {} {} {}", to_string(sessions.window), input().stored(sessions.input),
                       giving(sessions.retracts));
  }

  std::string operator()(const Match& match) const {
    return fmt::format("Match {} order={} pattern=({}) define=[{}]", input().stored(match.input),
                       input().order(match.order), match.pattern, joined(definitions_of(match), ", "));
  }

  std::string operator()(const Numbering& numbering) const {
    return "Numbering keys=" + input().expressions(numbering.keys);
  }

  // These have no state. They are listed so that the compiler asks about each new kind of step.
  std::string operator()(const Scan& /*scan*/) const { return {}; }
  std::string operator()(const Values& /*values*/) const { return {}; }
  std::string operator()(const Filter& /*filter*/) const { return {}; }
  std::string operator()(const Project& /*project*/) const { return {}; }
  std::string operator()(const AssignWindows& /*assign*/) const { return {}; }
  std::string operator()(const Unnest& /*unnest*/) const { return {}; }
  std::string operator()(const Union& /*all*/) const { return {}; }
  std::string operator()(const Sort& /*sort*/) const { return {}; }
};

}  // namespace

std::string state_signature(const PhysicalPlan& plan, const Step& step) {
  return std::visit(StateDescriber{plan, step}, step.operation) + (step.lifetime ? " with a lifetime" : "");
}

std::string rows_signature(const Shape& shape) {
  return fmt::format("columns={} leaves={} key={}{}{}", list_of(shape.schema, typed_field),
                     list_of(shape.leaves, [](const Field& leaf) { return to_string(leaf.type); }),
                     list_of(shape.full_key(), [](size_t leaf) { return std::to_string(leaf); }),
                     shape.in_arrival_order ? " in order" : "", shape.retracts ? " changing" : "");
}

std::string stream_signature(const StreamDefinition& stream) {
  const InputSpelling spelling{stream.shape.leaves};
  return fmt::format("Stream {} dedup={}", list_of(stream.shape.schema, typed_field),
                     stream.dedup ? spelling.columns(stream.dedup->key) : "none");
}

}  // namespace weir
