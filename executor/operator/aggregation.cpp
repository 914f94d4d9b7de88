#include "executor/operator/aggregation.h"

#include "executor/window/window_time.h"

namespace weir {

Aggregation::Aggregation(const Aggregate& aggregate, const StepPlace& place)
    : plan(aggregate),
      late(place.late()),
      batch_rows(place.batch_rows),
      may_hold_back(place.plan.publish_every != Duration{}),
      accumulators(aggregate.calls, aggregate.input_retracts),
      keeps_values(Accumulators(aggregate.calls, false).layout().member_sets > 0),
      spills_panes(aggregate.window.kind != WindowKind::session && aggregate.window.kind != WindowKind::count &&
                   !aggregate.keys.empty() && !aggregate.retracts && !aggregate.input_retracts && !keeps_values &&
                   !place.step.lifetime &&
                   // A mistake in a user's MERGE must not make the result depend on memory.
                   std::ranges::none_of(aggregate.calls,
                                        [](const AggregateCall& call) { return static_cast<bool>(call.user); })) {
  for (const Expr& key : plan.keys) key_storages.push_back(key.type.storage());
  for (const AggregateCall& call : plan.calls) value_storages.push_back(call.type.storage());
}

StateLayout Aggregation::group_layout(size_t suffix_bytes) const {
  StateLayout layout = accumulators.layout();
  layout.key_bytes = usual_encoded_size(key_storages) + suffix_bytes;
  return layout;
}

KeyedStep make_keyed_step(const Aggregate& aggregate, const StepPlace& place) {
  const WindowKind kind = aggregate.window.kind;
  const auto make = kind == WindowKind::session
                        ? (aggregate.assigned ? make_labelled_session_aggregate : make_session_aggregate)
                    : kind == WindowKind::count ? make_count_aggregate
                                                : make_pane_aggregate;
  const auto shared = std::make_shared<const Aggregation>(aggregate, place);
  KeyedStep step{{},
                 [make, shared](StateShard& state) { return make(*shared, state); },
                 [&aggregate](std::span<const Frontier> inputs) { return window_frontier(aggregate, inputs[0]); },
                 [&aggregate](std::span<const Frontier> inputs) { return output_frontier(aggregate, inputs[0]); },
                 aggregate.basis};
  step.spills_by_itself = shared->spills_panes;
  std::vector<std::optional<Expr>> inputs(aggregate.calls.size());
  std::ranges::transform(aggregate.calls, inputs.begin(), input_of);
  step.exchanges.emplace_back(aggregate.keys, inputs, aggregate.time, aggregate.basis == TimeBasis::event);
  return step;
}

}  // namespace weir
