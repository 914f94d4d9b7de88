#include "server/socket_protocol.h"

#include <boost/json.hpp>
#include <fmt/core.h>

#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "server/wire.h"

namespace weir {
namespace {

namespace json = boost::json;

constexpr size_t max_subscriptions = 1024;
constexpr size_t max_id_bytes = 1024;

std::string error_message(const std::string& id, const UserError& error) {
  return fmt::format(R"({{"type":"error","id":{},"error":{}}})", id, error_json(error));
}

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

SubscribeRequest subscribe_request(const json::object& message) {
  const std::array<std::string, 6> known{"type", "id", "view", "sql", "after", "from"};
  for (const auto& member : message) {
    const std::string_view name = member.key();
    if (name == "last" || name == "numbers") throw unsupported("the subscription option " + shown(name));
    if (std::ranges::find(known, name) == known.end())
      throw UserError(ErrorCode::invalid, "no subscription option " + shown(name), {}, suggestion(name, known));
  }
  SubscribeRequest request{text_member(message, "view"), text_member(message, "sql"), text_member(message, "after")};
  const std::string from = text_member(message, "from");
  request.from_now = from == "now";
  if (!from.empty() && !request.from_now) throw UserError(ErrorCode::invalid, R"("from" can only be "now")");
  if (request.view.empty() == request.sql.empty())
    throw UserError(ErrorCode::invalid, R"(a subscription needs either "view" or "sql")");
  return request;
}

SocketMessage changes_message(const std::string& id, const Subscription::Changes& changes, const RowWriter& writer,
                              const TimeZone& zone) {
  std::string out = fmt::format(R"({{"type":"changes","id":{},)", id);
  if (!changes.cursor.empty()) {
    const Instant watermark = changes.set->watermark;
    out += fmt::format(
        R"("cursor":"{}","watermark":{},)", changes.cursor,
        watermark == start_of_time
            ? "null"
            : json_string(iso_timestamp(std::clamp(watermark, earliest_timestamp, latest_timestamp), zone)));
  }
  const std::string& shared = changes.set->rendered([&] {
    std::string list = R"("changes":[)";
    for (const Batch& batch : changes.set->batches) {
      for (const Row row : batch.rows()) {
        writer.append_change(list, batch, row);
        list += ',';
      }
    }
    close_list(list);
    list += '}';
    return list;
  });
  return {std::move(out), {changes.set, &shared}};
}

}  // namespace

void SocketProtocol::receive(std::string_view text) {
  std::string id = "null";
  try {
    const json::object message = parse_message(text);
    id = id_of(message);
    const std::string type = text_member(message, "type");
    // With no tokens to check, any is as good as none.
    if (type == "auth") return;
    if (type == "ingest") throw unsupported("ingest over a WebSocket", {}, "POST the rows to /v1/streams/NAME");
    if (type != "subscribe" && type != "unsubscribe") {
      throw UserError(ErrorCode::invalid, "no message type " + shown(type), {},
                      suggestion(type, std::array<std::string, 2>{"subscribe", "unsubscribe"}));
    }
    if (id == "null") throw UserError(ErrorCode::invalid, "the message needs an \"id\"");
    if (type == "subscribe") return subscribe(id, subscribe_request(message));
    feeds_.erase(id);
  } catch (const std::exception& error) {
    // To the client, an error ends the subscription that it names.
    feeds_.erase(id);
    replies_.push_back(error_message(id, UserError::from(error)));
  }
}

void SocketProtocol::subscribe(const std::string& id, SubscribeRequest request) {
  if (feeds_.contains(id))
    throw UserError(ErrorCode::already_exists,
                    fmt::format("the id {} was already in use, and its subscription has ended", id));
  if (feeds_.size() == max_subscriptions)
    throw UserError(ErrorCode::limit, fmt::format("one socket can have at most {} subscriptions", max_subscriptions));
  request.wake = [post = post_, wake = wake_] { post(wake); };
  ask_engine(feeds_.emplace(id, Feed{++last_serial_, std::move(request)}).first);
}

void SocketProtocol::ask_engine(Feeds::iterator feed) {
  feed->second.subscription.reset();
  engine_.subscribe(feed->second.request,
                    [post = post_, weak = weak_from_this(), id = feed->first,
                     serial = feed->second.serial](Outcome<std::shared_ptr<Subscription>> outcome) {
                      post([weak, id, serial, outcome = std::move(outcome)] {
                        if (const auto self = weak.lock()) self->start_feed(id, serial, outcome);
                      });
                    });
}

void SocketProtocol::start_feed(const std::string& id, uint64_t serial,
                                const Outcome<std::shared_ptr<Subscription>>& outcome) {
  const auto feed = feeds_.find(id);
  if (feed == feeds_.end() || feed->second.serial != serial) return;
  if (const auto* error = std::get_if<UserError>(&outcome)) {
    feeds_.erase(feed);
    replies_.push_back(error_message(id, *error));
  } else {
    const auto& subscription = feed->second.subscription = std::get<std::shared_ptr<Subscription>>(outcome);
    feed->second.writer = std::make_unique<RowWriter>(subscription->columns(), subscription->zone());
    replies_.push_back(
        fmt::format(R"({{"type":"subscribed","id":{},"columns":{}{}}})", id, columns_json(subscription->columns()),
                    subscription->notices().empty() ? "" : R"(,"notices":)" + json_strings(subscription->notices())));
  }
  wake_();
}

bool SocketProtocol::is_backed_up() const { return replies_.size() >= max_subscriptions; }

std::optional<SocketMessage> SocketProtocol::message_for(Feeds::iterator feed, const Subscription::Event& event) {
  if (const auto* error = std::get_if<UserError>(&event); error != nullptr && error->code() == ErrorCode::replaced) {
    ask_engine(feed);
    return std::nullopt;
  }
  const std::string id = feed->first;
  return std::visit(
      Overloaded{
          [&](Subscription::Reset) { return SocketMessage{fmt::format(R"({{"type":"reset","id":{}}})", id)}; },
          [&](const Subscription::Ready& ready) {
            return SocketMessage{fmt::format(R"({{"type":"ready","id":{},"cursor":"{}"}})", id, ready.cursor)};
          },
          [&](const Subscription::Changes& changes) {
            return changes_message(id, changes, *feed->second.writer, feed->second.subscription->zone());
          },
          [&](const UserError& error) {
            feeds_.erase(feed);
            return SocketMessage{error_message(id, error)};
          },
      },
      event);
}

std::optional<SocketMessage> SocketProtocol::next_message() {
  if (!replies_.empty()) {
    std::string reply = std::move(replies_.front());
    replies_.pop_front();
    return SocketMessage{std::move(reply)};
  }
  auto feed = feeds_.upper_bound(last_served_);
  for (size_t tried = 0; tried < feeds_.size(); ++tried, ++feed) {
    if (feed == feeds_.end()) feed = feeds_.begin();
    const std::optional<Subscription::Event> event =
        feed->second.subscription ? feed->second.subscription->poll() : std::nullopt;
    if (!event) continue;
    last_served_ = feed->first;
    if (std::optional<SocketMessage> message = message_for(feed, *event)) return message;
  }
  return std::nullopt;
}

}  // namespace weir
