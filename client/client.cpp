#include "client/client.h"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <random>

#include "client/json_reader.h"
#include "client/replies.h"

namespace weir::client {
namespace {

std::string encoded(const std::string& text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string random_key() {
  std::random_device random;
  std::string key = "client";
  for (int part = 0; part < 4; ++part) key += '-' + std::to_string(random());
  return key;
}

class Collector final : public ResultHandler {
 public:
  void begin(std::vector<Column> columns) override { results.push_back({std::move(columns)}); }
  void row(Json row) override { results.back().rows.push_back(std::move(row)); }
  void end(std::vector<std::string> notices) override { results.back().notices = std::move(notices); }

  std::vector<Result> results;
};

}  // namespace

Client::Client(Options options) : options_(std::move(options)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

/// Gives the reply, or null if `take_body` has had it.
Json Client::request(const std::string& method, const std::string& target, const std::string& body, Headers headers,
                     const std::function<void(std::string_view)>& take_body) try {
  if (!options_.token.empty()) headers["Authorization"] = "Bearer " + options_.token;
  // After any failure it is dropped.
  std::unique_ptr<HttpConnection> connection = std::move(connection_);
  if (!connection) connection = std::make_unique<HttpConnection>(address_of(options_.url), options_.is_cancelled);
  const Response response = connection->request(method, target, body, headers, take_body);
  Json reply = response.status == 200 && take_body ? Json{} : Json::parse(response.body);
  if (response.status == 503) throw Error("unreachable", reply["error"]["message"].text);
  if (response.status != 200)
    throw reply["error"]["code"].is_null() ? foreign_reply(options_.url) : error_in(reply["error"]);
  connection_ = std::move(connection);
  return reply;
} catch (const std::system_error& cause) {
  throw network_error(cause, options_.url);
} catch (const std::invalid_argument&) {
  throw foreign_reply(options_.url);
}

std::vector<Result> Client::query(const std::string& sql) {
  Collector collector;
  query(sql, collector);
  return std::move(collector.results);
}

void Client::query(const std::string& sql, ResultHandler& handler) {
  JsonReader reader([&handler](std::span<const Json> outer, Json& value) {
    if (outer.size() == 1 && value.name == "error") throw error_in(value);
    if (outer.size() < 2 || outer[1].name != "results") return false;
    if (outer.size() == 3 && value.name == "columns") handler.begin(columns_in(value));
    if (outer.size() == 2) handler.end(texts_in(value["notices"]));
    const bool is_row = outer.size() == 4 && outer[3].name == "rows";
    if (is_row) handler.row(std::move(value));
    return is_row || outer.size() == 2;
  });
  std::string target = "/v1/sql";
  for (const auto& [key, value] : options_.settings)
    target += (target.ends_with("/sql") ? '?' : '&') + encoded(key) + '=' + encoded(value);
  // A script cannot be tried again, so it must not meet a connection that the server has closed for being idle.
  connection_.reset();
  request("POST", target, sql, {}, [&reader](std::string_view piece) { reader.read(piece); });
  if (!reader.is_done()) throw foreign_reply(options_.url);
}

Receipt Client::send(const std::string& stream, const std::string& rows, const SendOptions& how) {
  Headers headers{{"Idempotency-Key", how.idempotency_key.empty() ? random_key() : how.idempotency_key}};
  if (!how.content_type.empty()) headers["Content-Type"] = how.content_type;
  const std::string target =
      "/v1/streams/" + encoded(stream) + "?first-line=" + std::to_string(how.first_line) +
      (how.partition.empty() ? "" : "&partition=" + encoded(how.partition)) +
      (how.decimal_separator.empty() ? "" : "&csv.decimal-separator=" + encoded(how.decimal_separator));
  const Json reply = retrying(how, [&] { return request("POST", target, rows, headers); });
  return {count_in(reply["accepted"]), count_in(reply["duplicates"]), count_in(reply["rejected"]),
          texts_in(reply["notices"])};
}

std::vector<Column> Client::input_columns(const std::string& stream, const SendOptions& how) {
  return columns_in(retrying(how, [&] { return request("GET", "/v1/streams/" + encoded(stream), "", {}); })["columns"]);
}

std::map<std::string, std::string> Client::input_options(const std::string& stream, const SendOptions& how) {
  const Json reply = retrying(how, [&] { return request("GET", "/v1/streams/" + encoded(stream), "", {}); });
  std::map<std::string, std::string> options;
  for (const Json& option : reply["options"].items) options[option.name] = option.text;
  return options;
}

Json Client::retrying(const SendOptions& how, const std::function<Json()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + how.patience;
  for (size_t failures = 0;; ++failures) {
    const bool reuses_connection = connection_ != nullptr;
    try {
      return attempt();
    } catch (const Error& error) {
      // The server may only have closed it for being idle.
      if (reuses_connection && error.code == "unreachable") continue;
      const auto next_attempt = std::chrono::steady_clock::now() + pause_after(failures);
      if (!error.may_pass() || next_attempt > deadline) throw;
      if (how.on_retry) how.on_retry(error);
      sleep_until(next_attempt, options_);
    }
  }
}

}  // namespace weir::client
