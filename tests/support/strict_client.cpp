#include "tests/support/strict_client.h"

#include <boost/json.hpp>
#include <fmt/core.h>

#include "tests/support/eventually.h"
#include "tests/support/test_server.h"

namespace weir::test {

namespace json = boost::json;

StrictClient::StrictClient(const client::Address& address, std::string target, bool rows_expire, std::string token)
    : target_(std::move(target)), rows_expire_(rows_expire), token_(std::move(token)) {
  reconnect(address);
}

void StrictClient::reconnect(const client::Address& address) {
  socket_ = std::make_unique<client::WebSocketConnection>(address);
  if (!token_.empty()) socket_->send(fmt::format(R"({{"type":"auth","token":"{}"}})", token_));
  socket_->send(fmt::format(R"({{"type":"subscribe","id":"a",{},"after":"{}"}})", target_, cursor_));
  is_ready_ = false;
  while (!is_ready_) take(json::parse(socket_->receive(patience).value()));
}

Lines StrictClient::table() const {
  Lines lines;
  for (const auto& [key, entry] : rows_) lines.push_back(entry.line + (entry.is_final ? ",final" : ",provisional"));
  return sorted(std::move(lines));
}

Lines StrictClient::read_until(const Lines& expected) {
  while (!is_ready_ || table() != expected) {
    const std::optional<std::string> message = socket_->receive(patience);
    if (!message) break;
    take(json::parse(*message));
  }
  return table();
}

void StrictClient::take(const json::value& message) {
  const json::string& type = message.at("type").as_string();
  if (type == "error") throw std::runtime_error(json::serialize(message));
  if (type == "reset") {
    rows_.clear();
    is_ready_ = false;
    ++resets_;
  }
  if (type == "ready") is_ready_ = true;
  if (const json::value* cursor = message.as_object().if_contains("cursor")) cursor_ = cursor->as_string();
  if (type != "changes") return;
  for (const json::value& change : message.at("changes").as_array()) take_change(change);
}

void StrictClient::take_change(const json::value& change) {
  const json::string& op = change.at("op").as_string();
  const std::string key(change.at("key").as_string());
  const auto held = rows_.find(key);
  if ((op == "insert") != (held == rows_.end()))
    throw std::runtime_error("a change does not fit the table: " + json::serialize(change));
  if (held != rows_.end() && held->second.is_final && !(rows_expire_ && op == "delete"))
    throw std::runtime_error("a final row changed: " + json::serialize(change));
  if (op == "delete") {
    rows_.erase(held);
  } else {
    rows_[key] = {line_of(change.at("row")), change.at("final").as_bool()};
  }
}

}  // namespace weir::test
