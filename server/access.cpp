#include "server/access.h"

#include <arpa/inet.h>
#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "parser/user_error.h"
#include "parser/value/text.h"

namespace weir {

bool is_loopback_origin(const std::string& url) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->has_userinfo() || !parsed->encoded_path().empty() || parsed->has_query() ||
      parsed->has_fragment())
    return false;
  const bool is_web =
      parsed->scheme_id() == boost::urls::scheme::http || parsed->scheme_id() == boost::urls::scheme::https;
  return is_web && is_loopback(std::string(parsed->encoded_host_address()));
}

bool is_loopback(std::string_view host) {
  const std::string text(host);
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, text.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24U == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, text.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return same_name(host, "localhost");
}

void check_access(const RequestHead& head) {
  if (!head.host || !is_loopback_origin("http://" + *head.host)) {
    throw UserError(ErrorCode::forbidden,
                    fmt::format("the Host {} is not a loopback address; use localhost or 127.0.0.1",
                                shown(head.host.value_or(""))));
  }
  if (head.origin && !is_loopback_origin(*head.origin)) {
    throw UserError(ErrorCode::forbidden, fmt::format("the Origin {} is not a loopback address", shown(*head.origin)));
  }
}

}  // namespace weir
