#include "executor/expression/kernel.h"
#include "planner/bind/type_rules.h"

/// Each branch is evaluated only for the rows that take it, so a guarded division by zero is no error.
namespace weir {
namespace {

/// Moves the rows that pass `test` out of `pending`, and returns them.
template <class Test>
std::vector<Row> take_rows(std::vector<Row>& pending, Test test) {
  std::vector<Row> taken(pending.size());
  size_t passed = 0;
  size_t left = 0;
  // With no branch, which would be taken at random.
  for (const Row row : pending) {
    const auto passes = static_cast<size_t>(test(row));
    taken[passed] = pending[left] = row;
    passed += passes;
    left += 1 - passes;
  }
  taken.resize(passed);
  pending.resize(left);
  return taken;
}

bool equal_at(const Column& a, const Column& b, Row row) {
  return !a.is_null(row) && !b.is_null(row) &&
         a.visit([&]<class T>(const T* values) { return values[row] == b.values<T>()[row]; });
}

/// The arguments are the operand if there is one, pairs of test and result, and the last resort.
template <bool HasOperand>
std::optional<Overload> resolve_case(ArgumentTypes types) {
  constexpr size_t first = HasOperand ? 1 : 0;
  if (types.size() < first + 3 || (types.size() - first) % 2 == 0) return std::nullopt;
  const auto is_test = [&](size_t i) { return i < first || (i + 1 < types.size() && (i - first) % 2 == 0); };
  std::vector<SqlType> tests;
  std::vector<SqlType> results;
  for (size_t i = 0; i < types.size(); ++i) (is_test(i) ? tests : results).push_back(types[i]);
  if (!HasOperand) tests.emplace_back(TypeKind::boolean);
  const auto test = common_type(tests);
  const auto result = common_type(results);
  if (!test || !result) return std::nullopt;
  Overload overload{{}, *result};
  for (size_t i = 0; i < types.size(); ++i) overload.parameters.push_back(is_test(i) ? *test : *result);
  return overload;
}

template <bool HasOperand>
EvaluatorPtr make_case(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const ColumnPtr operand = HasOperand ? invocation.argument(0) : nullptr;
    const size_t last = invocation.arguments.size() - 1;
    std::vector<Row> pending(invocation.rows.begin(), invocation.rows.end());
    for (size_t i = HasOperand ? 1 : 0; i < last && !pending.empty(); i += 2) {
      const ColumnPtr test = invocation.argument(i, pending);
      const std::vector<Row> taken =
          take_rows(pending, [&](Row row) { return HasOperand ? equal_at(*operand, *test, row) : test->is_true(row); });
      if (!taken.empty()) invocation.result.copy_from(*invocation.argument(i + 1, taken), taken);
    }
    if (!pending.empty()) invocation.result.copy_from(*invocation.argument(last, pending), pending);
  });
}

template <size_t Least, size_t Most>
std::optional<Overload> resolve_alike(ArgumentTypes types) {
  const auto common = common_type(types);
  if (!common || types.size() < Least || types.size() > Most) return std::nullopt;
  return uniform(types, *common, *common);
}

EvaluatorPtr make_coalesce(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    std::vector<Row> pending(invocation.rows.begin(), invocation.rows.end());
    for (size_t i = 0; i < invocation.arguments.size() && !pending.empty(); ++i) {
      const ColumnPtr value = invocation.argument(i, pending);
      invocation.result.copy_from(*value, take_rows(pending, [&](Row row) { return !value->is_null(row); }));
    }
    invocation.result.fill(pending, {});
  });
}

EvaluatorPtr make_null_if(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const ColumnPtr value = invocation.argument(0);
    const ColumnPtr other = invocation.argument(1);
    invocation.result.copy_from(*value, invocation.rows);
    for (const Row row : invocation.rows) {
      if (equal_at(*value, *other, row)) invocation.result.set_null(row);
    }
  });
}

