#include "executor/platform/web_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>

#include "executor/platform/url.h"
#include "parser/user_error.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"

namespace weir {
namespace {

struct Exchange {
  CURL* curl;
  const WebRequest& request;
  const std::stop_token& stop;
  WebResponse response{};
  bool is_cut_short = false;
  /// What `WebRequest::take_body` threw, which must not pass through curl.
  std::exception_ptr failure{};
};

size_t take_body(char* data, size_t /*one*/, size_t size, Exchange* exchange) try {
  curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &exchange->response.status);
  if (exchange->request.take_body && exchange->response.is_success()) {
    exchange->request.take_body({data, size});
    return size;
  }
  std::string& body = exchange->response.body;
  const size_t taken = std::min(size, exchange->request.most_reply_bytes - body.size());
  body.append(data, taken);
  exchange->is_cut_short = taken < size;
  return taken;
} catch (...) {
  exchange->failure = std::current_exception();
  return 0;
}

size_t take_header(char* data, size_t /*one*/, size_t size, Exchange* exchange) {
  constexpr size_t most_headers = 200;
  const std::string_view line(data, size);
  const size_t colon = line.find(':');
  if (colon != std::string_view::npos && exchange->response.headers.size() < most_headers)
    exchange->response.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  return size;
}

int is_stopped(Exchange* exchange, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
               curl_off_t /*sent*/) {
  return exchange->stop.stop_requested() ? 1 : 0;
}

void set_access(CURL* curl, const WebRequest& request) {
  if (!request.certificates.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, request.certificates.c_str());
  if (request.user.empty() && request.password.empty()) return;
  curl_easy_setopt(curl, CURLOPT_USERNAME, request.user.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, request.password.c_str());
  if (!request.aws_scope.empty()) curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, ("aws:amz:" + request.aws_scope).c_str());
}

void set_timeout(CURL* curl, const WebRequest& request) {
  const auto millis = static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(request.timeout).count());
  curl_easy_setopt(curl, request.take_body ? CURLOPT_CONNECTTIMEOUT_MS : CURLOPT_TIMEOUT_MS, millis);
  if (!request.take_body) return;
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (millis + 999) / 1000);
}

/// The same text each time for the same cause, which curl's own has not.
UserError failure(CURL* curl, CURLcode code, const char* detail, const WebRequest& request) {
  long cause = 0;
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &cause);
  const std::string origin = Url::parse(request.url).value_or(Url{}).origin();
  if (code == CURLE_ABORTED_BY_CALLBACK)
    return {ErrorCode::cancelled, fmt::format("a request to {} was cancelled", origin)};
  if (code == CURLE_OPERATION_TIMEDOUT)
    return {ErrorCode::io, fmt::format("{} did not answer within {}", origin, to_string(request.timeout))};
  return {ErrorCode::io, fmt::format("cannot reach {}: {}", origin,
                                     code == CURLE_COULDNT_CONNECT && cause != 0
                                         ? std::system_category().message(static_cast<int>(cause))
                                     : *detail != 0 ? detail
                                                    : curl_easy_strerror(code))};
}

}  // namespace

WebClient::WebClient() : curl_(nullptr, curl_easy_cleanup) {}

WebResponse WebClient::send(const WebRequest& request, const std::stop_token& stop) {
  if (!curl_) curl_.reset(curl_easy_init());
  CURL* curl = curl_.get();
  curl_easy_reset(curl);

  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  // Otherwise a large body waits for a second on servers that do not answer it. A signature would count it in.
  if (request.aws_scope.empty()) headers.reset(curl_slist_append(headers.release(), "Expect:"));

  Exchange exchange{curl, request, stop};
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  // A proxy would take a loopback address for its own, and would see the request's password.
  if (Url::parse(request.url).value_or(Url{}).is_loopback()) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "POST" || request.method == "PUT") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  }
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "weir");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  set_timeout(curl, request);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &exchange);
  set_access(curl, request);

  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (exchange.failure) std::rethrow_exception(exchange.failure);
  if (code != CURLE_OK && !exchange.is_cut_short) throw failure(curl, code, detail.data(), request);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &exchange.response.status);
  return std::move(exchange.response);
}

}  // namespace weir
