#include "planner/catalog/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/value/interval_text.h"
#include "parser/value/size_text.h"
#include "parser/value/text.h"
#include "parser/value/value.h"

namespace weir {
namespace {

UserError bad_value(const ast::Option& option, std::string_view expected, std::string hint = {}) {
  return {ErrorCode::invalid,
          fmt::format("'{}' must be {}, not {}", option.key.text, expected, shown(option.value.text)),
          option.value.span, std::move(hint)};
}

}  // namespace

Options::Options(std::vector<ast::Option> options, Span owner) : options_(std::move(options)), owner_(owner) {}

bool Options::is_among(std::string_view key, std::span<const std::string> names) {
  return std::ranges::any_of(names, [key](std::string_view name) {
    const size_t stem = name.size() - 1;
    return name.ends_with('*') ? key.size() > stem && same_name(key.substr(0, stem), name.substr(0, stem))
                               : same_name(key, name);
  });
}

void Options::check_known(std::span<const std::string> known) const {
  for (const ast::Option& option : options_) {
    const std::string& key = option.key.text;
    if (!is_among(key, known)) {
      throw UserError(ErrorCode::unknown_name, "no option " + shown(key), option.key.span, suggestion(key, known));
    }
    if (find(key) != &option) {
      throw UserError(ErrorCode::invalid, fmt::format("the option '{}' is given twice", key), option.key.span);
    }
  }
}

const ast::Option* Options::find(std::string_view key) const {
  const auto found =
      std::ranges::find_if(options_, [key](const ast::Option& option) { return same_name(option.key.text, key); });
  return found == options_.end() ? nullptr : &*found;
}

const std::string& Options::required(std::string_view key) const {
  const ast::Option* option = find(key);
  if (option == nullptr || option->value.text.empty())
    throw error(key, fmt::format("the option '{}' is required", key));
  return option->value.text;
}

std::string Options::text(std::string_view key, std::string fallback) const {
  return has(key) ? std::string(required(key)) : std::move(fallback);
}

std::optional<size_t> Options::choice(std::string_view key, std::span<const std::string> choices) const {
  const ast::Option* option = find(key);
  if (option == nullptr) return std::nullopt;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (same_name(choices[i], option->value.text)) return i;
  }
  const auto nearest = nearest_name(option->value.text, choices);
  throw bad_value(*option, "one of " + joined(choices, ", "), nearest ? suggestion(option->value.text, choices) : "");
}

std::optional<Duration> Options::duration(std::string_view key, std::optional<Duration> fallback) const {
  const ast::Option* option = find(key);
  if (option == nullptr) return fallback;
  if (same_name(option->value.text, "off")) return std::nullopt;
  if (const auto parsed = parse_duration(option->value.text)) return parsed;
  throw bad_value(*option, "a duration such as '500 ms', '10 s', '5 min', '1 h' or '7 d'");
}

std::optional<uint64_t> Options::size(std::string_view key) const {
  const ast::Option* option = find(key);
  if (option == nullptr) return std::nullopt;
  if (same_name(option->value.text, "off")) return UINT64_MAX;
  if (const auto parsed = parse_size(option->value.text); parsed > 0U) return parsed;
  throw bad_value(*option, "a size such as '500 KiB', '64 MiB' or '10 GiB'");
}

bool Options::flag(std::string_view key) const { return choice(key, std::array<std::string, 2>{"false", "true"}) == 1; }

std::optional<int64_t> Options::integer(std::string_view key, int64_t least, int64_t most) const {
  const ast::Option* option = find(key);
  if (option == nullptr) return std::nullopt;
  const ParsedDecimal parsed = parse_decimal(option->value.text, 19, 0);
  if (parsed.status == ParsedDecimal::Status::exact && parsed.value >= least && parsed.value <= most) {
    return static_cast<int64_t>(parsed.value);
  }
  throw bad_value(*option, fmt::format("a whole number from {} to {}", least, most));
}

std::optional<double> Options::number(std::string_view key, double least, double most) const {
  const ast::Option* option = find(key);
  if (option == nullptr) return std::nullopt;
  const auto parsed = parse_double(option->value.text);
  if (parsed && *parsed >= least && *parsed <= most) return parsed;
  throw bad_value(*option, fmt::format("a number from {} to {}", least, most));
}

UserError Options::error(std::string_view key, const std::string& message, std::string hint) const {
  const ast::Option* option = find(key);
  return {ErrorCode::invalid, message, option != nullptr ? option->value.span : owner_, std::move(hint)};
}

}  // namespace weir
