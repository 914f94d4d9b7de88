#include "executor/connector/kafka/schema_registry.h"

#include <fmt/format.h>

#include <charconv>

#include "executor/connector/sink.h"
#include "executor/expression/json_values.h"
#include "executor/format/typed/typed_file.h"
#include "executor/platform/url.h"
#include "parser/value/json_printer.h"

namespace weir::kafka {
namespace {

constexpr std::array registry_formats{"avro-confluent", "debezium-avro-confluent"};

/// Flink lets an option of a format start with its side. A key goes by the value's registry, unless it has its own.
std::string registry_setting(const Options& options, std::string_view side, std::string_view name,
                             bool is_shared = true) {
  for (const std::string& start : {fmt::format("{}.", side), std::string("value."), std::string()}) {
    for (const char* format : registry_formats) {
      if (const ast::Option* option = options.find(fmt::format("{}{}.{}", start, format, name)))
        return option->value.text;
    }
    if (!is_shared && side == "key") break;
  }
  return {};
}

/// The text of a member of a reply, or nothing.
std::string reply_member(const WebResponse& response, std::string_view name) {
  std::string json;
  std::string buffer;
  JsonSplitter splitter;
  if (!is_valid_utf8(response.body) || !append_canonical_json(json, response.body)) return {};
  for (const auto& [key, value] : splitter.split(json)) {
    if (!key.empty() && unquoted_json(key, buffer) == name)
      return std::string(value.starts_with('"') ? unquoted_json(value, buffer) : value);
  }
  return {};
}

}  // namespace

std::vector<std::string> with_registry_options(std::vector<std::string> options) {
  for (const char* side : {"", "key.", "value."}) {
    for (const char* format : registry_formats) {
      for (const char* name : {"url", "subject", "basic-auth.credentials-source", "basic-auth.user-info",
                               "bearer-auth.credentials-source", "bearer-auth.token"})
        options.push_back(fmt::format("{}{}.{}", side, format, name));
    }
  }
  return options;
}

SchemaRegistry::SchemaRegistry(const Options& options, std::string_view side, std::stop_token stop)
    : side_(side), subject_(registry_setting(options, side, "subject", false)), stop_(std::move(stop)) {
  const std::optional<Url> url = Url::parse(registry_setting(options, side, "url"));
  if (!url || !url->is_http())
    throw options.error("avro-confluent.url",
                        "Avro in Kafka needs 'avro-confluent.url', the URL of its schema registry");
  origin_ = url->origin();
  request_.url = origin_ + url->path + (url->path.ends_with('/') ? "" : "/");
  request_.headers = {"Content-Type: application/vnd.schemaregistry.v1+json"};
  request_.timeout = std::chrono::seconds{10};
  request_.most_reply_bytes = size_t{8} << 20U;
  if (const char* const authorities = std::getenv("WEIR_CA_FILE")) request_.certificates = authorities;
  const std::string login = registry_setting(options, side, "basic-auth.user-info");
  request_.user = login.empty() ? url->user : login.substr(0, login.find(':'));
  request_.password = login.empty() ? url->password : login.substr(std::min(request_.user.size() + 1, login.size()));
  const std::string token = registry_setting(options, side, "bearer-auth.token");
  if (printable(token) != token)
    throw UserError(ErrorCode::invalid, "the token for the schema registry has a control character");
  if (!token.empty()) request_.headers.push_back("Authorization: Bearer " + token);
}

UserError SchemaRegistry::failure(std::string_view cause) const {
  return {ErrorCode::io, fmt::format("the schema registry at {} {}", origin_, cause)};
}

/// It returns an answer that the thing is not there, or is refused for what it is.
WebResponse SchemaRegistry::send(const std::string& path, std::string_view body) {
  WebRequest request = request_;
  request.method = body.empty() ? "GET" : "POST";
  request.url += path;
  request.body = body;
  WebResponse response = client_.send(request, stop_);
  const bool is_answer = response.is_success() || (body.empty() ? reply_member(response, "error_code") == "40403"
                                                                : response.status == 409 || response.status == 422);
  if (is_answer) return response;
  const std::string message = reply_member(response, "message");
  throw failure(
      fmt::format("answered with the status {}{}", response.status, message.empty() ? "" : ": " + shown(message)));
}

void SchemaRegistry::check() { send("subjects"); }

const AvroSchema* SchemaRegistry::find(uint32_t id) {
  if (const auto known = known_.find(id); known != known_.end()) return known->second.get();
  const WebResponse response = send(fmt::format("schemas/ids/{}", id));
  if (!response.is_success()) return nullptr;
  const std::string schema = reply_member(response, "schema");
  if (schema.empty()) throw failure("answered with something that is no schema");
  if (const std::string type = reply_member(response, "schemaType"); !type.empty() && type != "AVRO")
    throw BrokenBytes(fmt::format("has a schema of the type {}, and not of Avro", shown(type)));
  auto parsed = std::make_unique<const AvroSchema>(schema);
  return (known_[id] = std::move(parsed)).get();
}

std::string SchemaRegistry::add(const std::string& topic, const std::string& schema) {
  const std::string subject = subject_.empty() ? fmt::format("{}-{}", topic, side_) : subject_;
  std::string body = R"({"schema":)";
  append_json_string(body, schema);
  const WebResponse response = send(fmt::format("subjects/{}/versions", percent_encoded(subject)), body += '}');
  if (!response.is_success())
    throw Obstacle(failure(fmt::format("refuses the sink's schema for the subject {}: {}", shown(subject),
                                       printable(reply_member(response, "message").substr(0, 500))))
                       .what(),
                   "make the view's columns fit the subject's schema, or choose another with 'avro-confluent.subject'");
  const std::string text = reply_member(response, "id");
  uint32_t id = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), id).ec != std::errc{})
    throw failure("answered with no id");
  std::string start(1, '\0');
  append_bytes(start, __builtin_bswap32(id));
  return start;
}

}  // namespace weir::kafka
