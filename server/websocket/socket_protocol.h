#pragma once

#include <list>
#include <map>

#include "executor/format/row_writer.h"
#include "server/auth/caller.h"
#include "server/services.h"
#include "server/websocket/client_message.h"

namespace weir {

/// A message in two parts. `end` is optional, and is shared with the messages of other subscribers.
struct SocketMessage {
  std::string start;
  std::shared_ptr<const std::string> end{};
};

/// The protocol of one WebSocket, independent of the socket. It builds a message only after the previous one has been
/// sent, so a slow client holds only its subscriptions' bounded queues. It is for one thread, and never blocks.
class SocketProtocol : public std::enable_shared_from_this<SocketProtocol> {
 public:
  /// Runs a task on the protocol's thread. Any thread may call it.
  using Post = std::function<void(std::function<void()>)>;

  /// `wake` is called, on the protocol's thread, when `next_message` may have something again.
  SocketProtocol(const Services& services, Caller caller, Post post, std::function<void()> wake)
      : services_(services), caller_(std::move(caller)), post_(std::move(post)), wake_(std::move(wake)) {}

  void receive(std::string_view text);
  std::optional<SocketMessage> next_message();

  bool is_known() const { return caller_.role != Role::none; }
  /// Returns when the client's token expires. The connection must call `expire` at that time.
  Instant expires_at() const { return caller_.expires_at; }
  /// Ends every subscription. The client's next message must carry a new token.
  void expire();
  /// Ends every subscription, and queues an error that says why. The connection must send that and then close.
  void refuse(const UserError& why);
  bool has_refused() const { return has_refused_; }

  /// Whether so many replies or rows wait that no more requests should be read.
  bool is_backed_up() const;

 private:
  struct Canceller {
    void operator()(std::stop_source* source) const { std::unique_ptr<std::stop_source>(source)->request_stop(); }
  };
  struct Feed {
    /// Tells this subscription from an earlier one with the same id.
    uint64_t serial = 0;
    ClientMessage::Subscribe asked{};
    Census::Member member{};
    /// Null until the engine has started it.
    std::shared_ptr<Subscription> subscription{};
    std::unique_ptr<RowWriter> writer{};
    /// Cancels the subscription's catching up when the feed is destroyed.
    std::unique_ptr<std::stop_source, Canceller> wanted{new std::stop_source};
    /// Whether the feed is in `turns_`.
    bool has_turn = false;
  };
  /// The feeds by their ids, which are spelt as JSON.
  using Feeds = std::map<std::string, Feed>;

  /// Returns a callback that any thread may call. It runs `task` on the protocol's thread, unless the protocol has been
  /// destroyed.
  template <class Task>
  auto on_own_thread(Task task);
  void fail(const std::string& id, const UserError& error);
  void fail_all(const UserError& error);
  void authenticate(std::string_view token);
  void give_turn(const std::string& id);
  std::string shown_cursor(const std::string& cursor) const;
  void take(ClientMessage message);
  void ingest_next();
  void subscribe(const std::string& id, ClientMessage::Subscribe asked);
  void ask_engine(Feeds::iterator feed);
  void start_feed(const std::string& id, uint64_t serial, const Outcome<std::shared_ptr<Subscription>>& outcome);
  std::optional<SocketMessage> message_for(Feeds::iterator feed, const Subscription::Event& event);

  const Services& services_;
  Caller caller_;
  bool has_refused_ = false;
  Post post_;
  std::function<void()> wake_;

  Feeds feeds_;
  uint64_t last_serial_ = 0;
  /// The feeds that may have an event, in the order in which they are asked.
  std::list<std::string> turns_;
  std::list<std::string> replies_;
  /// The ingest requests that have not been given to the engine yet, with their ids.
  std::list<std::pair<std::string, IngestRequest>> ingests_;
  bool is_queueing_ = false;
  size_t unacknowledged_bytes_ = 0;
  Allowance::Share share_{services_.in_flight};
};

}  // namespace weir
