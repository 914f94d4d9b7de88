#include <algorithm>
#include <array>

#include "parser/parser.h"
#include "parser/syntax_tree.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr std::string_view mask = "***";

bool names_secret(std::string_view key) {
  static constexpr std::array words{"password",      "passwd",      "secret",  "token",   "credential",
                                    "authorization", "jaas",        "api-key", "api_key", "apikey",
                                    "access-key",    "private-key", "key.pem"};
  const std::string name = lower_case(key);
  return std::ranges::any_of(words, [&](const char* word) { return name.find(word) != std::string::npos; });
}

/// A URL's query can hold a key under any name, and a user with no password is often a token.
std::string masked_url(std::string url) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == std::string::npos || url.starts_with("file:")) return url;
  const size_t first = scheme_end + 3;
  if (const size_t at = url.rfind('@'); at != std::string::npos && at >= first) {
    const size_t colon = url.find(':', first);
    const size_t from = colon < at ? colon + 1 : first;
    url.replace(from, at - from, mask);
  }
  if (const size_t query = url.find('?', first); query != std::string::npos) url.replace(query + 1, url.size(), mask);
  return url;
}

}  // namespace

std::string without_secrets(std::string_view script) {
  const syntax::Tree tree = syntax::recognize(script);
  std::string masked;
  size_t done = 0;
  for (const syntax::Node node : syntax::Node(tree).descendants(syntax::Kind::option)) {
    const auto [key, value] = syntax::build_option(node);
    masked += script.substr(done, value.span.begin - done);
    masked += quoted_with('\'', names_secret(key.text) ? std::string(mask) : masked_url(value.text));
    done = value.span.end;
  }
  return masked += script.substr(done);
}

}  // namespace weir
