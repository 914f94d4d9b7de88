#include "parser/syntax_error.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/keywords.h"
#include "parser/plain_tokens.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

bool is_keyword(std::string_view expected) { return expected[0] >= 'A' && expected[0] <= 'Z'; }

std::string listed(std::vector<std::string> choices) {
  if (choices.size() == 1) return choices[0];
  const std::string last = choices.back();
  choices.pop_back();
  return joined(choices, ", ") + " or " + last;
}

/// The word before `offset`, which is often a misspelt keyword that was taken for an alias.
Span word_before(std::string_view script, size_t offset) {
  while (offset > 0 && is_space(script[offset - 1])) --offset;
  size_t begin = offset;
  while (begin > 0 && !leading_word(script.substr(begin - 1, 1)).empty()) --begin;
  return {begin, offset};
}

}  // namespace

bool is_reserved(std::string_view word) {
  return std::ranges::any_of(reserved_keywords(),
                             [word](std::string_view reserved) { return same_name(word, reserved); });
}

void Expectations::note(size_t offset, std::string_view expected) {
  if (muted_ || offset < furthest_) return;
  if (offset > furthest_) expected_.clear();
  furthest_ = offset;
  expected_.push_back(expected);
}

void Expectations::summarize(size_t offset, size_t kept, std::string_view description) {
  if (muted_ || offset != furthest_) return;
  expected_.resize(kept);
  expected_.push_back(description);
}

UserError Expectations::error(std::string_view script) const {
  const std::string_view rest = script.substr(furthest_);
  const Span first{furthest_, furthest_ + 1};
  if (rest.starts_with("/*")) return {ErrorCode::syntax, "this comment is never closed", first};
  const bool quoted = rest.starts_with('\'') || rest.starts_with('"') || rest.starts_with('`');
  const std::string_view quote = quoted ? rest.substr(0, 1) : dollar_quote(rest);
  if (!quote.empty() && rest.find(quote, quote.size()) == std::string_view::npos) {
    return {ErrorCode::syntax, "this quote is never closed", first};
  }

  std::vector<std::string> choices;
  std::vector<std::string> keywords;
  for (const std::string_view expected : expected_) {
    const std::string choice = expected.size() <= 2 && !is_keyword(expected) ? shown(expected) : std::string(expected);
    if (std::ranges::find(choices, choice) != choices.end()) continue;
    choices.push_back(choice);
    if (is_keyword(expected)) keywords.push_back(choice);
  }
  const std::string_view word = leading_word(rest);
  const std::string_view found = quoted          ? rest.substr(0, rest.find(rest[0], 1) + 1)
                                 : !word.empty() ? word
                                                 : rest.substr(0, 1);
  const std::string message =
      fmt::format("syntax error at {}: expected {}", rest.empty() ? "the end" : shown(found), listed(choices));
  const Span span{furthest_, furthest_ + found.size()};

  if (const auto keyword = word.size() > 2 ? nearest_name(word, keywords) : std::nullopt) {
    return {ErrorCode::syntax, message, span, fmt::format("did you mean {}?", *keyword)};
  }
  const Span before = word_before(script, furthest_);
  const std::string_view previous = script.substr(before.begin, before.end - before.begin);
  if (const auto keyword = previous.size() > 2 ? nearest_name(previous, keywords) : std::nullopt) {
    if (!same_name(previous, *keyword)) {
      return {ErrorCode::syntax, message, span,
              fmt::format("did you mean {} instead of {}?", *keyword, shown(previous))};
    }
  }
  const bool wants_name = std::ranges::find(choices, "a name") != choices.end();
  return {ErrorCode::syntax, message, span,
          wants_name && is_reserved(word) ? fmt::format("to use this word as a name, write `{}`", word) : ""};
}

}  // namespace weir::syntax
