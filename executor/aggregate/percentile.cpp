#include <bit>

#include "executor/aggregate/accumulator.h"
#include "executor/expression/evaluator.h"

namespace weir {
namespace {

/// Keeps 8 significant bits, which changes no value by over 0.4%, and leaves 128 for each doubling.
double coarsened(double value) {
  constexpr uint64_t dropped = (uint64_t{1} << 45U) - 1;
  const auto coarse = std::bit_cast<double>((std::bit_cast<uint64_t>(value) + dropped / 2) & ~dropped);
  return std::isnormal(value) && std::isfinite(coarse) ? coarse : value;
}

/// NaN if it is not a constant.
double fraction_of(const Expr& argument) {
  bool is_constant = true;
  for_each_column(argument, [&](size_t /*leaf*/) { is_constant = false; });
  ValueErrors errors;
  const Value value = is_constant ? evaluate_constant(argument, errors) : Value{};
  return is_null(value) ? std::numeric_limits<double>::quiet_NaN() : std::get<double>(value);
}

/// Counts each value, so it depends on no order, and can take any back.
class Percentile final : public Accumulator {
 public:
  Percentile(double fraction, bool is_exact, StateLayout& layout)
      : fraction_(fraction), is_exact_(is_exact), values_(layout.add_member_set()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    for (const auto& [group, row, sign] : updates) {
      const double value = input->values<double>()[row];
      const auto bytes = std::bit_cast<std::array<char, sizeof value>>(is_exact_ ? value : coarsened(value));
      group.table->add_member(group.entry, values_, {bytes.data(), bytes.size()}, sign);
    }
  }

  void merge(std::span<const Merge> merges) const override { merge_members(merges, values_); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    std::vector<Counted> values;
    for (const StateRef& group : groups) {
      values.clear();
      group.table->for_each_member(group.entry, values_, [&](std::string_view bytes, int64_t count) {
        values.push_back({load<double>(bytes.data()), count});
      });
      values.empty() ? result.set_null(first++) : result.set(first++, interpolated(values));
    }
  }

 private:
  struct Counted {
    double value;
    int64_t count;
  };

  double interpolated(std::vector<Counted>& values) const {
    std::ranges::sort(values, sorts_before<double>, &Counted::value);
    for (size_t i = 1; i < values.size(); ++i) values[i].count += values[i - 1].count;
    const double place = fraction_ * static_cast<double>(values.back().count - 1);
    const auto at = [&](double index) {
      return std::ranges::upper_bound(values, static_cast<int64_t>(index), {}, &Counted::count)->value;
    };
    const double low = at(std::floor(place));
    const double high = at(std::ceil(place));
    return low == high ? low : (std::ceil(place) - place) * low + (place - std::floor(place)) * high;
  }

  double fraction_;
  bool is_exact_;
  MemberSet values_;
};

std::optional<Overload> resolve_percentile(ArgumentTypes types) {
  const SqlType number{TypeKind::double_precision};
  const bool fits =
      types.size() == 2 && (types[0].is_numeric() || types[0].is(TypeKind::null)) && types[1].is_numeric();
  return fits ? std::optional{Overload{{number, number}, number}} : std::nullopt;
}

void check(Expr& call) {
  const Expr& argument = call.arguments[1];
  if (const double fraction = fraction_of(argument); std::isnan(fraction) || fraction < 0 || fraction > 1)
    throw UserError(ErrorCode::invalid, "the fraction must be a constant from 0 to 1, such as 0.95",
                    argument.function == "CAST" ? argument.arguments[0].span : argument.span);
}

template <bool IsExact>
AccumulatorPtr make_percentile(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  return std::make_unique<Percentile>(fraction_of(call.arguments[1]), IsExact, layout);
}

}  // namespace

std::vector<AggregateFunction> percentile_aggregates() {
  const std::string takes = "a number and a fraction";
  return {
      {{"PERCENTILE", takes, resolve_percentile,
        "PERCENTILE(x, fraction): exact, and interpolated between neighbours; it keeps every distinct value", check},
       make_percentile<true>},
      {{"APPROX_PERCENTILE", takes, resolve_percentile,
        "APPROX_PERCENTILE(x, fraction): the same over values that are each rounded by at most 0.4%, in little memory",
        check},
       make_percentile<false>}};
}

}  // namespace weir
