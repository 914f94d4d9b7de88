#include "executor/connector/service_address.h"

namespace weir {

Url service_url(const Options& options, const std::string& example) {
  const Url wanted = Url::parse(example).value();
  std::optional<Url> url = Url::parse(options.required("url"));
  if (!url || (wanted.is_http() ? !url->is_http() : url->scheme != wanted.scheme && url->scheme != wanted.scheme + 's'))
    throw options.error("url", "'url' must be like " + example);
  if (const ast::Option* user = options.find("username")) url->user = user->value.text;
  if (const ast::Option* password = options.find("password")) url->password = password->value.text;
  return *url;
}

Duration service_timeout(const Options& options, Duration fallback) {
  const Duration timeout = options.duration("timeout", fallback).value_or(Duration{});
  if (timeout == Duration{} || timeout > std::chrono::hours{1})
    throw options.error("timeout", "'timeout' must be positive, and at most an hour");
  return timeout;
}

}  // namespace weir
