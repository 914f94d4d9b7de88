// Times and numbers as text, in the manners of PostgreSQL and C.
#include <fmt/core.h>

#include <ctime>

#include "executor/expression/simple_function.h"

namespace weir {
namespace {

/// A time as a clock in one zone shows it.
struct ClockReading {
  ClockReading(Instant time, const TimeZone& in_zone) : instant(time), zone(in_zone) {
    const int64_t micros = zone.to_local(time).time_since_epoch().count();
    const time_t seconds = floor_divide<int64_t>(micros, 1'000'000);
    fraction = micros - seconds * 1'000'000;
    gmtime_r(&seconds, &fields);
    fields.tm_gmtoff = zone.offset_at(time) / std::chrono::seconds{1};
  }

  int64_t julian_day() const {
    constexpr int64_t of_epoch = 2'440'588;
    return of_epoch + floor_divide<int64_t>(zone.to_local(instant).time_since_epoch().count(), micros_per_day);
  }

  /// One conversion of `strftime`, such as `%d` or `%-d`.
  std::string converted(const std::string& conversion) const {
    switch (conversion.back()) {
      case 'f':
        return fmt::format("{:06}", fraction);
      case 'g':
        return fmt::format("{:03}", fraction / 1000);
      case 'q':
        return std::to_string(fields.tm_mon / 3 + 1);
      case 'Z':
        return zone.abbreviation_at(instant);
      case 'Y':
        return fmt::format("{:0{}}", fields.tm_year + 1900, conversion == "%Y" ? 4 : 1);
      default:
        std::array<char, 64> buffer{};
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        return {buffer.data(), std::strftime(buffer.data(), buffer.size(), conversion.c_str(), &fields)};
#pragma GCC diagnostic pop
    }
  }

