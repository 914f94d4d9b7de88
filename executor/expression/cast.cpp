#include <charconv>

#include "executor/column/ranges.h"
#include "executor/expression/kernel.h"
#include "executor/expression/nested_functions.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

using Text = std::string_view;

/// As Java prints it, and so as Flink casts it: `100.0`, `1.0E7`.
void append_java_style(std::string& out, double value, const SqlType& type) {
  if (!std::isfinite(value) || value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7)) {
    return append_text(out, value, type, {});
  }
  std::array<char, 32> buffer{};
  char* const limit = buffer.data() + buffer.size() - 1;
  const char* end =
      type.is(TypeKind::real)
          ? std::to_chars(buffer.data(), limit, static_cast<float>(value), std::chars_format::scientific).ptr
          : std::to_chars(buffer.data(), limit, value, std::chars_format::scientific).ptr;
  const Text text(buffer.data(), end);
  const Text mantissa = text.substr(0, text.find('e'));
  out.append(mantissa).append(mantissa.find('.') == Text::npos ? ".0E" : "E");
  out += std::to_string(std::strtol(&text[mantissa.size() + 1], nullptr, 10));
}

/// Integers cut a fraction off, as in Flink; decimals round.
template <class Out>
Checked<Out> exact_from_text(Text text, const SqlType& type, const ExactRange& range) {
  const ParsedDecimal parsed = parse_decimal(trimmed(text), max_decimal_precision, type.scale,
                                             type.is_integer() ? Rounding::down : Rounding::half_up);
  if (parsed.status == ParsedDecimal::Status::invalid) return ValueError::failed_cast;
  return range.check<Out>(parsed.has_value() ? std::optional{parsed.value} : std::nullopt);
}

/// A value of this type has no months, whose length varies.
Checked<int64_t> interval_from_text(Text text) {
  const std::optional<WrittenInterval> written = read_interval_text(text);
  return written && written->months == 0 ? Checked{written->micros} : ValueError::failed_cast;
}

class CastMaker {
 public:
  CastMaker(const Expr& call, Arguments arguments)
      : call_(call), from_(call.arguments[0].type), to_(call.type), arguments_(std::move(arguments)) {}

  EvaluatorPtr make() {
    if (from_.is(TypeKind::null)) return compile(Expr::constant({}, to_));
    if (to_.is(TypeKind::string)) return to_string();
    if (to_.is_nested()) return make_nested_cast(call_, std::move(arguments_));
    if (to_.is_temporal()) return to_temporal();
    if (to_.is_interval())
      return from_.is_interval() ? std::move(arguments_[0]) : map<int64_t, Text>(interval_from_text);
    if (to_.is(TypeKind::boolean)) return to_boolean();
    if (to_.is_floating()) return to_floating();
    return with_exact_storage(to_, [this]<class Out>(Out) { return to_exact<Out>(); });
  }

 private:
  template <class Out, class In, class RowFunction>
  EvaluatorPtr map(RowFunction function) {
    return map_rows<Out, In>(call_, std::move(arguments_), std::move(function), call_.function == "CAST");
  }

  EvaluatorPtr to_string() {
    return with_storage(from_.storage(), [this]<class In>(In) {
      return map<Text, In>([type = from_, zone = call_.zone, buffer = std::string()](In value) mutable -> Text {
        buffer.clear();
        if constexpr (std::is_same_v<In, double>) {
          append_java_style(buffer, value, type);
          return buffer;
        } else if constexpr (std::is_same_v<In, int64_t>) {
          if (type.is(TypeKind::boolean)) return value != 0 ? "TRUE" : "FALSE";
          if (type.is(TypeKind::timestamp))
            append_sql_timestamp(buffer, zone.to_local(instant_at(value)), type.precision);
        }
        if (buffer.empty()) append_text(buffer, value, type, zone);
        return buffer;
      });
    });
  }

