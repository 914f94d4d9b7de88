// PRINTF, with the usual conversions of Java's `String.format`. Its values arrive as text, which is also what Java
// rounds.

#include <fmt/format.h>
#include <re2/re2.h>

#include <bit>
#include <cmath>

#include "executor/expression/characters.h"
#include "executor/expression/simple_function.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// `%[index$][flags][width][.precision]letter`
struct Conversion {
  std::optional<size_t> index;
  std::string flags;
  size_t width = 0;
  std::optional<int> precision;
  char letter = 0;
  /// The size of its value's type, if that is an integer.
  unsigned value_bits = 0;

  bool has(char flag) const { return flags.find(flag) != std::string::npos; }
  bool takes_value() const { return letter != '%' && letter != 'n'; }
};

/// A call's `Expr::column` has one hexadecimal digit for each of its first values, since those have become text when
/// it runs. The digit is the number of bytes of an integer, and 0 for any other type.
constexpr size_t most_sized_values = 16;

size_t sizes_of_values(const Expr& call) {
  size_t sizes = 0;
  for (size_t i = 0; i + 1 < call.arguments.size() && i < most_sized_values; ++i) {
    const Expr& text = call.arguments[i + 1];
    if (text.function != "CAST" || !text.arguments[0].type.is_integer()) continue;
    const auto most = static_cast<uint64_t>(integer_max(text.arguments[0].type.kind));
    sizes |= (static_cast<size_t>(std::bit_width(most)) + 1) / 8 << (4 * i);
  }
  return sizes;
}

/// Takes it from the start of `format`.
std::optional<Conversion> take_conversion(Text& format) {
  static const RE2 pattern(R"(%(?:([1-9]\d{0,3})\$)?([-+ ,0]*)(\d{0,6})(?:\.(\d{1,6}))?([sSdxXofeEb%n]))");
  re2::StringPiece rest(format.data(), format.size());
  std::string index;
  std::string width;
  std::string precision;
  Conversion found;
  if (!RE2::Consume(&rest, pattern, &index, &found.flags, &width, &precision, &found.letter)) return std::nullopt;
  format.remove_prefix(format.size() - rest.size());
  if (!index.empty()) found.index = std::stoul(index) - 1;
  if (!width.empty()) found.width = std::stoul(width);
  if (!precision.empty()) found.precision = std::stoi(precision);
  return found;
}

std::optional<std::string> digits_of(Text value, const Conversion& how) {
  const char letter = to_lower(how.letter);
  const int scale = letter == 'f' || letter == 'e' ? how.precision.value_or(6) : 0;
  const ParsedDecimal exact = parse_decimal(value, max_decimal_precision, std::min(scale, max_decimal_precision));
  const bool is_exact = exact.status == ParsedDecimal::Status::exact;
  std::string digits;
  if (letter == 'x' || letter == 'o') {
    if (!is_exact || (exact.value < 0 && how.value_bits == 0)) return std::nullopt;
    const Int128 bits = exact.value < 0 ? exact.value + (Int128{1} << how.value_bits) : exact.value;
    return letter == 'x' ? fmt::format("{:x}", bits) : fmt::format("{:o}", bits);
  }
  if (letter == 'd' ? is_exact : letter == 'f' && exact.has_value() && scale <= max_decimal_precision) {
    append_decimal(digits, exact.value, scale);
    return digits;
  }
  const std::optional<double> number = letter == 'd' ? std::nullopt : parse_double(value);
  if (!number) return std::nullopt;
  if (!std::isfinite(*number)) return std::string(value);
  return letter == 'e' ? fmt::format("{:.{}e}", *number, scale) : fmt::format("{:.{}f}", *number, scale);
}

std::optional<std::string> number_text(Text value, const Conversion& how) {
  std::optional<std::string> digits = digits_of(value, how);
  if (!digits) return std::nullopt;
  const bool is_negative = digits->starts_with('-');
  digits->erase(0, is_negative ? 1 : 0);
  const std::string sign = is_negative ? "-" : how.has('+') ? "+" : how.has(' ') ? " " : "";
  const size_t whole = std::min(digits->find_first_not_of("0123456789"), digits->size());
  for (size_t end = whole; how.has(',') && end > 3; end -= 3) digits->insert(end - 3, ",");
  const size_t size = sign.size() + digits->size();
  return sign + std::string(how.has('0') && how.width > size ? how.width - size : 0, '0') + *digits;
}