template <bool Greatest>
EvaluatorPtr make_extreme(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    invocation.result.copy_from(*invocation.argument(0), invocation.rows);
    for (size_t i = 1; i < invocation.arguments.size(); ++i) {
      const ColumnPtr other = invocation.argument(i);
      other->visit([&]<class T>(const T* values) {
        const T* best = invocation.result.values<T>();
        for (const Row row : invocation.rows) {
          if (other->is_null(row)) invocation.result.set_null(row);
          if (Greatest ? sorts_before(best[row], values[row]) : sorts_before(values[row], best[row]))
            invocation.result.set(row, values[row]);
        }
      });
    }
  });
}

std::optional<Overload> resolve_chosen(ArgumentTypes types) {
  if (types.size() < 2 || !(types[0].is_integer() || types[0].is(TypeKind::null))) return std::nullopt;
  std::optional<Overload> overload = resolve_alike<1, SIZE_MAX>(types.subspan(1));
  if (overload) overload->parameters.insert(overload->parameters.begin(), {TypeKind::bigint});
  return overload;
}

EvaluatorPtr make_chosen(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const ColumnPtr place = invocation.argument(0);
    std::vector<Row> pending(invocation.rows.begin(), invocation.rows.end());
    for (size_t i = 1; i < invocation.arguments.size(); ++i) {
      const std::vector<Row> taken = take_rows(pending, [&](Row row) {
        return !place->is_null(row) && place->values<int64_t>()[row] == static_cast<int64_t>(i);
      });
      if (!taken.empty()) invocation.result.copy_from(*invocation.argument(i, taken), taken);
    }
    invocation.result.fill(pending, {});
  });
}

/// The value of a scalar subquery, given how many rows it has and the value of one of them.
EvaluatorPtr make_only_row(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const ColumnPtr count = invocation.argument(0);
    invocation.result.copy_from(*invocation.argument(1), invocation.rows);
    for (const Row row : invocation.rows) {
      if (count->is_null(row) || count->values<int64_t>()[row] <= 1) continue;
      invocation.result.set_null(row);
      invocation.errors.add(ValueError::several_rows);
    }
  });
}

std::optional<Overload> resolve_if(ArgumentTypes types) {
  return types.size() == 3 ? resolve_case<false>(types) : std::nullopt;
}

}  // namespace

std::vector<Function> conditional_functions() {
  return {
      {{"CASE", "BOOLEAN conditions, and results of one kind", resolve_case<false>}, make_case<false>},
      {{"CASE OF", "WHEN values of the operand's kind, and results of one kind", resolve_case<true>}, make_case<true>},
      {{"ONLY ROW", "nothing", resolve_never}, make_only_row},
      {{"COALESCE", "values of one kind", resolve_alike<1, SIZE_MAX>, "COALESCE(value, …): the first that is not NULL"},
       make_coalesce},
      {{"IFNULL", "two values of one kind", resolve_alike<2, 2>, "IFNULL(a, b): a, or b if that is NULL"},
       make_coalesce},
      {{"IF", "a BOOLEAN, and two values of one kind", resolve_if, "IF(condition, a, b): a if it is true, and else b"},
       make_case<false>},
      {{"ELT", "a whole number, and values of one kind", resolve_chosen,
        "ELT(n, value, …): that one of the values, counted from 1, or NULL"},
       make_chosen},
      {{"GREATEST", "values of one kind", resolve_alike<1, SIZE_MAX>,
        "GREATEST(value, …): the greatest, or NULL if any is"},
       make_extreme<true>},
      {{"LEAST", "values of one kind", resolve_alike<1, SIZE_MAX>, "LEAST(value, …): the least, or NULL if any is"},
       make_extreme<false>},
      {{"NULLIF", "two values of one kind", resolve_alike<2, 2>, "NULLIF(a, b): NULL if they are equal, and else a"},
       make_null_if},
  };
}

}  // namespace weir
