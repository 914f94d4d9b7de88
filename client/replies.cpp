#include "client/replies.h"

#include <boost/url/parse.hpp>

#include <algorithm>
#include <charconv>
#include <random>
#include <thread>

namespace weir::client {

Address address_of(const std::string& url) {
  const std::string whole = url.find("://") == std::string::npos ? "http://" + url : url;
  const auto parsed = boost::urls::parse_uri(whole);
  const bool has_tls = parsed && parsed->scheme_id() == boost::urls::scheme::https;
  if (!parsed || (parsed->scheme_id() != boost::urls::scheme::http && !has_tls) || parsed->encoded_host().empty() ||
      parsed->has_userinfo() || parsed->encoded_path().size() > 1 || (parsed->has_port() && parsed->port_number() == 0))
    throw Error("invalid", "the URL must be http://HOST:PORT or https://HOST:PORT, such as http://127.0.0.1:7878");
  const uint16_t usual_port = has_tls ? 443 : whole == url ? 80 : Address{}.port;
  return {parsed->host_address(), parsed->has_port() ? parsed->port_number() : usual_port, has_tls};
}

Error error_in(const Json& error) {
  Error read(error["code"].text, error["message"].text);
  read.line = count_in(error["line"]);
  read.column = count_in(error["column"]);
  return read;
}

Error network_error(const std::system_error& cause, const std::string& url) {
  if (cause.code() == std::errc::operation_canceled) return cancellation();
  if (cause.code() == std::errc::connection_refused) return {"unreachable", "no server answers at " + url};
  return {"unreachable", "the connection to " + url + " failed: " + cause.code().message()};
}

Error cancellation() { return {"cancelled", "cancelled"}; }

Error foreign_reply(const std::string& url) {
  return {"unreachable", "what answers at " + url + " is not a Weir server"};
}

std::vector<Column> columns_in(const Json& list) {
  std::vector<Column> columns;
  columns.reserve(list.items.size());
  for (const Json& column : list.items) columns.push_back({column["name"].text, column["type"].text});
  return columns;
}

std::vector<std::string> texts_in(const Json& list) {
  std::vector<std::string> texts(list.items.size());
  std::ranges::transform(list.items, texts.begin(), &Json::text);
  return texts;
}

uint64_t count_in(const Json& number) {
  uint64_t count = 0;
  std::from_chars(number.text.data(), number.text.data() + number.text.size(), count);
  return count;
}

std::chrono::milliseconds pause_after(size_t failures) {
  const unsigned most = 100U << std::min<size_t>(failures, 5);
  return std::chrono::milliseconds{most / 2 + std::random_device{}() % (most / 2)};
}

void sleep_until(std::chrono::steady_clock::time_point time, const Options& options) {
  using Clock = std::chrono::steady_clock;
  while (Clock::now() < time) {
    if (options.is_cancelled && options.is_cancelled()) throw cancellation();
    std::this_thread::sleep_until(std::min(time, Clock::now() + std::chrono::milliseconds{50}));
  }
}

}  // namespace weir::client
