#include "executor/aggregate/accumulator.h"
#include "executor/column/ranges.h"

namespace weir {
namespace {

/// An exact total that cannot overflow on the way, so only the final value decides whether it fits.
template <class T>
struct [[gnu::packed]] ExactTotal {
  using Input = T;
  static constexpr bool can_wrap = std::is_same_v<T, Int128>;
  struct Never {};

  Int128 sum;
  int64_t count;
  /// How often `sum` wrapped around. Narrow inputs would need 2^63 rows for that.
  [[no_unique_address]] std::conditional_t<can_wrap, int64_t, Never> wraps;

  void add(T value, int32_t sign) {
    accumulate(sign > 0 ? Int128{value} : -Int128{value});
    count += sign;
  }

  void merge(const ExactTotal& other) {
    accumulate(other.sum);
    count += other.count;
    if constexpr (can_wrap) wraps += other.wraps;
  }

  void accumulate(Int128 value) {
    Int128 result = 0;
    [[maybe_unused]] const bool wrapped = __builtin_add_overflow(Int128{sum}, value, &result);
    if constexpr (can_wrap) wraps += wrapped ? (value > 0 ? 1 : -1) : 0;
    sum = result;
  }

  int64_t wrap_count() const {
    if constexpr (can_wrap) return wraps;
    return 0;
  }
};

/// A compensated sum (Neumaier's). Values that are not finite are counted apart, so that they can be retracted.
struct FloatingTotal {
  using Input = double;

  /// Values this large are summed apart and scaled down, so that no step overflows.
  static constexpr double huge = 0x1p900;
  static constexpr double huge_scale = 0x1p-100;

  double sum;
  double compensation;
  double huge_sum;
  int64_t count;
  /// NaN counts as both.
  int64_t positive_infinities;
  int64_t negative_infinities;

  void add(double value, int32_t sign) {
    count += sign;
    if (std::abs(value) < huge) {
      accumulate(sign * value);
    } else if (std::isfinite(value)) {
      huge_sum += sign * value * huge_scale;
    } else {
      positive_infinities += value < 0 ? 0 : sign;
      negative_infinities += value > 0 ? 0 : sign;
    }
    if (count == 0) *this = {};
  }

  void merge(const FloatingTotal& other) {
    accumulate(other.sum);
    compensation += other.compensation;
    huge_sum += other.huge_sum;
    count += other.count;
    positive_infinities += other.positive_infinities;
    negative_infinities += other.negative_infinities;
  }

  void accumulate(double value) {
    const double total = sum + value;
    compensation += std::abs(sum) >= std::abs(value) ? (sum - total) + value : (value - total) + sum;
    sum = total;
  }

  Checked<double> divided_by(int64_t divisor, TypeKind kind) const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (positive_infinities != 0 || negative_infinities != 0) {
      return (positive_infinities != 0 ? infinity : 0) - (negative_infinities != 0 ? infinity : 0);
    }
    const auto by = static_cast<double>(divisor);
    return check_floating((sum + compensation) / by + huge_sum / by / huge_scale, kind, true);
  }
};

template <class Total, class Out, class Result>
class Totalling final : public Accumulator {
 public:
  Totalling(StateLayout& layout, Result result) : total_(layout.add_field<Total>()), result_(result) {}

  [[gnu::flatten]] void add(const Column* input, std::span<const Update> updates) const override {
    const auto* values = input->values<typename Total::Input>();
    for (auto update = updates.begin(); update != updates.end();) {
      // The rows of a hot key follow each other, and their total then stays in registers.
      const StateRef group = update->group;
      Total total = group.get(total_);
      do {
        total.add(values[update->row], update->sign);
      } while (++update != updates.end() && update->group.entry == group.entry && update->group.table == group.table);
      group.set(total_, total);
    }
  }

