#include <cmath>

#include "executor/aggregate/accumulator.h"
#include "executor/aggregate/wide.h"

namespace weir {
namespace {

/// The sums of pairs `(y, x)`.
struct PairSums {
  Wide y;
  Wide x;
  Wide yy;
  Wide xx;
  Wide xy;
  int64_t count;
  /// Pairs that are not finite, or whose squares would not be, are counted apart so that they can be retracted.
  int64_t not_finite;

  PairSums operator+(const PairSums& other) const {
    if (count + other.count == 0) return {};
    return {y + other.y,
            x + other.x,
            yy + other.yy,
            xx + other.xx,
            xy + other.xy,
            count + other.count,
            not_finite + other.not_finite};
  }

  double n() const { return static_cast<double>(count); }
  double spread_x() const { return count == 1 ? 0 : scaled_spread(n(), xx, x, x); }
  double spread_y() const { return count == 1 ? 0 : scaled_spread(n(), yy, y, y); }
  double spread_xy() const { return count == 1 ? 0 : scaled_spread(n(), xy, x, y); }
};

/// It is given at least one pair. Nothing is NULL.
using PairStatistic = std::optional<double> (*)(const PairSums&);

std::optional<double> population_covariance(const PairSums& sums) { return sums.spread_xy() / (sums.n() * sums.n()); }

std::optional<double> sample_covariance(const PairSums& sums) {
  return sums.count > 1 ? std::optional{sums.spread_xy() / (sums.n() * (sums.n() - 1))} : std::nullopt;
}

std::optional<double> correlation(const PairSums& sums) {
  if (sums.spread_x() <= 0 || sums.spread_y() <= 0) return std::nullopt;
  const double product = sums.spread_x() * sums.spread_y();
  return std::clamp(
      sums.spread_xy() /
          (std::isnormal(product) ? std::sqrt(product) : std::sqrt(sums.spread_x()) * std::sqrt(sums.spread_y())),
      -1.0, 1.0);
}

std::optional<double> slope(const PairSums& sums) {
  return sums.spread_x() > 0 ? std::optional{sums.spread_xy() / sums.spread_x()} : std::nullopt;
}

std::optional<double> intercept(const PairSums& sums) {
  const std::optional<double> rise = slope(sums);
  return rise ? std::optional{(sums.y + sums.x * Wide{-*rise}).high / sums.n()} : std::nullopt;
}

class OfPairs final : public Accumulator {
 public:
  OfPairs(PairStatistic statistic, StateLayout& layout) : statistic_(statistic), sums_(layout.add_field<PairSums>()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    for (const auto& [group, row, sign] : updates) {
      std::string_view pair = input->values<std::string_view>()[row];
      const double y = take_value<double>(pair).value();
      const double x = take_value<double>(pair).value();
      const bool is_finite = std::abs(x) < 1e140 && std::abs(y) < 1e140;
      group.set(sums_, group.get(sums_) + (is_finite ? PairSums{{sign * y},
                                                                {sign * x},
                                                                Wide::product(sign * y, y),
                                                                Wide::product(sign * x, x),
                                                                Wide::product(sign * x, y),
                                                                sign,
                                                                0}
                                                     : PairSums{{}, {}, {}, {}, {}, sign, sign}));
    }
  }

  void merge(std::span<const Merge> merges) const override {
    for (const auto& [from, into] : merges) into.set(sums_, into.get(sums_) + from.get(sums_));
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& /*errors*/) const override {
    for (const StateRef& group : groups) {
      const PairSums sums = group.get(sums_);
      const std::optional<double> value = sums.count == 0        ? std::nullopt
                                          : sums.not_finite != 0 ? std::nan("")
                                                                 : statistic_(sums);
      value ? result.set(first++, *value) : result.set_null(first++);
    }
  }

 private:
  PairStatistic statistic_;
  FieldSlot<PairSums> sums_;
};

template <PairStatistic Statistic>
AggregateFunction of_pairs(const std::string& name, const std::string& about) {
  const auto resolve = [](ArgumentTypes types) {
    const SqlType number{TypeKind::double_precision};
    const bool fits = types.size() == 2 && std::ranges::all_of(types, [](const SqlType& type) {
                        return type.is_numeric() || type.is(TypeKind::null);
                      });
    return fits ? std::optional{Overload{{number, number}, number}} : std::nullopt;
  };
  return newer({{name, "two numbers", resolve, name + "(y, x): " + about},
                [](const AggregateCall&, bool, StateLayout& layout) -> AccumulatorPtr {
                  return std::make_unique<OfPairs>(Statistic, layout);
                },
                false,
                packed_arguments});
}

}  // namespace

std::vector<AggregateFunction> correlation_aggregates() {
  return {of_pairs<correlation>("CORR", "the correlation, or NULL if either never varies"),
          of_pairs<population_covariance>("COVAR_POP", "the covariance of a population"),
          of_pairs<sample_covariance>("COVAR_SAMP", "the covariance of a sample"),
          of_pairs<slope>("REGR_SLOPE", "the slope of the line that fits best"),
          of_pairs<intercept>("REGR_INTERCEPT", "where the line that fits best meets x = 0")};
}

}  // namespace weir
