#include "executor/connector/sqlite/schema_text.h"

#include <algorithm>
#include <span>

#include "parser/value/text.h"

namespace weir::sqlite {
namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0; }

/// The size of the comment, word, quoted text or single sign that `sql` starts with.
size_t token_size(std::string_view sql) {
  const auto through = [sql](std::string_view end, size_t from) {
    return std::min(sql.find(end, from), sql.size()) + end.size();
  };
  if (sql.starts_with("--")) return through("\n", 2);
  if (sql.starts_with("/*")) return through("*/", 2);
  if (sql[0] == '[') return through("]", 1);
  if (is_in_word(sql[0])) return static_cast<size_t>(std::ranges::find_if_not(sql, is_in_word) - sql.begin());
  if (sql[0] != '\'' && sql[0] != '"' && sql[0] != '`') return 1;
  size_t size = through(sql.substr(0, 1), 1);
  while (size < sql.size() && sql[size] == sql[0]) size = through(sql.substr(0, 1), size + 1);
  return size;
}

std::vector<std::string_view> tokens_of(std::string_view sql) {
  std::vector<std::string_view> tokens;
  while (!sql.empty()) {
    const std::string_view token = sql.substr(0, token_size(sql));
    if (!is_space(token[0]) && !token.starts_with("--") && !token.starts_with("/*")) tokens.push_back(token);
    sql.remove_prefix(token.size());
  }
  return tokens;
}

/// The clause starts at the first of `tokens`, which is its parenthesis.
Clause clause_at(std::span<const std::string_view> tokens) {
  Clause clause;
  for (size_t i = 0, depth = 0; i < tokens.size(); ++i) {
    const std::string_view token = tokens[i];
    if (token == "(") ++depth;
    if (token == ")" && --depth == 0) {
      clause.text.assign(tokens[0].begin(), token.end());
      break;
    }
    if (i + 1 < tokens.size() && tokens[i + 1] == "(") continue;
    if (is_in_word(token[0])) clause.names.emplace_back(token);
    if (token[0] == '"' || token[0] == '`' || token[0] == '[')
      clause.names.push_back(
          replaced(token.substr(1, token.size() - 2), std::string(2, token.back()), std::string(1, token.back())));
  }
  return clause;
}

}  // namespace

std::vector<Clause> checks_in(std::string_view sql) {
  const std::vector<std::string_view> tokens = tokens_of(sql);
  std::vector<Clause> checks;
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i] == "(" && same_name(tokens[i - 1], "CHECK"))
      checks.push_back(clause_at(std::span(tokens).subspan(i)));
  }
  return checks;
}

Clause key_in(std::string_view sql) {
  const std::vector<std::string_view> tokens = tokens_of(sql);
  return clause_at({std::ranges::find(tokens, "("), tokens.end()});
}

}  // namespace weir::sqlite
