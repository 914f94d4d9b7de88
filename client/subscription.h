#pragma once

#include "client.h"

namespace weir::client {

/// What to follow: a `view` or an `sql` query.
struct Target {
  std::string view{};
  std::string sql{};
  /// A duration such as `1 h`. If set, only the windows that end within that long of the watermark are included.
  std::string last{};
  /// Whether a query skips the rows that are already there.
  bool from_now = false;
};

struct Event {
  enum class Kind : uint8_t {
    /// The columns are known, or have changed.
    subscribed,
    /// The receiver must drop all its rows. The present rows follow as changes.
    reset,
    changes,
    /// The subscription has delivered all present rows, and is now live.
    ready,
    /// The connection is lost. The subscription reconnects by itself, and then either resumes or sends `reset`.
    disconnected,
  };

  Kind kind = Kind::changes;
  /// Each is `{"op":…,"key":…,"final":…,"row":{…}}`.
  std::vector<Json> changes{};
  /// For `subscribed`, the query's notices. For `disconnected`, the reason. For `changes`, running counts of what the
  /// query has left out, which replace the earlier counts.
  std::vector<std::string> notices{};
};

class WebSocketConnection;

/// Follows a live result, through lost connections and restarts of the server. For one thread at a time.
class Subscription {
 public:
  /// Throws an `Error` if the server cannot be reached now.
  Subscription(Options options, Target target);
  ~Subscription();

  /// Returns the next event, or nothing if none comes in time. Throws an `Error` if the server ends the subscription.
  std::optional<Event> next(std::chrono::milliseconds timeout);

  const std::vector<Column>& columns() const { return columns_; }
  /// Returns the latest watermark. It is empty until the server has sent one.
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
  /// While disconnected, when to connect again. While connected, when to ping the server.
  Clock::time_point next_attempt_;
  bool awaits_pong_ = false;
};

}  // namespace weir::client
