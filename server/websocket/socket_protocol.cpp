#include "server/websocket/socket_protocol.h"

#include <fmt/core.h>

#include "parser/value/overloaded.h"
#include "server/auth/cursor_seal.h"
#include "server/auth/signed_tokens.h"
#include "server/wire.h"

namespace weir {
namespace {

constexpr size_t max_subscriptions = 1024;
constexpr size_t most_unacknowledged_bytes = size_t{32} << 20U;

std::string place_members(const std::string& cursor, Instant watermark, const TimeZone& zone) {
  return fmt::format(
      R"("cursor":"{}","watermark":{})", cursor,
      watermark == start_of_time
          ? "null"
          : json_string(iso_timestamp(std::clamp(watermark, earliest_timestamp, latest_timestamp), zone)));
}

SocketMessage changes_message(const std::string& id, const Subscription::Changes& changes, const RowWriter& writer,
                              const TimeZone& zone) {
  std::string out = fmt::format(R"({{"type":"changes","id":{},)", id);
  if (!changes.cursor.empty()) out += place_members(changes.cursor, changes.set->watermark, zone) + ',';
  if (!changes.set->notices.empty()) out += fmt::format(R"("notices":{},)", json_strings(changes.set->notices));
  const std::string& shared = changes.set->rendered(writer.style(), zone, [&] {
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
  ClientMessage message = read_client_message(text);
  const std::string id = message.id;
  try {
    if (caller_.tenant && SystemClock().now() >= caller_.expires_at) expire();
    if (const auto* auth = std::get_if<ClientMessage::Auth>(&message.body)) authenticate(auth->token);
    if (!is_known())
      throw caller_.fault.value_or(UserError(ErrorCode::unauthorized, "the token is missing", {},
                                             R"(set WEIR_TOKEN, or send {"type":"auth","token":"…"} first)"));
    take(std::move(message));
  } catch (const UserError& error) {
    if (!is_known()) feeds_.clear();
    fail(id, error);
    has_refused_ = !is_known();
  }
}

void SocketProtocol::authenticate(std::string_view token) {
  Caller next = identify(token, services_.access, services_.engine);
  if (next.role != Role::none && next.tenant != caller_.tenant)
    fail_all({ErrorCode::token_expired, "the token has been replaced by one with another scope"});
  caller_ = std::move(next);
}

void SocketProtocol::expire() {
  caller_ = {.fault = token_has_expired()};
  fail_all(token_has_expired());
}

void SocketProtocol::fail_all(const UserError& error) {
  for (const auto& [id, feed] : std::exchange(feeds_, {})) replies_.push_back(error_message(id, error));
}

void SocketProtocol::refuse(const UserError& why) {
  feeds_.clear();
  fail("null", why);
  has_refused_ = true;
}

void SocketProtocol::take(ClientMessage message) {
  const std::string& id = message.id;
  std::visit(Overloaded{
                 [](const ClientMessage::Auth&) {},
                 [&](ClientMessage::Ping) {
                   std::string pong =
                       id == "null" ? R"({"type":"pong")" : fmt::format(R"({{"type":"pong","id":{})", id);
                   // A client's own clock may be wrong.
                   if (caller_.tenant)
                     pong += fmt::format(R"(,"expires_in_ms":{})",
                                         (caller_.expires_at - SystemClock().now()) / std::chrono::milliseconds{1});
                   replies_.push_back(pong + '}');
                 },
                 [&](ClientMessage::Subscribe& asked) { subscribe(id, std::move(asked)); },
                 [&](ClientMessage::Unsubscribe) { feeds_.erase(id); },
                 [&](IngestRequest& request) {
                   require_or_scope(caller_, Role::sender);
                   request.tenant = caller_.tenant;
                   if (!share_.could_be(unacknowledged_bytes_ + request.body.size()))
                     throw too_much_in_flight(request.body.size(), services_.options.bytes_in_flight);
                   ingests_.emplace_back(id, std::move(request));
                   ingest_next();
                 },
                 [&](const UserError& error) { fail(id, error); },
             },
             message.body);
}

/// To the client, an error ends the subscription that it names.
void SocketProtocol::fail(const std::string& id, const UserError& error) {
  feeds_.erase(id);
  replies_.push_back(error_message(id, error));
}

template <class Task>
auto SocketProtocol::on_own_thread(Task task) {
  return [post = post_, weak = weak_from_this(), task](const auto&... arguments) {
    post([weak, task, arguments...] {
      const auto self = weak.lock();
      if (!self) return;
      task(arguments...);
      self->wake_();
    });
  };
}

/// A socket's requests are stored in their order, so each waits until the one before has its place.
void SocketProtocol::ingest_next() {
  if (is_queueing_ || ingests_.empty()) return;
  auto [id, request] = std::move(ingests_.front());
  ingests_.pop_front();
  const size_t bytes = request.body.size() + most_unacknowledged_bytes / max_subscriptions;
  share_.resize(unacknowledged_bytes_ += bytes);
  is_queueing_ = true;
  request.on_queued = on_own_thread([this] {
    is_queueing_ = false;
    ingest_next();
  });
  const std::string what = "rows for " + request.stream + " on a WebSocket";
  services_.engine.ingest(
      std::move(request), on_own_thread([this, id = id, bytes, what](const Outcome<IngestReply>& outcome) {
        share_.resize(unacknowledged_bytes_ -= bytes);
        if (const auto* error = std::get_if<UserError>(&outcome)) {
          services_.engine.note_refusal(what, *error);
          return fail(id, *error);
        }
        replies_.push_back(
            fmt::format(R"({{"type":"ack","id":{},{}}})", id, receipt_members(std::get<IngestReply>(outcome), true)));
      }));
}

void SocketProtocol::subscribe(const std::string& id, ClientMessage::Subscribe asked) {
  require_or_scope(caller_, Role::reader);
  asked.request.is_read_only = caller_.role != Role::owner;
  asked.request.tenant = caller_.tenant;
  if (caller_.tenant) {
    asked.request.after = opened_cursor(asked.request.after, services_.access.cursor_secret());
    asked.style.key_secret = services_.access.key_secret();
  }
  if (feeds_.contains(id))
    return fail(id, {ErrorCode::already_exists,
                     fmt::format("the id {} was already in use, and its subscription has ended", id)});
  if (feeds_.size() == max_subscriptions)
    return fail(id, {ErrorCode::limit, fmt::format("one socket can have at most {} subscriptions", max_subscriptions)});
  // The copies of this function share one of those.
  asked.request.wake = [wake = std::make_shared<std::function<void()>>(on_own_thread([this, id] { give_turn(id); }))] {
    (*wake)();
  };
  ask_engine(feeds_.emplace(id, Feed{++last_serial_, std::move(asked), services_.traffic.subscriptions.join()}).first);
}

void SocketProtocol::give_turn(const std::string& id) {
  const auto feed = feeds_.find(id);
  if (feed != feeds_.end() && !std::exchange(feed->second.has_turn, true)) turns_.push_back(id);
}

std::string SocketProtocol::shown_cursor(const std::string& cursor) const {
  return caller_.tenant && !cursor.empty() ? sealed_cursor(cursor, services_.access.cursor_secret()) : cursor;
}

void SocketProtocol::ask_engine(Feeds::iterator feed) {
  feed->second.subscription.reset();
  feed->second.asked.request.cancelled = feed->second.wanted->get_token();
  services_.engine.subscribe(
      feed->second.asked.request,
      on_own_thread([this, id = feed->first, serial = feed->second.serial](
                        const Outcome<std::shared_ptr<Subscription>>& outcome) { start_feed(id, serial, outcome); }));
}

void SocketProtocol::start_feed(const std::string& id, uint64_t serial,
                                const Outcome<std::shared_ptr<Subscription>>& outcome) {
  const auto feed = feeds_.find(id);
  if (feed == feeds_.end() || feed->second.serial != serial) return;
  if (const auto* error = std::get_if<UserError>(&outcome)) {
    if (is_refusal_of_load(*error)) services_.engine.note_refusal("a subscription", *error);
    fail(id, *error);
  } else {
    const auto& subscription = feed->second.subscription = std::get<std::shared_ptr<Subscription>>(outcome);
    feed->second.writer =
        std::make_unique<RowWriter>(subscription->columns(), subscription->zone(), feed->second.asked.style);
    feed->second.writer->sort_as(subscription->layout());
    give_turn(id);
    replies_.push_back(
        fmt::format(R"({{"type":"subscribed","id":{},"columns":{},{}{}}})", id, columns_json(subscription->columns()),
                    layout_members(subscription->layout()),
                    subscription->notices().empty() ? "" : R"(,"notices":)" + json_strings(subscription->notices())));
  }
}

bool SocketProtocol::is_backed_up() const {
  return replies_.size() >= max_subscriptions || !ingests_.empty() || unacknowledged_bytes_ > most_unacknowledged_bytes;
}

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
            // If its view is replaced, it then misses nothing.
            if (SubscribeRequest& request = feed->second.asked.request; request.from_now) request.after = ready.cursor;
            return SocketMessage{fmt::format(
                R"({{"type":"ready","id":{},{}}})", id,
                place_members(shown_cursor(ready.cursor), ready.watermark, feed->second.subscription->zone()))};
          },
          [&](const Subscription::Changes& changes) {
            return changes_message(id, {changes.set, shown_cursor(changes.cursor)}, *feed->second.writer,
                                   feed->second.subscription->zone());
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
  while (!turns_.empty()) {
    const auto feed = feeds_.find(turns_.front());
    turns_.pop_front();
    if (feed == feeds_.end() || !std::exchange(feed->second.has_turn, false) || !feed->second.subscription) continue;
    const std::optional<Subscription::Event> event = feed->second.subscription->poll();
    if (!event) continue;
    give_turn(feed->first);
    if (std::optional<SocketMessage> message = message_for(feed, *event)) return message;
  }
  return std::nullopt;
}

}  // namespace weir
