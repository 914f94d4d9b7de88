#include <cmath>

#include "executor/expression/kernel.h"
#include "parser/user_error.h"

namespace weir {
namespace {

std::optional<Overload> resolve_from_epoch(ArgumentTypes types) {
  const auto is_whole = [](const SqlType& type) { return type.is_integer() || type.is(TypeKind::null); };
  if (types.empty() || types.size() > 2 || !(is_whole(types[0]) || types[0].is_numeric())) return std::nullopt;
  if (types.size() == 2 && !is_whole(types[1])) return std::nullopt;
  Overload overload = uniform(types, {TypeKind::bigint}, SqlType::timestamp(3));
  if (!is_whole(types[0])) overload.parameters[0] = {TypeKind::double_precision};
  return overload;
}

void check_from_epoch(const Expr& call) {
  const auto* digits = call.arguments.size() == 2 ? std::get_if<int64_t>(&call.arguments[1].value) : nullptr;
  if (digits != nullptr && *digits != 0 && *digits != 3)
    throw UserError(ErrorCode::invalid, "the precision must be 0 for seconds, or 3 for milliseconds",
                    call.arguments[1].span);
}

template <class Number>
Checked<int64_t> from_epoch(Number number, int64_t digits) {
  if (digits != 0 && digits != 3) return ValueError::failed_cast;
  // Every millisecond that a timestamp can have is exact as a double.
  const double millis = std::floor(static_cast<double>(number) * (digits == 0 ? 1000 : 1));
  if (!(std::abs(millis) < 1e15)) return ValueError::overflow;
  const int64_t micros = static_cast<int64_t>(millis) * 1000;
  return is_timestamp(instant_at(micros)) ? Checked{micros} : ValueError::overflow;
}

EvaluatorPtr make_from_epoch(const Expr& call, Arguments arguments) {
  if (arguments.size() == 1) arguments.push_back(compile(Expr::constant(int64_t{3}, {TypeKind::bigint})));
  if (call.arguments[0].type.is_floating())
    return map_rows<int64_t, double, int64_t>(call, std::move(arguments), from_epoch<double>);
  return map_rows<int64_t, int64_t, int64_t>(call, std::move(arguments), from_epoch<int64_t>);
}

}  // namespace

std::vector<Function> time_functions() {
  return {{{"TO_TIMESTAMP_LTZ", "a number since 1970, and 0 if it is seconds or 3 if milliseconds", resolve_from_epoch,
            check_from_epoch},
           make_from_epoch}};
}

}  // namespace weir
