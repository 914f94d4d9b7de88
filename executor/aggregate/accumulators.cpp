#include "executor/aggregate/accumulators.h"

namespace weir {
namespace {

const std::vector<AggregateFunction>& all_aggregates() {
  static const std::vector<AggregateFunction> aggregates = [] {
    std::vector<AggregateFunction> all;
    for (const auto& family : {count_aggregates, extremum_aggregates, sum_aggregates}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    return all;
  }();
  return aggregates;
}

}  // namespace

std::vector<Signature> aggregate_signatures() {
  std::vector<Signature> signatures;
  for (const AggregateFunction& aggregate : all_aggregates()) signatures.push_back(aggregate.signature);
  return signatures;
}

EncodedRows encode_updates(const Column& input, std::span<const Update> updates, Encoding encoding) {
  std::vector<Row> rows(updates.size());
  std::ranges::transform(updates, rows.begin(), &Update::row);
  return {std::array{&input}, rows, encoding};
}

Accumulators::Accumulators(const Aggregate& aggregate) {
  for (const AggregateCall& call : aggregate.calls) {
    const AggregateFunction& function =
        *std::ranges::find(all_aggregates(), call.function, [](const auto& each) { return each.signature.name; });
    AccumulatorPtr accumulator = function.make(call, aggregate.input_retracts, layout_);
    if (call.distinct && !function.ignores_repeats) {
      accumulator = make_distinct(std::move(accumulator), call.arguments[0].type.storage(), layout_);
    }
    accumulators_.push_back(std::move(accumulator));
  }
}

void Accumulators::add(std::span<const ColumnPtr> inputs, std::span<const Update> updates) const {
  std::vector<Update> known;
  for (size_t i = 0; i < accumulators_.size() && !updates.empty(); ++i) {
    const Column* input = inputs[i].get();
    if (input == nullptr || !input->may_have_nulls()) {
      accumulators_[i]->add(input, updates);
      continue;
    }
    known.assign(updates.begin(), updates.end());
    std::erase_if(known, [input](const Update& update) { return input->is_null(update.row); });
    accumulators_[i]->add(input, known);
  }
}

void Accumulators::merge(std::span<const Merge> merges) const {
  for (const AccumulatorPtr& accumulator : accumulators_) accumulator->merge(merges);
}

void Accumulators::finish(std::span<const StateRef> groups, std::span<Column> results, Row first,
                          ValueErrors& errors) const {
  for (size_t i = 0; i < accumulators_.size(); ++i) accumulators_[i]->finish(groups, results[i], first, errors);
}

}  // namespace weir