std::optional<std::string> converted(std::optional<Text> value, const Conversion& how) {
  if (!how.takes_value()) return how.letter == 'n' ? "\n" : "%";
  if (how.letter == 'b') return value && !same_name(*value, "false") ? "true" : "false";
  if (value && to_lower(how.letter) != 's') return number_text(*value, how);
  const Text text = value.value_or("null");
  return std::string(text.substr(0, bytes_of_characters(text, static_cast<uint64_t>(how.precision.value_or(INT_MAX)))));
}

void append_padded(std::string& out, Text text, const Conversion& how) {
  const size_t padding = how.width - std::min(how.width, count_code_points(text));
  out.append(how.has('-') ? 0 : padding, ' ');
  while (!text.empty()) {
    const char32_t character = take_character(text);
    append_character(out, how.letter == to_lower(how.letter) ? character : upper_character(character));
  }
  out.append(how.has('-') ? padding : 0, ' ');
}

ValueError print(std::string& out, Text format, std::span<const std::optional<Text>> values, size_t sizes) {
  for (size_t next = 0; out.size() <= most_text_bytes;) {
    const Text plain = format.substr(0, format.find('%'));
    out += plain;
    format.remove_prefix(plain.size());
    if (format.empty()) return ValueError::none;
    std::optional<Conversion> how = take_conversion(format);
    if (!how) return ValueError::failed_cast;
    const size_t index = how->index.value_or(next);
    if (how->takes_value() && index >= values.size()) return ValueError::failed_cast;
    if (how->takes_value() && !how->index) ++next;
    if (index < most_sized_values) how->value_bits = 8 * ((sizes >> (4 * index)) & 15U);
    const std::optional<std::string> text = converted(how->takes_value() ? values[index] : std::nullopt, *how);
    if (!text) return ValueError::failed_cast;
    append_padded(out, *text, *how);
  }
  return ValueError::overflow;
}

std::optional<Overload> resolve_printf(ArgumentTypes types) {
  if (types.empty() || !all_are(types.first(1), TypeKind::string)) return std::nullopt;
  return uniform(types, {TypeKind::string}, {TypeKind::string});
}

void check_format(Expr& call) {
  call.column = sizes_of_values(call);
  const std::string* constant = constant_text(call, 0);
  if (constant == nullptr) return;
  std::string ignored;
  if (print(ignored, *constant, std::vector<std::optional<Text>>(call.arguments.size() - 1), 0) != ValueError::none) {
    throw UserError(ErrorCode::invalid, "this format has an unknown conversion, or more of them than there are values",
                    call.arguments[0].span, "use %s, %d, %f, %e, %x, %o or %b, and %% for a percent sign");
  }
}

EvaluatorPtr make_printf(const Expr& call, Arguments arguments) {
  return make_kernel(call, std::move(arguments), [sizes = call.column](const Invocation& invocation) {
    const std::vector<ColumnPtr> columns = invocation.all_arguments();
    std::vector<std::optional<Text>> values(columns.size());
    std::string text;
    for (const Row row : invocation.rows) {
      for (size_t i = 0; i < columns.size(); ++i)
        values[i] = columns[i]->is_null(row) ? std::nullopt : std::optional{columns[i]->values<Text>()[row]};
      text.clear();
      const std::optional<Text> format = values[0];
      const ValueError error = format ? print(text, *format, std::span(values).subspan(1), sizes) : no_value;
      error == ValueError::none ? invocation.result.set<Text>(row, text) : invocation.result.set_null(row);
      if (error != ValueError::none && error != no_value) invocation.errors.add(error);
    }
  });
}

}  // namespace

std::vector<Function> printf_functions() {
  return {{{"PRINTF", "a format and values", resolve_printf,
            "PRINTF(format, value, …): the values put into a format such as '%-8s %05d %,.2f'", check_format},
           make_printf}};
}

}  // namespace weir
