#include "parser/secrets.h"

#include <algorithm>
#include <array>
#include <vector>

#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t npos = std::string_view::npos;

bool names_secret(std::string_view key) {
  static constexpr std::array words{"password",      "passwd",      "secret",  "token",   "credential",
                                    "authorization", "jaas",        "api-key", "api_key", "apikey",
                                    "access-key",    "private-key", "key.pem", "headers."};
  const std::string name = lower_case(key);
  return std::ranges::any_of(words, [&](const char* word) { return name.find(word) != npos; });
}

/// Such as `${KEY}`, `Bearer ${KEY}`, `key=${KEY}` or `… password="${KEY}";`.
bool is_only_named(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\"'; ") + 1);
  const size_t start = text.rfind("${");
  if (start == npos || !text.ends_with('}') || !is_plain_name(text.substr(start + 2, text.size() - start - 3)))
    return false;
  const std::string_view before = text.substr(0, start);
  return before.empty() || before.ends_with("password=\"") ||
         ((before.ends_with(' ') || before.ends_with('=')) && is_plain_name(before.substr(0, start - 1)));
}

/// A URL's query can hold a key under any name, and a user with no password or a long step of its path is often a
/// token.
std::vector<std::string_view> secret_parts(std::string_view key, std::string_view value) {
  if (names_secret(key)) return {value};
  const size_t scheme_end = value.find("://");
  if (scheme_end == npos || value.starts_with("file:")) return {};
  std::vector<std::string_view> parts;
  value.remove_prefix(scheme_end + 3);
  if (const size_t at = value.rfind('@'); at != npos) {
    const size_t colon = value.find(':');
    parts.push_back(colon < at ? value.substr(colon + 1, at - colon - 1) : value.substr(0, at));
    value.remove_prefix(at);
  }
  const size_t query = value.find('?');
  const std::string_view address = value.substr(0, query);
  constexpr size_t least_token_bytes = 20;
  for (size_t slash = address.find('/'); slash != npos; slash = address.find('/', slash + 1)) {
    const std::string_view step = address.substr(slash + 1, address.find('/', slash + 1) - slash - 1);
    if (step.size() >= least_token_bytes) parts.push_back(step);
  }
  if (query != npos) parts.push_back(value.substr(query + 1));
  return parts;
}

/// Takes a comment, a quoted name or string, or else one byte.
std::string_view take_token(std::string_view& text) {
  size_t last = 0;
  if (text.starts_with("--")) {
    last = text.find('\n');
  } else if (text.starts_with("/*") && !text.starts_with("/*+")) {
    last = std::min(text.find("*/", 2), text.size()) + 1;
  } else if (const char quote = text[0]; quote == '\'' || quote == '"' || quote == '`') {
    last = text.find(quote, 1);
    while (last < text.size() - 1 && text[last + 1] == quote) last = text.find(quote, last + 2);
  }
  const std::string_view token = text.substr(0, std::min(last, text.size()) + 1);
  text.remove_prefix(token.size());
  return token;
}

/// Those of every `'key' = 'value'`, in order.
std::vector<std::string_view> secrets_in(std::string_view script) {
  std::vector<std::string_view> secrets;
  std::string_view key;
  while (!script.empty()) {
    const std::string_view token = take_token(script);
    if (is_space(token[0]) || token == "=" || token.starts_with("--") || token.starts_with("/*")) continue;
    if (token[0] == '\'' && !key.empty()) {
      const std::string_view value = token.substr(1, token.size() - (token.ends_with('\'') ? 2 : 1));
      for (const std::string_view part : secret_parts(key, value)) {
        if (!part.empty() && !is_only_named(part)) secrets.push_back(part);
      }
    }
    key = token[0] == '\'' && key.empty() ? token : "";
  }
  return secrets;
}

std::string masked(std::string_view script, bool keeps_sizes) {
  std::string out;
  const char* done = script.begin();
  for (const std::string_view secret : secrets_in(script)) {
    out.append(done, secret.begin());
    for (const char byte : keeps_sizes ? secret : "...") out += byte == '\n' ? byte : '*';
    done = secret.end();
  }
  return out.append(done, script.end());
}

}  // namespace

bool has_secrets(std::string_view script) { return !secrets_in(script).empty(); }
std::string without_secrets(std::string_view script) { return masked(script, false); }
std::string with_secrets_starred(std::string_view script) { return masked(script, true); }

}  // namespace weir
