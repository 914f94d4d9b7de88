#include "executor/aggregate/accumulator.h"

namespace weir {
namespace {

class Count final : public Accumulator {
 public:
  explicit Count(StateLayout& layout) : count_(layout.add_field<int64_t>()) {}

  void add(const Column* /*input*/, std::span<const Update> updates) const override {
    for (const Update& update : updates) update.group.set(count_, update.group.get(count_) + update.sign);
  }

  void merge(std::span<const Merge> merges) const override {
    for (const auto& [from, into] : merges) into.set(count_, into.get(count_) + from.get(count_));
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) result.set(first++, group.get(count_));
  }

 private:
  FieldSlot<int64_t> count_;
};

std::optional<Overload> resolve_count(ArgumentTypes types) {
  return Overload{{types.begin(), types.end()}, {TypeKind::bigint}};
}

std::optional<Overload> resolve_count_if(ArgumentTypes types) {
  const bool fits = types.size() == 1 && (types[0].is(TypeKind::boolean) || types[0].is(TypeKind::null));
  return fits ? std::optional{Overload{{{TypeKind::boolean}}, {TypeKind::bigint}}} : std::nullopt;
}

AccumulatorPtr make_count(const AggregateCall& /*call*/, bool /*retracts*/, StateLayout& layout) {
  return std::make_unique<Count>(layout);
}

}  // namespace

std::vector<AggregateFunction> count_aggregates() {
  return {{{.name = "COUNT",
            .takes = "* or values",
            .resolve = resolve_count,
            .about = "COUNT(* or value, …): how many rows there are, or have no NULL there",
            .counts = true},
           make_count,
           false,
           [](const AggregateCall& call) {
             return call.arguments.size() == 1 ? call.arguments[0] : packed_arguments(call);
           }},
          newer({{.name = "COUNT_IF",
                  .takes = "a BOOLEAN",
                  .resolve = resolve_count_if,
                  .about = "COUNT_IF(condition): how many rows it is true for",
                  .counts = true},
                 make_count,
                 false,
                 [](const AggregateCall& call) {
                   return predicate(
                       "CASE", {call.arguments[0], boolean_constant(true), Expr::constant({}, {TypeKind::boolean})});
                 }})};
}

}  // namespace weir
