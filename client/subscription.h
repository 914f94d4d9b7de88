#pragma once

#include "client.h"

namespace weir::client {

/// What to follow: a `view` or an `sql` query.
struct Target {
  std::string view{};
  std::string sql{};
  /// A duration such as `1 h`, to have only the windows that end within that long of the watermark.
  std::string last{};
  /// Whether a query skips the rows that are already there.
  bool from_now = false;
};

struct Event {
  enum class Kind : uint8_t {
    /// The columns are known, or have changed.
    subscribed,
    /// Drop all rows. The present ones follow.
    reset,
    changes,
    /// It has caught up.
    ready,
    /// It will connect again, and go on from where it was or else `reset`.
    disconnected,
  };

  Kind kind = Kind::changes;
  /// Each is `{"op":…,"key":…,"final":…,"row":{…}}`.
  std::vector<Json> changes{};
  /// Of `subscribed`; or why it is `disconnected`. Those of `changes` count what a query has left out, and replace the
  /// last such.
  std::vector<std::string> notices{};
};

class WebSocketConnection;

/// Follows a live result, through lost connections and restarts of the server. For one thread at a time.
class Subscription {
 public:
  /// Throws an `Error` if the server cannot be reached now.
  Subscription(Options options, Target target);
  ~Subscription();

  /// Nothing if none comes in time. Throws an `Error` if the server ends the subscription.
  std::optional<Event> next(std::chrono::milliseconds timeout);

  const std::vector<Column>& columns() const { return columns_; }
  /// Empty until the server has told it.
  const std::string& watermark() const { return watermark_; }

 private:
  using Clock = std::chrono::steady_clock;

  void connect();
  std::optional<Event> receive(Clock::time_point deadline);
  std::optional<Event> take(Json message);

  Options options_;
  Target target_;
  std::unique_ptr<WebSocketConnection> socket_;
  std::vector<Column> columns_;
  std::string watermark_;
  std::string cursor_;
  size_t failures_ = 0;
  /// When to connect again; or while it is connected, when to ask whether the server is still there.
  Clock::time_point next_attempt_;
  bool awaits_pong_ = false;
};

}  // namespace weir::client