  EvaluatorPtr to_temporal() {
    const auto from_instant = [to = to_, zone = call_.zone](Instant instant) -> int64_t {
      if (to.is(TypeKind::timestamp)) return micros_of(truncated(instant, to.precision));
      return floor_divide(zone.to_local(instant).time_since_epoch().count(), micros_per_day);
    };
    if (from_.is(TypeKind::timestamp))
      return map<int64_t, int64_t>([=](int64_t micros) { return from_instant(instant_at(micros)); });
    if (from_.is(TypeKind::date)) {
      return map<int64_t, int64_t>([=, zone = call_.zone](int64_t days) {
        return from_instant(zone.first_reaching(LocalTime{Duration{days * micros_per_day}}));
      });
    }
    return map<int64_t, Text>([=, zone = call_.zone](Text text) -> Checked<int64_t> {
      const auto instant = parse_timestamp(trimmed(text), zone);
      if (!instant) return ValueError::failed_cast;
      return from_instant(*instant);
    });
  }

  EvaluatorPtr to_boolean() {
    return with_storage(from_.storage(), [this]<class In>(In) {
      return map<int64_t, In>([](In value) -> Checked<int64_t> {
        if constexpr (std::is_same_v<In, Text>) {
          const auto parsed = parse_boolean(trimmed(value));
          if (!parsed) return ValueError::failed_cast;
          return truth(*parsed);
        } else {
          return truth(value != 0);
        }
      });
    });
  }

  EvaluatorPtr to_floating() {
    return with_storage(from_.storage(), [this]<class In>(In) {
      return map<double, In>([kind = to_.kind, scale = from_.scale](In value) -> Checked<double> {
        std::optional<double> number;
        if constexpr (std::is_same_v<In, Text>) {
          number = parse_double(trimmed(value));
        } else if constexpr (std::is_same_v<In, double>) {
          number = value;
        } else {
          number = scale == 0 ? static_cast<double>(value) : to_double({value, scale});
        }
        if (!number) return ValueError::failed_cast;
        return check_floating(*number, kind, std::isfinite(*number));
      });
    });
  }

  template <class Out>
  EvaluatorPtr to_exact() {
    const ExactRange range(to_);
    if (from_.is(TypeKind::string))
      return map<Out, Text>([range, to = to_](Text text) { return exact_from_text<Out>(text, to, range); });
    if (from_.is_floating()) {
      // By way of the shortest text, so that 2.675 rounds as it is written and not as it is stored.
      return map<Out, double>(
          [range, from = from_, to = to_, buffer = std::string()](double value) mutable -> Checked<Out> {
            if (to.is_integer() && std::abs(value) < 1e30) return range.check<Out>(static_cast<Int128>(value));
            buffer.clear();
            append_text(buffer, value, from, {});
            return exact_from_text<Out>(buffer, to, range);
          });
    }
    return with_exact_storage(from_, [&]<class In>(In) {
      return map<Out, In>([range, from = from_.scale, to = to_.scale, cuts = to_.is_integer(),
                           clamps = call_.function == "CLAMPING CAST"](In units) -> Checked<Out> {
        if (from == to) return range.check<Out>(units);
        const auto checked = range.check<Out>(cuts ? units / power_of_ten(from) : rescale({units, from}, to));
        if (!clamps || checked.error == ValueError::none) return checked;
        // One digit more than a DECIMAL has, which its storage still holds.
        return static_cast<Out>((units < 0 ? -1 : 1) * power_of_ten(max_decimal_precision));
      });
    });
  }

  const Expr& call_;
  const SqlType& from_;
  const SqlType& to_;
  Arguments arguments_;
};

EvaluatorPtr make_cast(const Expr& call, Arguments arguments) { return CastMaker(call, std::move(arguments)).make(); }

}  // namespace

/// The binder builds casts itself, from their own syntax.
std::vector<Function> cast_functions() {
  return {
      {{"CAST", "(value AS type)", resolve_never,
        "CAST(value AS type): converted, or NULL with a notice. Also value::type", check_json_literal},
       make_cast},
      {{"TRY_CAST", "(value AS type)", resolve_never, "TRY_CAST(value AS type): the same with no notice"}, make_cast},
      {{"CLAMPING CAST", "(value AS type)", resolve_never}, make_cast}};
}

}  // namespace weir