  Instant instant;
  const TimeZone& zone;
  std::tm fields{};
  int64_t fraction = 0;
};

/// The conversion that `format` starts with, or nothing if it is not known.
std::optional<Text> leading_conversion(Text format) {
  const Text conversion = format.substr(0, format.starts_with("%-") ? 3 : 2);
  constexpr Text letters = "aAbBcCdDeFfGgHhIjklMmnpqRrSTtUuVWwXxYyZz%";
  return conversion.size() > 1 && letters.find(conversion.back()) != Text::npos ? std::optional{conversion}
                                                                                : std::nullopt;
}

Checked<Text> format_time(Scratch& scratch, Instant time, Text format) {
  const ClockReading reading(time, scratch.zone);
  for (scratch.text.clear(); !format.empty();) {
    const std::optional<Text> conversion = format[0] == '%' ? leading_conversion(format) : format.substr(0, 1);
    if (!conversion) return ValueError::failed_cast;
    scratch.text += format[0] == '%' ? reading.converted(std::string(*conversion)) : std::string(*conversion);
    format.remove_prefix(conversion->size());
  }
  return Text(scratch.text);
}

/// As in DuckDB, the format can also come first.
Function strftime_function() {
  Function function = simple(
      "STRFTIME(time, format): as text, by a format such as '%Y-%m-%d %H:%M'. %f is microseconds, and %g milliseconds",
      format_time);
  function.signature.resolve = [usual = function.signature.resolve](ArgumentTypes types) {
    if (types.size() != 2 || !types[1].is_temporal()) return usual(types);
    std::optional<Overload> overload = usual(std::array{types[1], types[0]});
    if (overload) std::ranges::reverse(overload->parameters);
    return overload;
  };
  function.signature.check = [](Expr& call) {
    if (call.arguments[0].type.is(TypeKind::string)) std::ranges::reverse(call.arguments);
    Scratch scratch;
    if (const std::string* format = constant_text(call, 1);
        format != nullptr && format_time(scratch, {}, *format).error != ValueError::none)
      throw UserError(ErrorCode::invalid, "the format has a % that no known letter follows", call.arguments[1].span);
  };
  return function;
}

/// A word of PostgreSQL's templates for times, and the conversion that gives it.
struct TemplateWord {
  Text word;
  const char* conversion;
  /// The least width of a number, or of a name that is padded with spaces.
  size_t width = 0;
};

/// Of two that start alike, the longer comes first.
constexpr auto template_words = std::to_array<TemplateWord>({
    {"HH24", "%-H", 2}, {"HH12", "%-I", 2}, {"HH", "%-I", 2}, {"MI", "%-M", 2}, {"SS", "%-S", 2},
    {"MS", "%g"},       {"US", "%f"},       {"AM", "%p"},     {"PM", "%p"},     {"YYYY", "%-Y", 4},
    {"YY", "%-y", 2},   {"IYYY", "%-G", 4}, {"IW", "%-V", 2}, {"ID", "%u"},     {"MONTH", "%B", 9},
    {"MON", "%b"},      {"MM", "%-m", 2},   {"DAY", "%A", 9}, {"DY", "%a"},     {"DDD", "%-j", 3},
    {"DD", "%-d", 2},   {"D", "%w"},        {"WW", "%-j", 2}, {"W", "%-d"},     {"Q", "%q"},
    {"TZ", "%Z"},       {"OF", "%z"},       {"J", "%j"},
});

/// The words that PostgreSQL has and Weir lacks. They must not be taken for others, or for plain text.
constexpr auto missing_words = std::to_array<Text>({"SSSS", "FF", "TZH", "TZM", "IDDD", "YYY", "IYY", "CC", "RM", "TM",
                                                    "BC", "AD", "A.M.", "P.M.", "B.C.", "A.D.", "FX", "Y", "I"});

std::string ordinal_suffix(int number) {
  static constexpr std::array suffixes{"th", "st", "nd", "rd"};
  return suffixes.at(number % 100 / 10 == 1 || number % 10 > 3 ? 0 : static_cast<size_t>(number % 10));
}

/// `written` is the word as the template spells it. Names take its letter case.
std::string text_of_word(const TemplateWord& word, Text written, const ClockReading& reading, bool pads) {
  std::string text = reading.converted(word.conversion);
  if (word.word == "D") text = std::to_string(reading.fields.tm_wday + 1);
  if (word.word.starts_with('W')) text = std::to_string((std::stoi(text) + 6) / 7);
  if (word.word == "J") text = std::to_string(reading.julian_day());
  if (word.word == "OF") return text.ends_with("00") ? text.substr(0, 3) : text.insert(3, ":");
  const size_t missing = pads ? word.width - std::min(word.width, text.size()) : 0;
  if (is_digit(text[0])) return text.insert(0, missing, '0');
  text.append(missing, ' ');
  return written == word.word ? upper_case(text) : to_lower(written[0]) == written[0] ? lower_case(text) : text;
}

Checked<Text> time_to_char(Scratch& scratch, Instant time, Text pattern) {
  const ClockReading reading(time, scratch.zone);
  const auto is_at = [&pattern](Text word) { return same_name(pattern.substr(0, word.size()), word); };
  std::string& out = scratch.text.erase();
  for (bool pads = true, is_quoted = false; !pattern.empty();) {
    const auto* word =
        is_quoted ? template_words.end() : std::ranges::find_if(template_words, is_at, &TemplateWord::word);
    const size_t known = word != template_words.end() ? word->word.size() : 0;
    const auto is_meant = [&](Text missing) { return missing.size() > known && is_at(missing); };
    if (!is_quoted && std::ranges::any_of(missing_words, is_meant)) return ValueError::failed_cast;
    if (!is_quoted && is_at("FM")) {
      pads = false;
      pattern.remove_prefix(2);
    } else if (word != template_words.end()) {
      const std::string text =
          text_of_word(*word, pattern.substr(0, word->word.size()), reading, std::exchange(pads, true));
      out += text;
      pattern.remove_prefix(word->word.size());
      if (!is_at("TH") || !is_digit(text[0])) continue;
      out += pattern[0] == 'T' ? upper_case(ordinal_suffix(std::stoi(text))) : ordinal_suffix(std::stoi(text));
      pattern.remove_prefix(2);
    } else {
      pattern[0] == '"' ? void(is_quoted = !is_quoted) : out.push_back(pattern[0]);
      pattern.remove_prefix(1);
    }
  }
  return Text(out);
}

/// A template for numbers: `FM` perhaps, any text, digits with commas and a point among them, and any text.
struct NumberTemplate {
  bool pads = true;
  Text before{};
  Text whole{};
  std::optional<Text> fraction{};
  Text after{};

  static std::optional<NumberTemplate> of(Text pattern) {
    NumberTemplate parsed{!same_name(pattern.substr(0, 2), "FM")};
    pattern.remove_prefix(parsed.pads ? 0 : 2);
    const auto take = [&pattern](size_t size) {
      return std::exchange(pattern, pattern.substr(std::min(size, pattern.size()))).substr(0, size);
    };
    parsed.before = take(pattern.find_first_of("09.D"));
    parsed.whole = take(pattern.find_first_not_of("09,G"));
    if (pattern.starts_with('.') || pattern.starts_with('D'))
      parsed.fraction = take(pattern.find_first_not_of("09", 1)).substr(1);
    parsed.after = pattern;
    const auto is_plain = [](Text text) {
      return std::ranges::none_of(text, [](char c) { return is_letter(c) || is_digit(c) || c == '"'; });
    };
    const bool is_valid =
        is_plain(parsed.before) && is_plain(parsed.after) && parsed.fraction.value_or("").size() <= 18;
    return is_valid ? std::optional{parsed} : std::nullopt;
  }

