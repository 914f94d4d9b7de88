#include <bit>

#include "executor/aggregate/accumulator.h"
#include "executor/expression/evaluator.h"
#include "planner/rewrite/decorrelation.h"
#include "planner/rewrite/subquery_joins.h"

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
  ValueErrors errors;
  const bool is_constant = !reads_columns(argument) && !calls(argument, parameter_function) &&
                           !calls(argument, SubqueryJoins::stand_in_function) && !calls(argument, "PROCTIME");
  const Value value = is_constant ? evaluate_constant(argument, errors) : Value{};
  return is_null(value) ? std::numeric_limits<double>::quiet_NaN() : std::get<double>(value);
}

enum class Manner : uint8_t { interpolated, approximate, discrete, decimal_median };

/// Counts each value, so it depends on no order, and can take any back.
template <class T>
class Percentile final : public Accumulator {
 public:
  Percentile(const AggregateCall& call, Manner manner, StateLayout& layout)
      : fraction_(call.arguments.size() > 1 ? fraction_of(call.arguments[1]) : 0.5),
        is_descending_(!call.order.empty() && call.order[0].descending),
        manner_(manner),
        values_(layout.add_member_set()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    std::string bytes;
    for (const auto& [group, row, sign] : updates) {
      T value = input->values<T>()[row];
      if constexpr (std::is_same_v<T, double>) value = manner_ == Manner::approximate ? coarsened(value) : value;
      if constexpr (is_text) {
        bytes = value;
      } else {
        append_bytes(bytes.erase(), value);
      }
      group.table->add_member(group.entry, values_, bytes, sign);
    }
  }

  void merge(std::span<const Merge> merges) const override { merge_members(merges, values_); }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    std::vector<Counted> values;
    for (const StateRef& group : groups) {
      if (const MemberIndex* index = group.table->index_of(group.entry, values_, is_less)) {
        result.set(first++, chosen(index->total(), [index](int64_t place) { return value_in(index->at(place)); }));
        continue;
      }
      values.clear();
      group.table->for_each_member_from(group.entry, values_, is_less, nullptr,
                                        [&](std::string_view bytes, int64_t count) {
                                          values.push_back({value_in(bytes), count});
                                          return true;
                                        });
      values.empty() ? result.set_null(first++) : result.set(first++, chosen(values));
    }
  }

 private:
  static constexpr bool is_text = std::is_same_v<T, std::string_view>;

  struct Counted {
    T value;
    int64_t count;
  };

  static T value_in(std::string_view bytes) {
    if constexpr (is_text) {
      return bytes;
    } else {
      return ByteReader(bytes).fixed<T>();
    }
  }
  static bool is_less(std::string_view a, std::string_view b) { return sorts_before<T>(value_in(a), value_in(b)); }

  T chosen(std::vector<Counted>& values) const {
    std::ranges::sort(values, sorts_before<T>, &Counted::value);
    for (size_t i = 1; i < values.size(); ++i) values[i].count += values[i - 1].count;
    return chosen(values.back().count, [&values](int64_t place) {
      return std::ranges::upper_bound(values.begin(), values.end() - 1, place, {}, &Counted::count)->value;
    });
  }

  /// `value_at` counts from the least of the `count` values.
  template <class ValueAt>
  T chosen(int64_t count, ValueAt value_at) const {
    const auto total = static_cast<double>(count);
    const auto at = [&](double index) {
      const int64_t place = std::max<int64_t>(static_cast<int64_t>(index), 0);
      return value_at(is_descending_ ? count - 1 - place : place);
    };
    if (manner_ == Manner::discrete) return at(std::ceil(fraction_ * total) - 1);
    const double place = fraction_ * (total - 1);
    const T low = at(std::floor(place));
    const T high = at(std::ceil(place));
    if constexpr (!is_text && !std::is_same_v<T, double>) {
      if (manner_ == Manner::decimal_median) return low / 2 + high / 2 + (low % 2 + high % 2) / 2;
    }
    if constexpr (std::is_same_v<T, double>) {
      if (low != high) return (std::ceil(place) - place) * low + (place - std::floor(place)) * high;
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return low + std::llround((place - std::floor(place)) * static_cast<double>(high - low));
    }
    return low;
  }

  double fraction_;
  bool is_descending_;
  Manner manner_;
  MemberSet values_;
};

