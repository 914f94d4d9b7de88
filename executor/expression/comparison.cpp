#include "executor/expression/kernel.h"
#include "planner/bind/type_rules.h"

namespace weir {
namespace {

template <size_t Least, size_t Most>
std::optional<Overload> resolve_comparison(ArgumentTypes types) {
  const auto common = comparison_type(types);
  if (!common || types.size() < Least || types.size() > Most) return std::nullopt;
  return Overload{std::vector(types.size(), *common), {TypeKind::boolean}, true};
}

template <class Compare>
EvaluatorPtr make_comparison(const Expr& call, Arguments arguments) {
  return with_storage(call.arguments[0].type.storage(), [&]<class T>(T) {
    return map_rows<int64_t, T, T>(call, std::move(arguments), [](T a, T b) { return truth(Compare{}(a, b)); });
  });
}

/// Runs `body` with the type that all arguments are stored as.
template <class Body>
EvaluatorPtr make_typed(const Expr& call, Arguments arguments, Body body) {
  return with_storage(call.arguments[0].type.storage(), [&]<class T>(T) {
    return make_kernel(call, std::move(arguments), [body](const Invocation& invocation) { body(T{}, invocation); });
  });
}

template <class T>
bool in_one_group(T a, T b) {
  if constexpr (std::is_same_v<T, double>) return a == b || (std::isnan(a) && std::isnan(b));
  return a == b;
}

template <bool IsNegated>
EvaluatorPtr make_is_distinct(const Expr& call, Arguments arguments) {
  return make_typed(call, std::move(arguments), []<class T>(T, const Invocation& invocation) {
    const ColumnPtr a = invocation.argument(0);
    const ColumnPtr b = invocation.argument(1);
    for (const Row row : invocation.rows) {
      const bool any_null = a->is_null(row) || b->is_null(row);
      invocation.result.set(row,
                            truth(IsNegated == (any_null ? a->is_null(row) == b->is_null(row)
                                                         : in_one_group(a->values<T>()[row], b->values<T>()[row]))));
    }
  });
}

template <bool IsSymmetric>
EvaluatorPtr make_between(const Expr& call, Arguments arguments) {
  return make_typed(call, std::move(arguments), []<class T>(T, const Invocation& invocation) {
    const ColumnPtr value = invocation.argument(0);
    const ColumnPtr low = invocation.argument(1);
    const ColumnPtr high = invocation.argument(2);
    for (const Row row : invocation.rows) {
      const T x = value->values<T>()[row];
      if (IsSymmetric) {
        const auto [least, most] = std::minmax(low->values<T>()[row], high->values<T>()[row]);
        invocation.result.set(row, truth(x >= least && x <= most));
        if (value->is_null(row) || low->is_null(row) || high->is_null(row)) invocation.result.set_null(row);
        continue;
      }
      const bool inside =
          (low->is_null(row) || x >= low->values<T>()[row]) && (high->is_null(row) || x <= high->values<T>()[row]);
      invocation.result.set(row, truth(inside));
      if (value->is_null(row) || (inside && (low->is_null(row) || high->is_null(row)))) invocation.result.set_null(row);
    }
  });
}

/// The items of an `IN` list: the constants sorted, for a binary search, and the places of the others.
template <class T>
struct InList {
  using Owned = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;

  explicit InList(const Expr& call) {
    for (size_t i = 1; i < call.arguments.size(); ++i) {
      const Owned* constant = call.arguments[i].is_constant() ? std::get_if<Owned>(&call.arguments[i].value) : nullptr;
      if (constant == nullptr) {
        others.push_back(i);
      } else if (std::equal_to<>{}(*constant, *constant)) {  // NaN equals nothing, and would spoil the order.
        constants.push_back(*constant);
      }
    }
    std::ranges::sort(constants);
  }

  void operator()(const Invocation& invocation) const {
    const ColumnPtr value = invocation.argument(0);
    const T* values = value->values<T>();
    auto* found = invocation.result.values<int64_t>();
    for (const Row row : invocation.rows) {
      const auto at = std::lower_bound(constants.begin(), constants.end(), values[row]);
      found[row] = truth(at != constants.end() && *at == values[row]);
    }
    std::vector<bool> unknown(invocation.batch.size);
    for (const size_t index : others) {
      const ColumnPtr item = invocation.argument(index);
      for (const Row row : invocation.rows) {
        if (item->is_null(row)) unknown[row] = true;
        found[row] |= truth(!item->is_null(row) && item->values<T>()[row] == values[row]);
      }
    }
    for (const Row row : invocation.rows) {
      if (value->is_null(row) || (found[row] == 0 && unknown[row])) invocation.result.set_null(row);
    }
  }

  std::vector<Owned> constants;
  std::vector<size_t> others;
};

EvaluatorPtr make_in(const Expr& call, Arguments arguments) {
  return with_storage(call.arguments[0].type.storage(),
                      [&]<class T>(T) { return make_kernel(call, std::move(arguments), InList<T>(call)); });
}

}  // namespace

std::vector<Function> comparison_functions() {
  const std::string takes = "values of one kind; use CAST to convert one";
  return {
      {{"=", takes, resolve_comparison<2, 2>}, make_comparison<std::equal_to<>>},
      {{"<>", takes, resolve_comparison<2, 2>}, make_comparison<std::not_equal_to<>>},
      {{"<", takes, resolve_comparison<2, 2>}, make_comparison<std::less<>>},
      {{"<=", takes, resolve_comparison<2, 2>}, make_comparison<std::less_equal<>>},
      {{">", takes, resolve_comparison<2, 2>}, make_comparison<std::greater<>>},
      {{">=", takes, resolve_comparison<2, 2>}, make_comparison<std::greater_equal<>>},
      {{"IS DISTINCT FROM", takes, resolve_comparison<2, 2>}, make_is_distinct<false>},
      {{"IS NOT DISTINCT FROM", takes, resolve_comparison<2, 2>}, make_is_distinct<true>},
      {{"BETWEEN", takes, resolve_comparison<3, 3>}, make_between<false>},
      {{"BETWEEN SYMMETRIC", takes, resolve_comparison<3, 3>}, make_between<true>},
      {{"IN", takes, resolve_comparison<2, SIZE_MAX>}, make_in},
  };
}

}  // namespace weir