  /// `digits` has no leading zero. It gives `#` for each digit if there is no room.
  std::string whole_part(std::string digits) const {
    const auto is_place = [](char c) { return is_digit(c); };
    const auto places = static_cast<size_t>(std::ranges::count_if(whole, is_place));
    const auto zeros =
        static_cast<size_t>(std::ranges::count_if(whole.substr(std::min(whole.find('0'), whole.size())), is_place));
    if (digits.size() > places) digits.assign(places, '#');
    digits.insert(0, zeros - std::min(zeros, digits.size()), '0');
    std::string text;
    for (size_t i = whole.size(); i-- > 0 && !digits.empty();) {
      text.insert(0, 1, is_digit(whole[i]) ? digits.back() : ',');
      if (is_digit(whole[i])) digits.pop_back();
    }
    return text;
  }
};

Checked<Text> number_to_char(Scratch& scratch, Int128 units, int scale, Text pattern) {
  const std::optional<NumberTemplate> layout = NumberTemplate::of(pattern);
  if (!layout) return ValueError::failed_cast;
  const Text places = layout->fraction.value_or("");
  const std::optional<Int128> rounded = rescale({units, scale}, static_cast<int>(places.size()));
  if (!rounded) return ValueError::overflow;
  std::string digits;
  append_decimal(digits, *rounded < 0 ? -*rounded : *rounded, static_cast<int>(places.size()));
  std::string fraction = digits.substr(digits.size() - places.size());
  digits.resize(std::min(digits.find('.'), digits.size()));
  while (!layout->pads && fraction.ends_with('0') && places[fraction.size() - 1] == '9') fraction.pop_back();
  std::string text = layout->whole_part(digits == "0" && !fraction.empty() ? "" : digits);
  if (text.starts_with('#') || (text.empty() && digits != "0")) fraction.assign(places.size(), '#');
  if (*rounded < 0) text.insert(0, "-");
  if (layout->pads) text.insert(0, layout->whole.size() + 1 - text.size(), ' ');
  scratch.text.assign(layout->before)
      .append(text)
      .append(layout->fraction ? "." : "")
      .append(fraction)
      .append(layout->after);
  return Text(scratch.text);
}

Function to_char() {
  const Function of_time = simple(
      "TO_CHAR(time or number, template): as text, by a template of PostgreSQL's such as 'YYYY-MM-DD HH24:MI' or "
      "'FM999,990.00'",
      time_to_char);
  Signature signature = of_time.signature;
  signature.takes = "a time or a number, and a template";
  signature.resolve = [of_time](ArgumentTypes types) {
    if (types.size() != 2 || !types[0].is_numeric() || !types[1].is(TypeKind::string))
      return of_time.signature.resolve(types);
    return std::optional{Overload{
        {SqlType::decimal(max_decimal_precision, types[0].is_floating() ? 15 : types[0].scale), types[1]}, types[1]}};
  };
  signature.check = [](Expr& call) {
    const std::string* pattern = constant_text(call, 1);
    Scratch scratch;
    if (pattern == nullptr) return;
    if (call.arguments[0].type.is_numeric() && !NumberTemplate::of(*pattern))
      throw unsupported("this template for a number", call.arguments[1].span,
                        "it can have FM, 9, 0, a comma and a point");
    if (!call.arguments[0].type.is_numeric() && time_to_char(scratch, {}, *pattern).error != ValueError::none)
      throw unsupported("a word of this template", call.arguments[1].span, "put plain text in double quotes");
  };
  return {signature, [of_time](const Expr& call, Arguments arguments) {
            if (!call.arguments[0].type.is_numeric()) return of_time.make(call, std::move(arguments));
            return map_rows<Text, Int128, Text>(
                call, std::move(arguments),
                [scratch = Scratch{}, scale = call.arguments[0].type.scale](Int128 units, Text pattern) mutable {
                  return number_to_char(scratch, units, scale, pattern);
                });
          }};
}

}  // namespace

std::vector<Function> to_char_functions() { return {newer(strftime_function()), newer(to_char())}; }

}  // namespace weir
