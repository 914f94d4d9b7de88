#pragma once

#include <utility>

#include "executor/expression/functions.h"

namespace weir {

/// One evaluation of a call: its arguments, still to be evaluated, and the column for its result.
struct Invocation {
  const Arguments& arguments;
  const Batch& batch;
  Rows rows;
  ValueErrors& errors;
  Column& result;

  ColumnPtr argument(size_t index) const { return argument(index, rows); }
  ColumnPtr argument(size_t index, Rows subset) const { return arguments[index]->evaluate(batch, subset, errors); }
  std::vector<ColumnPtr> all_arguments() const {
    std::vector<ColumnPtr> columns(arguments.size());
    for (size_t i = 0; i < columns.size(); ++i) columns[i] = argument(i);
    return columns;
  }
};

/// An evaluator that hands each batch to `body`.
template <class Body>
EvaluatorPtr make_kernel(const Expr& call, Arguments arguments, Body body) {
  class Kernel final : public Evaluator {
   public:
    Kernel(Storage storage, Arguments inputs, Body run)
        : storage_(storage), arguments_(std::move(inputs)), body_(std::move(run)) {}

    ColumnPtr evaluate(const Batch& batch, Rows rows, ValueErrors& errors) const override {
      Column result(storage_, batch.size);
      body_(Invocation{arguments_, batch, rows, errors, result});
      return share(std::move(result));
    }

   private:
    Storage storage_;
    Arguments arguments_;
    Body body_;
  };
  return std::make_unique<Kernel>(call.type.storage(), std::move(arguments), std::move(body));
}

/// Returns an evaluator that calls `function` for each row, and gives NULL where any argument is NULL. `function`
/// returns an `Out` or a `Checked<Out>`. Each batch gets its own copy of `function`, so it may keep a buffer.
template <class Out, class... In, class RowFunction>
EvaluatorPtr map_rows(const Expr& call, Arguments arguments, RowFunction function, bool count_errors = true) {
  const auto run = [function, count_errors]<size_t... I>(const Invocation& invocation, std::index_sequence<I...>) {
    const std::array<ColumnPtr, sizeof...(In)> columns{invocation.argument(I)...};
    const std::tuple<const In*...> inputs{columns[I]->template values<In>()...};
    const bool any_nulls = (columns[I]->may_have_nulls() || ...);
    Column& result = invocation.result;
    Out* outputs = result.values<Out>();
    // A function may keep a buffer between rows, so each run has its own.
    RowFunction own = function;  // NOLINT(performance-unnecessary-copy-initialization)
    for (const Row row : invocation.rows) {
      if (any_nulls && (columns[I]->is_null(row) || ...)) {
        result.set_null(row);
        continue;
      }
      const Checked<Out> checked = own(std::get<I>(inputs)[row]...);
      if (checked.error == ValueError::none) {
        outputs[row] = result.keep(checked.value);
        continue;
      }
      result.set_null(row);
      if (count_errors && checked.error != ValueError::no_value) invocation.errors.add(checked.error);
    }
  };
  return make_kernel(call, std::move(arguments),
                     [run](const Invocation& invocation) { run(invocation, std::index_sequence_for<In...>{}); });
}

/// Calls `visit` with an `int64_t` or an `Int128`, whichever stores the integer or decimal `type`.
template <class Visitor>
EvaluatorPtr with_exact_storage(const SqlType& type, Visitor visit) {
  return type.storage() == Storage::int128 ? visit(Int128{}) : visit(int64_t{});
}

constexpr int64_t truth(bool value) { return value ? 1 : 0; }

/// Returns an overload that converts every argument to `parameter`.
inline Overload uniform(ArgumentTypes arguments, const SqlType& parameter, SqlType result) {
  return {std::vector(arguments.size(), parameter), std::move(result)};
}

/// The `Signature::resolve` of a function that SQL cannot call by name. Only Weir itself builds calls of it.
inline std::optional<Overload> resolve_never(ArgumentTypes /*types*/) { return std::nullopt; }

inline bool all_are(ArgumentTypes arguments, TypeKind kind) {
  return std::ranges::all_of(arguments,
                             [kind](const SqlType& type) { return type.is(kind) || type.is(TypeKind::null); });
}

}  // namespace weir
