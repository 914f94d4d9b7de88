#include "executor/platform/url.h"

#include <curl/curl.h>

#include <memory>

#include "parser/value/text.h"

namespace weir {
namespace {

std::string taken(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

}  // namespace

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (text.find('\0') != std::string::npos ||
      curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* value = nullptr;
    curl_url_get(url.get(), which, &value, flags);
    return taken(value);
  };
  if (part(CURLUPART_HOST).empty()) return std::nullopt;
  return Url{part(CURLUPART_SCHEME),
             part(CURLUPART_USER, CURLU_URLDECODE),
             part(CURLUPART_PASSWORD, CURLU_URLDECODE),
             part(CURLUPART_HOST),
             part(CURLUPART_PORT),
             part(CURLUPART_PATH),
             part(CURLUPART_QUERY)};
}

bool Url::is_loopback() const {
  const std::string name = lower_case(host.ends_with('.') ? host.substr(0, host.size() - 1) : host);
  // curl has already written addresses in their usual form.
  const bool is_address = name.find_first_not_of("0123456789.") == std::string::npos;
  return name == "localhost" || name.ends_with(".localhost") || name == "[::1]" ||
         (is_address && name.starts_with("127."));
}

std::string percent_encoded(std::string_view text) {
  return text.empty() ? "" : taken(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

std::string percent_decoded(std::string_view text) {
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> plain(
      curl_easy_unescape(nullptr, std::string(text).c_str(), 0, &size), curl_free);
  if (!plain) throw std::bad_alloc();
  return {plain.get(), static_cast<size_t>(size)};
}

}  // namespace weir
