#include "executor/aggregate/accumulator.h"
#include "executor/aggregate/wide.h"

namespace weir {
namespace {

struct Moments {
  Wide sum;
  Wide squares;
  int64_t count;
  /// Values that are not finite, or whose squares would not be, are counted apart so that they can be retracted.
  int32_t not_finite;
  int32_t too_large;
};

class Variance final : public Accumulator {
 public:
  Variance(bool is_sample, bool takes_root, StateLayout& layout)
      : is_sample_(is_sample), takes_root_(takes_root), moments_(layout.add_field<Moments>()) {}

  void add(const Column* input, std::span<const Update> updates) const override {
    for (const auto& [group, row, sign] : updates) {
      const double x = input->values<double>()[row];
      const bool is_finite = std::isfinite(x);
      add_to(group, std::abs(x) < 1e140 ? Moments{{sign * x}, Wide::product(sign * x, x), sign, 0, 0}
                                        : Moments{{}, {}, sign, is_finite ? 0 : sign, is_finite ? sign : 0});
    }
  }

  void merge(std::span<const Merge> merges) const override {
    for (const auto& [from, into] : merges) add_to(into, from.get(moments_));
  }

  void finish(std::span<const StateRef> groups, Column& result, Row first, ValueErrors& errors) const override {
    for (const StateRef& group : groups) {
      const auto [sum, squares, count, not_finite, too_large] = group.get(moments_);
      const Row row = first++;
      const auto n = static_cast<double>(count);
      const bool overflows = too_large != 0 && not_finite == 0 && count > 1;
      if (overflows) errors.add(ValueError::overflow);
      if (overflows || count <= (is_sample_ ? 1 : 0)) {
        result.set_null(row);
        continue;
      }
      const double spread = scaled_spread(n, squares, sum, sum);
      const double variance = not_finite != 0             ? std::numeric_limits<double>::quiet_NaN()
                              : count == 1 || spread <= 0 ? 0
                                                          : spread / (n * (is_sample_ ? n - 1 : n));
      result.set(row, takes_root_ ? std::sqrt(variance) : variance);
    }
  }

 private:
  void add_to(StateRef group, const Moments& more) const {
    const auto [sum, squares, count, not_finite, too_large] = group.get(moments_);
    group.set(moments_, count + more.count == 0 ? Moments{}
                                                : Moments{sum + more.sum, squares + more.squares, count + more.count,
                                                          not_finite + more.not_finite, too_large + more.too_large});
  }

  bool is_sample_;
  bool takes_root_;
  FieldSlot<Moments> moments_;
};

std::optional<Overload> resolve_variance(ArgumentTypes types) {
  if (types.size() != 1 || !(types[0].is_numeric() || types[0].is(TypeKind::null))) return std::nullopt;
  return Overload{{{TypeKind::double_precision}}, {TypeKind::double_precision}};
}

AggregateFunction variance(const std::string& name, const std::string& about) {
  return {{name, "one number", resolve_variance, name + "(x): " + about},
          [](const AggregateCall& call, bool, StateLayout& layout) -> AccumulatorPtr {
            return std::make_unique<Variance>(!call.function.ends_with("_POP"), call.function.starts_with("STDDEV"),
                                              layout);
          }};
}

}  // namespace

std::vector<AggregateFunction> variance_aggregates() {
  return {variance("VAR_POP", "the variance of a population"),
          variance("VAR_SAMP", "the variance of a sample"),
          variance("VARIANCE", "the same as VAR_SAMP"),
          variance("STDDEV_POP", "the standard deviation of a population"),
          variance("STDDEV_SAMP", "the standard deviation of a sample"),
          variance("STDDEV", "the same as STDDEV_SAMP")};
}

}  // namespace weir
