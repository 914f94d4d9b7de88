#include "server/websocket/client_message.h"

#include <boost/json.hpp>
#include <fmt/core.h>

#include "executor/format/json/json_member.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "server/json_parameters.h"
#include "server/wire.h"

namespace weir {
namespace {

namespace json = boost::json;

constexpr size_t max_id_bytes = 1024;

json::object parse_message(std::string_view text) {
  json::error_code error;
  json::value value = json::parse(text, error);
  if (error) throw UserError(ErrorCode::invalid, "the message is not JSON: " + error.message());
  if (!value.is_object())
    throw UserError(ErrorCode::invalid,
                    R"(a message must be an object such as {"type":"subscribe","id":"a","view":"v"})");
  return std::move(value.get_object());
}

std::string text_member(const json::object& message, std::string_view name) {
  const json::value* value = message.if_contains(name);
  if (value == nullptr || value->is_null()) return {};
  if (!value->is_string()) throw UserError(ErrorCode::invalid, fmt::format("{} must be a string", shown(name)));
  return std::string(value->get_string());
}

/// As JSON; `null` if there is none.
std::string id_of(const json::object& message) {
  const json::value* id = message.if_contains("id");
  std::string text = id == nullptr ? "null" : json::serialize(*id);
  if (text.size() > max_id_bytes)
    throw UserError(ErrorCode::limit, fmt::format("the \"id\" is over the limit of {} bytes", max_id_bytes));
  return text;
}

void check_members(const json::object& message, std::string_view what, const std::vector<std::string>& known) {
  for (const auto& member : message) {
    const std::string_view name = member.key();
    if (name != "type" && name != "id" && std::ranges::find(known, name) == known.end())
      throw UserError(ErrorCode::invalid, fmt::format("no {} option {}", what, shown(name)), {},
                      suggestion(name, known));
  }
}

ClientMessage::Subscribe read_subscribe(const json::object& message, std::string text) {
  std::vector<std::string> known{"view", "sql", "after", "last", "from", "numbers", "corrections", "params", "tail"};
  std::ranges::move(Settings::keys(), std::back_inserter(known));
  check_members(message, "subscription", known);
  SubscribeRequest request{text_member(message, "view"), text_member(message, "sql"), text_member(message, "after")};
  if (request.view.empty() == request.sql.empty())
    throw UserError(ErrorCode::invalid, R"(a subscription needs either "view" or "sql")");
  if (const json::value* values = message.if_contains("params"); values != nullptr && !values->is_null()) {
    // Their own text has all the digits of their numbers.
    text.reserve(text.size() + text_padding);
    request.parameters = parameters_in(array_member(text, "params").value_or("0"));
  }
  if (const json::value* tail = message.if_contains("tail"); tail != nullptr && !tail->is_null()) {
    if (!tail->is_int64() || tail->get_int64() < 1)
      throw UserError(ErrorCode::invalid, R"("tail" must be a number of rows, from 1 up)");
    request.tail = static_cast<size_t>(tail->get_int64());
  }
  const std::string from = text_member(message, "from");
  request.from_now = from == "now";
  if (!from.empty() && !request.from_now) throw UserError(ErrorCode::invalid, R"("from" can only be "now")");
  if (const std::string last = text_member(message, "last"); !last.empty()) {
    request.last = parse_duration(last);
    if (!request.last)
      throw UserError(ErrorCode::invalid, R"("last" must be a duration such as "1 h", not )" + shown(last));
  }
  for (const std::string& key : Settings::keys()) {
    if (const std::string value = text_member(message, key); !value.empty())
      request.settings.set({{key, {}}, {value, {}}});
  }
  const std::string corrections = text_member(message, "corrections");
  if (!corrections.empty() && corrections != "marked")
    throw UserError(ErrorCode::invalid, R"("corrections" can only be "marked")");
  return {std::move(request), {asks_for_quotes(text_member(message, "numbers")), !corrections.empty()}};
}

IngestRequest read_ingest(const json::object& message, std::string rows) {
  check_members(message, "ingest", {"stream", "rows", "partition", "idempotency_key"});
  IngestRequest request{text_member(message, "stream"), std::move(rows), {FormatKind::json}};
  if (request.stream.empty() || request.body.empty())
    throw UserError(ErrorCode::invalid, R"(an ingest message needs a "stream", and an array of "rows")");
  if (message.contains("partition")) request.partition = text_member(message, "partition");
  request.encoding = "utf-8";
  request.idempotency_key = text_member(message, "idempotency_key");
  return request;
}

/// Leaves an empty array in their place. Rows are for the decoder, which keeps every digit.
std::string take_rows(std::string& message) {
  if (message.find(R"("rows")") == std::string::npos) return {};
  message.reserve(message.size() + text_padding);
  const std::optional<std::string_view> found = array_member(message, "rows");
  if (!found || found->empty()) return {};
  std::string rows(*found);
  message.replace(static_cast<size_t>(found->data() - message.data()), found->size(), "[]");
  return rows;
}

void read_into(ClientMessage& read, std::string text) {
  std::string rows = take_rows(text);
  const json::object message = parse_message(text);
  read.id = id_of(message);
  const std::string type = text_member(message, "type");
  const std::array<std::string, 5> types{"subscribe", "unsubscribe", "ingest", "ping", "auth"};
  if (std::ranges::find(types, type) == types.end())
    throw UserError(ErrorCode::invalid, "no message type " + shown(type), {}, suggestion(type, types));
  if (read.id == "null" && type != "auth" && type != "ping")
    throw UserError(ErrorCode::invalid, "the message needs an \"id\"");
  if (type == "auth") read.body = ClientMessage::Auth{text_member(message, "token")};
  if (type == "ping") read.body = ClientMessage::Ping{};
  if (type == "subscribe") read.body = read_subscribe(message, std::move(text));
  if (type == "unsubscribe") read.body = ClientMessage::Unsubscribe{};
  if (type == "ingest") read.body = read_ingest(message, std::move(rows));
}

}  // namespace

ClientMessage read_client_message(std::string_view text) {
  ClientMessage message;
  try {
    read_into(message, std::string(text));
  } catch (const std::exception& error) {
    message.body = UserError::from(error);
  }
  return message;
}

}  // namespace weir
