#pragma once

#include "executor/expression/kernel.h"

/// Functions whose types are fixed, made from a C++ function of one row. They are NULL where any argument is.
namespace weir {

using Text = std::string_view;
using Day = std::chrono::sys_days;

/// The zone and the text buffer that a simple function works with. Each batch has its own.
struct Scratch {
  TimeZone zone;
  std::string text{};
};

/// No function makes a longer string.
inline constexpr size_t most_text_bytes = size_t{16} << 20U;
inline constexpr ValueError no_value = ValueError::no_value;

template <class T>
using StoredAs = std::conditional_t<std::is_same_v<T, Text> || std::is_same_v<T, double>, T, int64_t>;

template <class T>
constexpr TypeKind kind_of = std::is_same_v<T, Text>      ? TypeKind::string
                             : std::is_same_v<T, double>  ? TypeKind::double_precision
                             : std::is_same_v<T, bool>    ? TypeKind::boolean
                             : std::is_same_v<T, int32_t> ? TypeKind::integer
                             : std::is_same_v<T, Instant> ? TypeKind::timestamp
                             : std::is_same_v<T, Day>     ? TypeKind::date
                                                          : TypeKind::bigint;

template <class T>
T from_stored(StoredAs<T> value) {
  if constexpr (std::is_same_v<T, Instant>) {
    return instant_at(value);
  } else {
    return value;
  }
}

template <class T>
Checked<StoredAs<T>> to_stored(Checked<T> result) {
  if (result.error != ValueError::none) return result.error;
  if constexpr (std::is_same_v<T, Instant>) {
    return is_timestamp(result.value) ? Checked{micros_of(truncated(result.value, 3))} : ValueError::overflow;
  } else if constexpr (std::is_same_v<T, Day>) {
    return int64_t{result.value.time_since_epoch().count()};
  } else {
    return static_cast<StoredAs<T>>(result.value);
  }
}

/// Returns a signature whose name is the start of `about`. A parameter takes any type that converts to its kind. The
/// last `optional` parameters can be left out.
Signature fixed_signature(std::string about, std::vector<TypeKind> parameters, TypeKind result, size_t optional = 0);

/// Gives the last parameters of `parameters` their `defaults`, where the call has left them out.
void add_defaults(Arguments& arguments, std::span<const TypeKind> parameters, std::span<const Value> defaults);

/// A call's constant string argument, if it has one there.
const std::string* constant_text(const Expr& call, size_t index);

template <class Out, class... In>
Function simple(std::string about, Checked<Out> (*function)(Scratch&, In...), std::vector<Value> defaults = {}) {
  Signature signature = fixed_signature(std::move(about), {kind_of<In>...}, kind_of<Out>, defaults.size());
  return {std::move(signature), [function, defaults = std::move(defaults)](const Expr& call, Arguments arguments) {
            add_defaults(arguments, std::array<TypeKind, sizeof...(In)>{kind_of<In>...}, defaults);
            return map_rows<StoredAs<Out>, StoredAs<In>...>(
                call, std::move(arguments), [function, scratch = Scratch{call.zone}](StoredAs<In>... values) mutable {
                  return to_stored(function(scratch, from_stored<In>(values)...));
                });
          }};
}

}  // namespace weir
