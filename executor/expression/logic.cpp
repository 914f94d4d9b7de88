#include "executor/expression/kernel.h"

namespace weir {
namespace {

template <size_t Most>
std::optional<Overload> resolve_booleans(ArgumentTypes types) {
  if (types.empty() || types.size() > Most || !all_are(types, TypeKind::boolean)) return std::nullopt;
  return uniform(types, {TypeKind::boolean}, {TypeKind::boolean});
}

std::optional<Overload> resolve_any(ArgumentTypes types) {
  if (types.size() != 1) return std::nullopt;
  return Overload{{types[0]}, {TypeKind::boolean}};
}

/// `AND` is decided by a false operand and `OR` by a true one. Later operands see only the rows still undecided.
template <bool Decider>
EvaluatorPtr make_connective(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    auto* results = invocation.result.values<int64_t>();
    std::vector<Row> pending(invocation.rows.begin(), invocation.rows.end());
    std::vector<bool> unknown(invocation.batch.size);
    for (const Row row : pending) results[row] = truth(Decider);
    for (size_t i = 0; i < invocation.arguments.size() && !pending.empty(); ++i) {
      const ColumnPtr operand = invocation.argument(i, pending);
      const auto* values = operand->values<int64_t>();
      size_t left = 0;
      for (const Row row : pending) {
        if (operand->is_null(row)) unknown[row] = true;
        pending[left] = row;
        left += static_cast<size_t>(operand->is_null(row)) | static_cast<size_t>((values[row] != 0) != Decider);
      }
      pending.resize(left);
    }
    for (const Row row : pending) {
      results[row] = truth(!Decider);
      if (unknown[row]) invocation.result.set_null(row);
    }
  });
}

EvaluatorPtr make_not(const Expr& call, Arguments arguments) {
  return map_rows<int64_t, int64_t>(call, std::move(arguments), [](int64_t value) { return truth(value == 0); });
}

bool is_null(const Column& column, Row row) { return column.is_null(row); }
bool is_true(const Column& column, Row row) { return column.is_true(row); }
bool is_false(const Column& column, Row row) { return !column.is_null(row) && !column.is_true(row); }

template <bool (*Test)(const Column&, Row)>
EvaluatorPtr make_test(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [](const Invocation& invocation) {
    const ColumnPtr operand = invocation.argument(0);
    for (const Row row : invocation.rows) invocation.result.set(row, truth(Test(*operand, row)));
  });
}

}  // namespace

std::vector<Function> logic_functions() {
  return {
      {{"AND", "BOOLEAN values", resolve_booleans<SIZE_MAX>}, make_connective<false>},
      {{"OR", "BOOLEAN values", resolve_booleans<SIZE_MAX>}, make_connective<true>},
      {{"NOT", "a BOOLEAN", resolve_booleans<1>}, make_not},
      {{"IS NULL", "one value", resolve_any}, make_test<is_null>},
      {{"IS TRUE", "a BOOLEAN", resolve_booleans<1>}, make_test<is_true>},
      {{"IS FALSE", "a BOOLEAN", resolve_booleans<1>}, make_test<is_false>},
  };
}

}  // namespace weir
