#include "client/terminal/vocabulary.h"

#include <algorithm>
#include <array>
#include <set>

#include "client/terminal/screen.h"
#include "client/terminal/statements.h"

namespace weir::client {
namespace {

std::string as_sql(const std::string& name) {
  const bool is_bare = std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == '.'; });
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return is_bare ? name : quoted + '`';
}

bool wants_object(std::string_view before) {
  const std::string text = ' ' + upper_case(before.substr(0, before.find_last_not_of(' ') + 1));
  return std::ranges::any_of(
      std::array{" FROM", " INTO", " DESCRIBE", " VIEW", " STREAM", " SINK", "TABLE", " ON", "LATE(", " \\D"},
      [&](const char* word) { return text.ends_with(word); });
}

}  // namespace

Vocabulary::Vocabulary(Client& client) {
  const std::vector<Result> results =
      client.query("SELECT word, kind FROM sys.words; SELECT object, name FROM sys.columns");
  for (const Json& row : results.at(0).rows)
    keywords_.push_back(row["word"].text + (row["kind"].text == "function" ? "(" : ""));
  for (const Json& row : results.at(1).rows) objects_[row["object"].text].push_back(row["name"].text);
}

std::vector<std::string> Vocabulary::complete(std::string_view sql, std::string_view word) const {
  const std::string start = upper_case(word);
  const std::string upper_sql = upper_case(sql);
  const bool only_objects = wants_object(sql.substr(0, sql.size() - word.size()));
  std::set<std::string> choices;
  const auto offer = [&](const std::string& name) {
    if (upper_case(name).starts_with(start) && harmless(name) == name) choices.insert(as_sql(name));
  };
  for (const auto& [object, columns] : objects_) {
    const bool is_system = object.starts_with("sys.");
    if (only_objects ? !is_system || !word.empty() : !is_system && !word.empty()) offer(object);
    if (!only_objects && !word.empty() && (!is_system || upper_sql.find(upper_case(object)) != std::string::npos))
      std::ranges::for_each(columns, offer);
  }
  if (word.empty() || (only_objects && !choices.empty())) return {choices.begin(), choices.end()};
  for (std::string keyword : keywords_) {
    if (!keyword.starts_with(start)) continue;
    for (char& c : keyword) c = word != start && c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    choices.insert(keyword);
  }
  return {choices.begin(), choices.end()};
}

}  // namespace weir::client