  void merge(std::span<const Merge> merges) const override {
    for (const auto& [from, into] : merges) {
      Total total = into.get(total_);
      total.merge(from.get(total_));
      into.set(total_, total);
    }
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& errors) const override {
    for (const StateRef& group : groups) {
      const Row row = first++;
      const Total total = group.get(total_);
      const Checked<Out> value = total.count == 0 ? Out{} : result_(total);
      result.set(row, value.value);
      if (value.error != ValueError::none) errors.add(value.error);
      if (value.error != ValueError::none || total.count == 0) result.set_null(row);
    }
  }

 private:
  FieldSlot<Total> total_;
  Result result_;
};

template <class Total, class Out, class Result>
AccumulatorPtr totalling(StateLayout& layout, Result result) {
  return std::make_unique<Totalling<Total, Out, Result>>(layout, result);
}

template <class Total, bool Mean>
AccumulatorPtr make_interval_total(const AggregateCall& call, StateLayout& layout) {
  const int64_t most = call.type.is(TypeKind::months) ? most_months : longest_interval.count();
  return totalling<Total, int64_t>(layout, [most](const Total& total) -> Checked<int64_t> {
    const std::optional<Int128> amount = decimal_mean({total.sum, 0}, 0, Mean ? total.count : 1, 0);
    if (!amount || *amount < -most || *amount > most) return ValueError::overflow;
    return static_cast<int64_t>(*amount);
  });
}

template <class Total, bool Mean>
AccumulatorPtr make_exact(const AggregateCall& call, StateLayout& layout) {
  if (call.type.is_floating()) {
    return totalling<Total, double>(layout, [](const Total& total) -> Checked<double> {
      return static_cast<double>(total.sum) / static_cast<double>(total.count);
    });
  }
  if (call.type.is_interval()) return make_interval_total<Total, Mean>(call, layout);
  const ExactRange range(call.type);
  if (call.type.is_integer()) {
    return totalling<Total, int64_t>(layout,
                                     [range](const Total& total) { return range.check<int64_t>(Int128{total.sum}); });
  }
  return totalling<Total, Int128>(
      layout, [range, from = call.arguments[0].type.scale, to = call.type.scale](const Total& total) {
        if (Mean) return range.check<Int128>(decimal_mean({total.sum, from}, total.wrap_count(), total.count, to));
        return range.check<Int128>(total.wrap_count() == 0 ? std::optional{Int128{total.sum}} : std::nullopt);
      });
}

template <bool Mean>
AccumulatorPtr make_sum(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  const Storage input = call.arguments[0].type.storage();
  if (input == Storage::int64) return make_exact<ExactTotal<int64_t>, Mean>(call, layout);
  if (input == Storage::int128) return make_exact<ExactTotal<Int128>, Mean>(call, layout);
  return totalling<FloatingTotal, double>(layout, [kind = call.type.kind](const FloatingTotal& total) {
    return total.divided_by(Mean ? total.count : 1, kind);
  });
}

template <bool Mean>
std::optional<Overload> resolve_sum(ArgumentTypes types) {
  // The mean of months need not be whole, and that of days has no calendar.
  if (types.size() == 1 && (Mean ? types[0].is(TypeKind::interval) : types[0].is_interval()))
    return Overload{{types[0]}, Mean ? SqlType{TypeKind::interval} : types[0]};
  if (types.size() != 1 || !(types[0].is_numeric() || types[0].is(TypeKind::null))) return std::nullopt;
  const SqlType input = types[0].is(TypeKind::null) ? SqlType{TypeKind::bigint} : types[0];
  if (input.is_integer()) return Overload{{input}, {Mean ? TypeKind::double_precision : TypeKind::bigint}};
  if (input.is_floating()) return Overload{{input}, input};
  return Overload{{input}, SqlType::decimal(max_decimal_precision, Mean ? std::max(6, input.scale) : input.scale)};
}

}  // namespace

std::vector<AggregateFunction> sum_aggregates() {
  return {{{"SUM", "one number or interval", resolve_sum<false>, "SUM(x): the total"}, make_sum<false>},
          {{"AVG", "one number, or an interval that is not in months", resolve_sum<true>, "AVG(x): the mean"},
           make_sum<true>}};
}

}  // namespace weir
