#include <fmt/core.h>

#include <charconv>

#include "executor/column/bytes.h"
#include "executor/connector/connectors.h"
#include "executor/connector/service_address.h"
#include "executor/connector/variables.h"
#include "executor/format/row_writer.h"
#include "executor/platform/web_client.h"
#include "parser/value/text.h"

namespace weir {
namespace {

constexpr std::string_view header_prefix = "headers.";

std::vector<std::string> headers_of(const Options& options) {
  std::vector<std::string> headers;
  for (const auto& [key, value] : options.all()) {
    if (!lower_case(key.text).starts_with(header_prefix)) continue;
    const std::string name = key.text.substr(header_prefix.size());
    if (!is_plain_name(replaced(name, "-", "_")) || printable(value.text) != value.text)
      throw options.error(key.text, "a header needs a plain name, and a value with no control characters");
    for (const char* own : {"Content-Type", "Content-Length", "Transfer-Encoding", "Idempotency-Key"}) {
      if (same_name(name, own)) throw options.error(key.text, fmt::format("Weir sets the header {} itself", own));
    }
    headers.push_back(name + ": " + value.text);
  }
  headers.emplace_back("Content-Type: application/json");
  return headers;
}

Duration asked_pause(WebResponse& response) {
  constexpr int most_seconds = 300;
  const std::string& text = response.headers["retry-after"];
  int seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return std::chrono::seconds{std::clamp(seconds, 0, most_seconds)};
}

/// It never goes on to a later request before the earlier one has been taken.
class WebhookSink final : public Sink {
 public:
  explicit WebhookSink(const SinkDefinition& sink) : sink_(sink), writer_(sink.shape.schema, sink.zone) {}

  SinkTraits traits() const override {
    return {.is_remote = true, .takes_each_commit = true, .relies_on_memory = true};
  }

  Target open(const SinkControl& control) override {
    const Options options = with_variables(sink_.options);
    const Url url = service_url(options, "https://example.com/alerts");
    origin_ = url.origin();
    request_ = {"POST",
                options.required("url"),
                {},
                headers_of(options),
                service_timeout(options, std::chrono::seconds{10}),
                url.user,
                url.password};
    request_.most_reply_bytes = size_t{64} << 10U;
    most_changes_ = static_cast<size_t>(options.integer("batch-size", 1, 1'000'000).value_or(1000));
    control_ = control;
    return {control.remembered()};
  }

  void write(const SinkWrite& write) override {
    constexpr size_t most_bytes = size_t{512} << 10U;
    bool resets = write.resets;
    std::string list;
    size_t count = 0;
    const auto send = [&] {
      post(std::exchange(list, {}), std::exchange(resets, false), write.position);
      count = 0;
    };
    while (const ChangeSetPtr set = write.changes()) {
      for_each_change(*set, [&](const Batch& batch, Row row, bool /*is_erased*/) {
        writer_.append_change(list += list.empty() ? "" : ",", batch, row);
        if (++count == most_changes_ || list.size() >= most_bytes) send();
      });
    }
    // A receiver that has never been sent anything has nothing to clear.
    if (count > 0 || (resets && control_.memory)) send();
  }

 private:
  void post(const std::string& changes, bool resets, const SinkPosition& position) {
    std::string body = R"({"type":"changes","id":)";
    append_json_string(body, sink_.name);
    body += fmt::format(R"({},"changes":[{}]}})", resets ? R"(,"reset":true)" : "", changes);
    WebRequest request = request_;
    request.body = body;
    request.headers.push_back(fmt::format("Idempotency-Key: {}-{}-{}-{:016x}", position.run, position.generation,
                                          static_cast<uint64_t>(position.position), hash_bytes(body)));
    while (true) {
      Duration pause{};
      try {
        WebResponse response = client_.send(request, control_.stop);
        if (response.is_success()) return;
        pause = asked_pause(response);
        throw UserError(ErrorCode::io,
                        fmt::format("{} answered with the status {}{}", origin_, response.status,
                                    response.status / 100 == 3 ? ", and redirects are not followed" : ""));
      } catch (const UserError& error) {
        control_.pause_after(error, pause);
      }
    }
  }

  const SinkDefinition& sink_;
  RowWriter writer_;
  SinkControl control_;
  std::string origin_;
  WebRequest request_;
  size_t most_changes_ = 0;
  WebClient client_;
};

std::unique_ptr<Sink> make(const SinkDefinition& sink, const ConnectorContext& /*context*/) {
  return std::make_unique<WebhookSink>(sink);
}

}  // namespace

Connector webhook_connector() {
  return {{"webhook",
           ConnectorSignature::Role::sink,
           {"url", "username", "password", "headers.*", "timeout", "batch-size"}},
          nullptr,
          make};
}

}  // namespace weir
