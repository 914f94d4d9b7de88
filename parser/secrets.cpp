#include "parser/secrets.h"

#include <algorithm>
#include <array>
#include <vector>

#include "parser/plain_tokens.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr size_t npos = std::string_view::npos;

/// A key that is misspelt counts too, since the error about it shows its line.
bool names_secret(std::string_view key) {
  static constexpr std::array parts{"password",      "passwd",  "passphrase", "secret",   "token",  "credential",
                                    "authorization", "jaas",    "api-key",    "api_key",  "apikey", "access-key",
                                    "private-key",   "key.pem", "headers.",   "user-info"};
  static const std::vector<std::string> last_words{"password", "secret"};
  const std::string name = lower_case(key);
  const std::string last_word = name.substr(name.find_last_of("._-") + 1);
  return std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != npos; }) || last_word == "pwd" ||
         last_word == "pass" || nearest_name(last_word, last_words);
}

/// Whether `text` only names a variable, as in `${KEY}` or `… password="${KEY}";`. In a header or a URL, a word may
/// stand before the variable, as in `Bearer ${KEY}` or `key=${KEY}`.
bool is_only_named(std::string_view key, std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\"'; ") + 1);
  const size_t start = text.rfind("${");
  if (start == npos || !text.ends_with('}') || !is_plain_name(text.substr(start + 2, text.size() - start - 3)))
    return false;
  const std::string_view before = text.substr(0, start);
  const bool takes_word = !names_secret(key) || lower_case(key).starts_with("headers.");
  return before.empty() || before.ends_with("password=\"") ||
         (takes_word && (before.ends_with(' ') || before.ends_with('=')) && is_plain_name(before.substr(0, start - 1)));
}

bool is_postgres_url(std::string_view url) {
  return url.starts_with("postgres://") || url.starts_with("postgresql://") || url.starts_with("jdbc:postgresql://");
}

bool is_harmless_for_postgres(const std::string& parameter) {
  static constexpr std::array names{"user", "sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding"};
  return std::ranges::count(names, parameter.substr(0, parameter.find('='))) > 0;
}

/// A URL's query can hold a key under any name, and a long user name or a long step of its path is often a token.
/// PostgreSQL's URLs have no tokens.
std::vector<std::string_view> secret_parts(std::string_view key, std::string_view value) {
  if (names_secret(key)) return {value};
  const size_t scheme_end = value.find("://");
  if (scheme_end == npos || value.starts_with("file:")) return {};
  const bool is_postgres = is_postgres_url(value);
  const size_t least_token_bytes = is_postgres ? npos : 20;
  std::vector<std::string_view> parts;
  value.remove_prefix(scheme_end + 3);
  if (const size_t at = value.rfind('@'); at != npos) {
    const size_t start = value.find(':') < at ? value.find(':') + 1 : 0;
    // The sign may be in a password or in the query, so all that follows may be secret too.
    if (value.find('?') < at) return {value.substr(start < value.find('?') ? start : 0)};
    if (start > 0 || at >= least_token_bytes) parts.push_back(value.substr(start, at - start));
    value.remove_prefix(at);
  }
  const size_t query = value.find('?');
  const std::string_view address = value.substr(0, query);
  for (size_t slash = address.find('/'); slash != npos; slash = address.find('/', slash + 1)) {
    const std::string_view step = address.substr(slash + 1, address.find('/', slash + 1) - slash - 1);
    if (step.size() >= least_token_bytes) parts.push_back(step);
  }
  if (query == npos) return parts;
  if (!is_postgres || !std::ranges::all_of(split_trimmed(value.substr(query + 1), '&'), is_harmless_for_postgres))
    parts.push_back(value.substr(query + 1));
  return parts;
}

void add_secrets(std::string_view key, std::string_view value, std::vector<std::string_view>& secrets) {
  for (const std::string_view part : secret_parts(key, value)) {
    if (!part.empty() && !is_only_named(key, part)) secrets.push_back(part);
  }
}

/// Finds the secrets of every `'key' = 'value'` in valid SQL, in order.
std::vector<std::string_view> secrets_in(std::string_view script) {
  std::vector<std::string_view> secrets;
  std::string_view key;
  while (!script.empty()) {
    // A hint can hold options.
    if (script.starts_with("/*+")) script.remove_prefix(2);
    const std::string_view token = syntax::take_token(script);
    if (syntax::is_blank(token) || token == "=") continue;
    const bool is_string = token[0] == '\'' && token.size() > 1;
    const std::string_view text = is_string ? token.substr(1, token.size() - (token.ends_with('\'') ? 2 : 1)) : "";
    if (is_string && !key.empty()) add_secrets(key, text, secrets);
    key = key.empty() ? text : "";
  }
  return secrets;
}

bool is_quote(char c) { return c == '\'' || c == '"' || c == '`'; }
bool is_in_key(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_'; }

/// Returns the value that `text` starts with. A quote closes it only where a value can end, so that a quote which was
/// not doubled stays inside.
std::string_view loose_value(std::string_view text) {
  constexpr std::string_view ends = " \t\r\n,);";
  if (!is_quote(text[0])) return text.substr(0, text.find_first_of(ends));
  size_t close = text.find(text[0], 1);
  while (close < text.size() - 1 && ends.find(text[close + 1]) == npos) close = text.find(text[0], close + 1);
  return text.substr(1, close == npos ? npos : close - 1);
}

/// Returns what may be the value of the key that `text` follows, however the two are quoted and separated.
std::string_view value_after_key(std::string_view text) {
  const bool is_key_quoted = !text.empty() && is_quote(text[0]);
  const size_t start = text.find_first_not_of(" \t\r\n=:>", is_key_quoted ? 1 : 0);
  if (start == npos) return {};
  const bool has_separator = text.substr(0, start).find_first_of("=:") != npos;
  const bool is_value = is_quote(text[start]) ? is_key_quoted || has_separator : is_key_quoted && has_separator;
  return is_value ? loose_value(text.substr(start)) : std::string_view{};
}

/// Finds whatever could be a secret in text that may not be valid SQL. It looks inside comments too, and does not rely
/// on quotes being paired.
std::vector<std::string_view> possible_secrets_in(std::string_view script) {
  std::vector<std::string_view> secrets = secrets_in(script);
  for (std::string_view rest = script; !rest.empty();) {
    const std::string_view word{rest.begin(), std::ranges::find_if_not(rest, is_in_key)};
    rest.remove_prefix(std::max<size_t>(word.size(), 1));
    std::string_view value;
    if (rest.starts_with("://")) {
      value = rest.substr(0, rest.find_first_of(" \t\r\n'\"`"));
      if (word != "file") add_secrets("url", value, secrets);
    } else if (!word.empty() && names_secret(word)) {
      value = value_after_key(rest);
      add_secrets(word, value, secrets);
    }
    if (!value.empty()) rest = {value.end(), script.end()};
  }
  return secrets;
}

}  // namespace

bool has_secrets(std::string_view script) { return !secrets_in(script).empty(); }
std::string without_secrets(std::string_view script) {
  std::string out;
  const char* done = script.begin();
  for (const std::string_view secret : secrets_in(script)) {
    out.append(done, secret.begin()).append("***");
    done = secret.end();
  }
  return out.append(done, script.end());
}

std::vector<Span> possible_secrets(std::string_view script) {
  std::vector<Span> spans;
  for (const std::string_view secret : possible_secrets_in(script))
    spans.push_back(
        {static_cast<size_t>(secret.begin() - script.begin()), static_cast<size_t>(secret.end() - script.begin())});
  return spans;
}

}  // namespace weir
