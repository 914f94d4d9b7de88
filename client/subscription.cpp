#include "client/subscription.h"

#include <algorithm>
#include <utility>

#include "client/replies.h"

namespace weir::client {
namespace {

constexpr std::chrono::seconds longest_silence{20};

/// An object of the members that are not empty.
std::string message_of(const std::map<std::string, std::string>& members) {
  Json message{Json::Kind::object};
  for (const auto& [name, text] : members) {
    if (!text.empty()) message.items.emplace_back(Json::string(text)).name = name;
  }
  return message.dump();
}

}  // namespace

Subscription::Subscription(Options options, Target target) : options_(std::move(options)), target_(std::move(target)) {
  try {
    connect();
  } catch (const std::system_error& cause) {
    throw network_error(cause, options_.url);
  }
}

Subscription::~Subscription() = default;

void Subscription::connect() {
  socket_ = std::make_unique<WebSocketConnection>(address_of(options_.url), options_.is_cancelled);
  if (!options_.token.empty()) socket_->send(message_of({{"type", "auth"}, {"token", options_.token}}));
  std::map<std::string, std::string> members{{"type", "subscribe"},  {"id", "1"},
                                             {"view", target_.view}, {"sql", target_.sql},
                                             {"last", target_.last}, {"from", target_.from_now ? "now" : ""},
                                             {"after", cursor_}};
  members.insert(options_.settings.begin(), options_.settings.end());
  socket_->send(message_of(members));
  next_attempt_ = Clock::now() + longest_silence;
  awaits_pong_ = false;
}

std::optional<Event> Subscription::take(Json message) {
  const std::string type = message["type"].text;
  if (type == "error") throw error_in(message["error"]);
  // Part of a snapshot is at no position. One that is from now needs any earlier cursor, which tells where it began.
  if ((type == "reset" || type == "changes" || type == "ready") && (!target_.from_now || !message["cursor"].is_null()))
    cursor_ = message["cursor"].text;
  if (!message["watermark"].is_null()) watermark_ = message["watermark"].text;
  if (type == "subscribed") {
    failures_ = 0;
    columns_ = columns_in(message["columns"]);
    return Event{Event::Kind::subscribed, {}, texts_in(message["notices"])};
  }
  if (type == "reset" || type == "ready") return Event{type == "reset" ? Event::Kind::reset : Event::Kind::ready};
  const auto changes = std::ranges::find(message.items, "changes", &Json::name);
  if (changes == message.items.end()) return std::nullopt;
  return Event{Event::Kind::changes, std::move(changes->items), texts_in(message["notices"])};
}

std::optional<Event> Subscription::receive(Clock::time_point deadline) {
  if (!socket_) {
    sleep_until(std::min(deadline, next_attempt_), options_);
    if (Clock::now() < next_attempt_) return std::nullopt;
    connect();
  }
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::min(deadline, next_attempt_) - Clock::now());
  const std::optional<std::string> text = socket_->receive(wait);
  if (!text && Clock::now() < next_attempt_) return std::nullopt;
  next_attempt_ = Clock::now() + longest_silence;
  if (std::exchange(awaits_pong_, !text) && !text) throw std::system_error(std::make_error_code(std::errc::timed_out));
  if (text) return take(Json::parse(*text));
  socket_->send(message_of({{"type", "ping"}}));
  return std::nullopt;
}

std::optional<Event> Subscription::next(std::chrono::milliseconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  do {
    try {
      if (std::optional<Event> event = receive(deadline)) return event;
    } catch (const std::system_error& cause) {
      socket_.reset();
      if (cause.code() == std::errc::operation_canceled) throw cancellation();
      next_attempt_ = Clock::now() + pause_after(failures_);
      if (failures_++ == 0) return Event{Event::Kind::disconnected, {}, {network_error(cause, options_.url).what()}};
    } catch (const std::invalid_argument&) {
      throw foreign_reply(options_.url);
    }
  } while (Clock::now() < deadline);
  return std::nullopt;
}

}  // namespace weir::client