/// Between two numbers lies a `DOUBLE`, and between two times or intervals lies another.
template <Manner How, bool HasFraction>
std::optional<Overload> resolve_percentile(ArgumentTypes types) {
  const SqlType number{TypeKind::double_precision};
  if (types.size() != (HasFraction ? 2 : 1) || (HasFraction && !types[1].is_numeric())) return std::nullopt;
  const bool is_number = types[0].is_numeric() || types[0].is(TypeKind::null);
  const bool is_time = types[0].is_temporal() || types[0].is(TypeKind::interval);
  if (How != Manner::discrete && !is_number && (!is_time || How == Manner::approximate)) return std::nullopt;
  const SqlType type = How == Manner::discrete  ? types[0]
                       : is_number              ? number
                       : types[0].is_temporal() ? SqlType::timestamp(6)
                                                : types[0];
  return HasFraction ? Overload{{type, number}, type} : Overload{{type}, type};
}

/// The median of decimals has one more place, so that it is exact. With no room for that place, it is a DOUBLE.
std::optional<Overload> resolve_median(ArgumentTypes types) {
  if (types.size() != 1 || !types[0].is(TypeKind::decimal) || types[0].precision == max_decimal_precision)
    return resolve_percentile<Manner::interpolated, false>(types);
  const SqlType type = SqlType::decimal(types[0].precision + 1, types[0].scale + 1);
  return Overload{{type}, type};
}

void check(Expr& call) {
  const Expr& argument = call.arguments[1];
  if (const double fraction = fraction_of(argument); std::isnan(fraction) || fraction < 0 || fraction > 1)
    throw UserError(ErrorCode::invalid, "the fraction must be a constant from 0 to 1, such as 0.95",
                    argument.function == "CAST" ? argument.arguments[0].span : argument.span);
}

template <Manner How>
AccumulatorPtr make_percentile(const AggregateCall& call, bool /*retracts*/, StateLayout& layout) {
  return with_storage(call.type.storage(),
                      [&]<class T>(T) -> AccumulatorPtr { return std::make_unique<Percentile<T>>(call, How, layout); });
}

AccumulatorPtr make_median(const AggregateCall& call, bool retracts, StateLayout& layout) {
  return call.type.is(TypeKind::decimal) ? make_percentile<Manner::decimal_median>(call, retracts, layout)
                                         : make_percentile<Manner::interpolated>(call, retracts, layout);
}

/// Its name is what `about` starts with.
template <Manner How>
AggregateFunction percentile(const std::string& about, bool takes_within_group = false) {
  std::string name = about.substr(0, about.find('('));
  return {{.name = std::move(name),
           .takes = takes_within_group ? "a fraction, and then WITHIN GROUP (ORDER BY x)" : "a number and a fraction",
           .resolve = resolve_percentile<How, true>,
           .about = about,
           .check = check,
           .takes_within_group = takes_within_group},
          make_percentile<How>};
}

}  // namespace

std::vector<AggregateFunction> percentile_aggregates() {
  using enum Manner;
  return {
      percentile<interpolated>(
          "PERCENTILE(x, fraction): exact, and interpolated between neighbours; it keeps every distinct value"),
      percentile<approximate>("APPROX_PERCENTILE(x, fraction): the same as PERCENTILE over values that are each "
                              "rounded by at most 0.4%, in little memory"),
      newer(percentile<interpolated>("PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER BY x): the same as PERCENTILE",
                                     true)),
      newer(percentile<discrete>(
          "PERCENTILE_DISC(fraction) WITHIN GROUP (ORDER BY x): the first value at or after that fraction of the rows",
          true)),
      newer({{"MEDIAN", "a number, a time or an interval", resolve_median,
              "MEDIAN(x): the same as PERCENTILE(x, 0.5), but a DECIMAL for decimals of up to 37 digits"},
             make_median})};
}

}  // namespace weir
