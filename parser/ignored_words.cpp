#include "parser/ignored_words.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/plain_tokens.h"
#include "parser/syntax_tree.h"
#include "parser/value/text.h"

namespace weir {
namespace {

bool creates_temporary(std::string_view statement) {
  while (!statement.empty()) {
    const std::string_view token = syntax::take_token(statement);
    if (syntax::is_blank(token) || same_name(token, "CREATE") || same_name(token, "OR") || same_name(token, "REPLACE"))
      continue;
    return same_name(token, "TEMP") || same_name(token, "TEMPORARY");
  }
  return false;
}

std::string notice_of_hint(std::string_view hint) {
  const std::string words = upper_case(hint.substr(3));
  if (words.find("STATE_TTL") != std::string::npos)
    return "the hint STATE_TTL is not supported, and does nothing; use the view's option 'state.ttl', or SET "
           "'table.exec.state.ttl'";
  return fmt::format("the hint {} does nothing", shown(syntax::leading_word(trimmed(words))));
}

}  // namespace

std::vector<std::string> ignored_words(std::string_view statement) {
  constexpr size_t most_notices = 10;
  std::vector<std::string> notices;
  if (creates_temporary(statement))
    notices.emplace_back("TEMPORARY does nothing, so the object stays until it is dropped");
  if (statement.find("/*+") == std::string_view::npos) return notices;
  while (!statement.empty() && notices.size() < most_notices) {
    const std::string_view token = syntax::take_token(statement);
    if (!token.starts_with("/*+") || syntax::hint_after(token, 0)) continue;
    std::string notice = notice_of_hint(token);
    if (std::ranges::count(notices, notice) == 0) notices.push_back(std::move(notice));
  }
  return notices;
}

}  // namespace weir
