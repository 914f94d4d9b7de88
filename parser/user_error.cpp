#include "parser/user_error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/secrets.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t context_bytes = 60;

std::string for_excerpt(std::string_view text) {
  std::string flat(text);
  std::ranges::replace(flat, '\t', ' ');
  return printable(flat);
}

}  // namespace

std::string_view to_string(ErrorCode code) {
  static constexpr std::array names{
      "syntax_error",   "unknown_name", "already_exists", "type_mismatch", "invalid",       "unsupported", "bad_row",
      "limit_exceeded", "forbidden",    "io_error",       "storage_error", "disk_full",     "cancelled",   "replaced",
      "internal_error", "unauthorized", "busy",           "timeout",       "token_expired", "scope_limit"};
  return names.at(static_cast<size_t>(code));
}

UserError::UserError(ErrorCode code, const std::string& message, std::optional<Span> span, std::string hint)
    : std::runtime_error(printable(message)), code_(code), span_(span), hint_(std::move(hint)) {}

UserError UserError::in_data(ErrorCode code, const std::string& message, size_t line, size_t column) {
  UserError error(code, message);
  error.line_ = line;
  error.column_ = column;
  return error;
}

UserError UserError::from(const std::exception& error) {
  if (const auto* known = dynamic_cast<const UserError*>(&error)) return *known;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return {ErrorCode::busy, "the system has no more memory to give", {}, "a lower --memory keeps more on disk"};
  return {ErrorCode::internal, fmt::format("internal error: {}", error.what())};
}

/// Returns the script with a star for each byte of a secret, so that everything else stays in its place.
std::string UserError::hide_secrets(std::string_view script, Span place) {
  // A shorter secret would be found all over a message.
  constexpr size_t least_bytes = 4;
  std::string starred(script);
  for (const auto [begin, end] : possible_secrets(script)) {
    for (char& byte : std::span(starred).subspan(begin, end - begin)) byte = byte == '\n' ? byte : '*';
    if (begin < place.end && place.begin < end)
      hide(shown(script.substr(place.begin, place.end - place.begin)), "\"***\"");
    if (end - begin >= least_bytes) hide(script.substr(begin, end - begin), "***");
  }
  return starred;
}

void UserError::locate(std::string_view script, std::optional<Span> fallback) {
  const std::optional<Span> span = span_ ? span_ : fallback;
  if (line_ != 0 || !span) return;
  const std::string starred = hide_secrets(script, *span);
  script = starred;
  const size_t begin = std::min(span->begin, script.size());
  const size_t line_begin = script.substr(0, begin).rfind('\n') + 1;
  const size_t line_end = std::min(script.find_first_of("\r\n", begin), script.size());
  line_ = 1 + static_cast<size_t>(std::ranges::count(script.substr(0, begin), '\n'));
  column_ = 1 + count_code_points(script.substr(line_begin, begin - line_begin));

  const auto at_character = [&](size_t offset) {
    while (offset < line_end && is_utf8_continuation(script[offset])) ++offset;
    return offset;
  };
  const size_t first = at_character(begin - std::min(begin - line_begin, context_bytes));
  const size_t last = at_character(std::min(line_end, begin + context_bytes));
  const size_t end = std::clamp(span->end, begin, last);
  const std::string before = (first > line_begin ? "… " : "") + for_excerpt(script.substr(first, begin - first));
  const std::string marked = for_excerpt(script.substr(begin, end - begin));
  excerpt_ = fmt::format("  {}{}{}{}\n  {}{}", before, marked, for_excerpt(script.substr(end, last - end)),
                         last < line_end ? " …" : "", std::string(count_code_points(before), ' '),
                         std::string(std::max<size_t>(1, count_code_points(marked)), '^'));
}

void UserError::add_context(std::string_view context) {
  std::runtime_error::operator=(std::runtime_error(fmt::format("{}: {}", printable(context), what())));
}

void UserError::hide(std::string_view secret, std::string_view stand_in) {
  std::runtime_error::operator=(std::runtime_error(replaced(what(), printable(secret), stand_in)));
  hint_ = replaced(hint_, secret, stand_in);
}

std::string UserError::with_hint() const {
  return hint_.empty() ? what() : fmt::format("{}; {}", what(), printable(hint_));
}

std::string UserError::describe() const {
  if (excerpt_.empty()) return with_hint();
  const std::string hint = printable(hint_);
  return fmt::format("{} (line {}, column {})\n{}{}{}", what(), line_, column_, excerpt_, hint.empty() ? "" : " ",
                     hint);
}

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  if (const auto nearest = nearest_name(name, candidates)) return fmt::format("did you mean \"{}\"?", *nearest);
  if (candidates.empty() || candidates.size() > 12) return {};
  return "choose from " + joined(candidates, ", ");
}

std::string newer_format(std::string_view subject, uint64_t found, uint64_t known) {
  return fmt::format("{} was written by a newer Weir, in format {}; this one knows {}", subject, found, known);
}

std::string unknown_format(std::string_view subject, uint64_t found, uint64_t latest) {
  return found > latest ? newer_format(subject, found, latest)
                        : fmt::format("{} is in format {}, which no release of Weir has written", subject, found);
}

UserError unsupported(std::string_view what, std::optional<Span> span, std::string hint) {
  return {ErrorCode::unsupported, fmt::format("{} is not supported", what), span, std::move(hint)};
}

}  // namespace weir
