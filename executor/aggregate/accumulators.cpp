#include "executor/aggregate/accumulators.h"

#include "executor/expression/packing.h"

namespace weir {
namespace {

const std::vector<AggregateFunction>& all_aggregates() {
  static const std::vector<AggregateFunction> aggregates = [] {
    std::vector<AggregateFunction> all;
    for (const auto& family :
         {correlation_aggregates, count_aggregates, distinct_sketch_aggregates, extremum_aggregates, mode_aggregates,
          ordered_aggregates, percentile_aggregates, sum_aggregates, variance_aggregates}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    return all;
  }();
  return aggregates;
}

AggregateFunction function_of(const AggregateCall& call) {
  return call.user ? user_aggregate() : *std::ranges::find(all_aggregates(), call.function, [](const auto& each) {
    return each.signature.name;
  });
}

}  // namespace

std::optional<Expr> input_of(const AggregateCall& call) {
  if (call.arguments.empty() && !call.filter) return std::nullopt;
  const auto own_input = function_of(call).input;
  Expr value = call.arguments.empty() ? Expr::constant(int64_t{1}, {TypeKind::boolean})
               : own_input != nullptr ? own_input(call)
                                      : call.arguments[0];
  return call.filter ? Expr::call("CASE", {*call.filter, value, Expr::constant({}, value.type)}, value.type)
                     : std::move(value);
}

Expr packed_arguments(const AggregateCall& call) { return unless_null(call.arguments, packed(call.arguments)); }

Expr record_in_order(const AggregateCall& call) {
  return unless_null({call.arguments.data(), 1}, ranked_record(call.order, {call.arguments[0]}));
}

void merge_members(std::span<const Merge> merges, MemberSet set) {
  std::string value;
  for (const Merge& merge : merges) {
    merge.from.table->for_each_member(merge.from.entry, set, [&](std::string_view bytes, int64_t count) {
      // Both sets may lie in one table, where adding moves `bytes`.
      merge.into.table->add_member(merge.into.entry, set, value = bytes, count);
    });
  }
}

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

Accumulators::Accumulators(std::span<const AggregateCall> calls, bool retracts) {
  for (const AggregateCall& call : calls) {
    const AggregateFunction function = function_of(call);
    AccumulatorPtr accumulator = function.make(call, retracts, layout_);
    if (call.distinct && !function.ignores_repeats) {
      accumulator = make_distinct(std::move(accumulator), input_of(call).value().type.storage(), layout_);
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
    known.resize(updates.size());
    size_t count = 0;
    for (const Update& update : updates) {
      known[count] = update;
      count += static_cast<size_t>(!input->is_null(update.row));
    }
    accumulators_[i]->add(input, std::span(known).first(count));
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
