#include "server/auth/access.h"

#include <arpa/inet.h>
#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "parser/value/text.h"
#include "server/auth/signed_tokens.h"

namespace weir {

namespace {

/// Nothing unless it is a scheme, a host, perhaps a port, and nothing else.
std::optional<boost::urls::url_view> as_origin(const std::string& text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->has_userinfo() || !url->encoded_path().empty() || url->has_query() || url->has_fragment())
    return std::nullopt;
  return url->encoded_host().empty() ? std::nullopt : std::optional{*url};
}

bool is_loopback_origin(const std::string& text) {
  const auto url = as_origin(text);
  return url && (url->scheme_id() == boost::urls::scheme::http || url->scheme_id() == boost::urls::scheme::https) &&
         is_loopback(std::string(url->encoded_host_address()));
}

/// As a browser sends it.
std::string normal_origin(const std::string& given) {
  std::string origin = lower_case(given);
  if (origin.ends_with('/')) origin.pop_back();
  if (!as_origin(origin) || origin.find('*') != std::string::npos) {
    throw UserError(
        ErrorCode::invalid,
        fmt::format("--allow-origin takes one site, such as https://dash.example.com, not {}", shown(given)));
  }
  if (origin.ends_with(origin.starts_with("https:") ? ":443" : ":80")) origin.erase(origin.rfind(':'));
  return origin;
}

/// Its time depends only on the size of `given`.
bool matches(std::string_view given, const std::string& token) {
  volatile size_t difference = given.size() ^ token.size();
  for (size_t i = 0; i < given.size(); ++i)
    difference = difference | static_cast<unsigned char>(given[i] ^ token[i % (token.size() + 1)]);
  return difference == 0 && !token.empty();
}

void check_tokens(const Tokens& tokens) {
  const auto& [owner, reader, sender, keys] = tokens;
  const auto refuse = [](const char* why) { throw UserError(ErrorCode::invalid, why); };
  if (owner.empty() && !(reader + sender).empty())
    refuse("WEIR_READ_TOKEN and WEIR_INGEST_TOKEN need a WEIR_TOKEN too");
  if (!std::ranges::all_of(owner + reader + sender, [](char c) { return c > ' ' && c <= '~'; }))
    refuse("a token must be printable ASCII with no spaces; openssl rand -hex 32 makes a good one");
  if (!owner.empty() && (reader == owner || sender == owner || (!reader.empty() && reader == sender)))
    refuse("WEIR_TOKEN, WEIR_READ_TOKEN and WEIR_INGEST_TOKEN must differ");
  if (keys[0].empty() && keys[1].empty()) return;
  if (owner.empty()) refuse("WEIR_SIGNING_KEY needs a WEIR_TOKEN too");
  check_signing_key(keys[0], "WEIR_SIGNING_KEY");
  if (!keys[1].empty()) check_signing_key(keys[1], "WEIR_SIGNING_KEY_OLD");
  for (const std::string& token : {owner, reader, sender}) {
    if (!token.empty() && std::ranges::count(keys, token) > 0) refuse("a signing key must differ from each token");
  }
}

}  // namespace

bool is_loopback(std::string_view host) {
  const std::string text(host);
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, text.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24U == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, text.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return same_name(host, "localhost");
}

Access::Access(Tokens tokens, const std::vector<std::string>& origins)
    : tokens_(std::move(tokens)),
      key_secret_(keyed_hash(tokens_.signing_keys[0], "keys")),
      cursor_secret_(keyed_hash(tokens_.signing_keys[0], "cursors")) {
  check_tokens(tokens_);
  std::ranges::transform(origins, std::back_inserter(origins_), normal_origin);
}

Role Access::role_of(std::string_view token) const {
  const bool is_owner = matches(token, tokens_.owner);
  const bool is_reader = matches(token, tokens_.reader);
  const bool is_sender = matches(token, tokens_.sender);
  return is_owner || !has_tokens() ? Role::owner : is_reader ? Role::reader : is_sender ? Role::sender : Role::none;
}

bool Access::trusts(const std::string& origin) const {
  return is_loopback_origin(origin) || std::ranges::count(origins_, origin) > 0;
}

std::string_view Access::admit(const RequestHead& head) const {
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view given = head.authorization;
  if (has_tokens())
    return same_name(given.substr(0, scheme.size()), scheme) ? trimmed(given.substr(scheme.size())) : "";
  if (!head.host || !is_loopback_origin("http://" + *head.host)) {
    throw UserError(
        ErrorCode::forbidden,
        fmt::format(
            "the Host {} is not a loopback address; use localhost or 127.0.0.1, or give the server a WEIR_TOKEN",
            shown(head.host.value_or(""))));
  }
  if (head.origin && !trusts(*head.origin)) {
    throw UserError(ErrorCode::forbidden,
                    fmt::format("the Origin {} is not a loopback address; see --allow-origin", shown(*head.origin)));
  }
  return {};
}

}  // namespace weir
