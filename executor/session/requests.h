#pragma once

#include <functional>

#include "executor/column/change_set.h"
#include "executor/format/format.h"
#include "executor/ingest/watermarks.h"
#include "planner/shape/result_layout.h"

namespace weir {

class Tenant;

struct Script {
  std::string sql;
  Settings settings{};
  /// Whether a `SELECT` gives every change in place of its final rows.
  bool changelog = false;
  /// Whether no statement will follow it, so that its last one need not keep what it reads from a pipe.
  bool is_last = false;
  std::stop_token cancelled{};
  /// Whether it runs at every start, and so leaves out what an earlier run of it has done.
  bool is_init = false;
  /// Whether it may neither change anything nor name a file.
  bool is_read_only = false;
  /// Whether Weir wrote it, so that the limits on SQL are not for it.
  bool is_own = false;
  /// The values of `$1` and so on.
  std::vector<ast::Parameter> parameters{};
  /// Whether it may only send rows to streams.
  bool only_sends = false;
  /// Set for a scoped token.
  std::shared_ptr<Tenant> tenant{};
};

/// What a client can learn of a statement without running it.
struct CheckedStatement {
  Span span;
  /// `select`, `subscribe`, `set`, `read` or `write`.
  std::string_view kind;
  /// The stream that it creates, if any.
  std::string stream;
};

struct ResultHeader {
  /// None for a statement that gives no rows.
  Schema columns;
  /// The zone to print in.
  TimeZone zone;
  /// Whether the input is a pipe, so that rows may come with long pauses.
  bool trickles = false;
  /// Asked for when the statement is cancelled. The receiver should then wait for nothing.
  std::stop_token cancelled{};
  /// Set for a query. It is worked out only for a client that can be told it.
  std::function<ResultLayout()> layout{};
};

/// A `ResultReceiver` throws this when no one reads its rows any more. The statement ends, and the script goes on.
struct ResultUnwanted : std::exception {
  const char* what() const noexcept override { return "no one reads the result any more"; }
};

inline UserError needs_postgres_protocol(const std::string& what) {
  return {ErrorCode::unsupported, what + " works only for a client of PostgreSQL, such as psql"};
}

/// Takes a script's results as they are made, on one of the engine's threads. It may block, which slows only its own
/// script, and it may throw a UserError, which ends it.
class ResultReceiver {
 public:
  virtual ~ResultReceiver() = default;

  /// Once this is false, the script's remaining queries are not run. Its other statements are.
  virtual bool wants_rows() const { return true; }
  /// Each statement that succeeds gives a `begin`, then rows or changes and notices, and an `end`.
  virtual void begin(const ResultHeader& /*header*/) {}
  /// `pool` is for formatting them.
  virtual void rows(std::span<const Batch> /*batches*/, TaskRunner& /*pool*/) {}
  virtual void changes(const ChangeSet& /*changes*/, TaskRunner& /*pool*/) {}
  /// Memory is short, so it should pass on the rows that it has, and not collect more.
  virtual void flush() {}
  virtual void notice(const std::string& /*text*/) {}
  virtual void end() {}

  /// Before the `begin` of a statement that has inserted, changed or deleted so many rows.
  virtual void wrote(uint64_t /*rows*/) {}
  /// The next text of a `COPY … FROM STDIN` with so many columns, or nothing at its end. It is valid until the next
  /// call.
  virtual std::optional<std::string_view> take_input(size_t /*columns*/) {
    throw needs_postgres_protocol("COPY … FROM STDIN");
  }
};

struct IngestRequest {
  std::string stream;
  std::string body;
  TextOptions text{};
  std::string partition{default_partition};
  /// If not empty, a repeat of the request within 24 hours stores nothing, and gets the first reply.
  std::string idempotency_key{};
  /// Called once no later request can overtake it, or it has been refused. It must not block.
  std::function<void()> on_queued{};
  /// If not empty, it outranks the stream's.
  std::string encoding{};
  /// Set for a scoped token.
  std::shared_ptr<Tenant> tenant{};
};

struct SubscribeRequest {
  /// Either a name, or `LATE(name)`; or else a `SELECT`, perhaps after some `SET`s.
  std::string view{};
  std::string sql{};
  /// The last cursor of an earlier subscription to the same view.
  std::string after{};
  /// Whether a query over a stream skips the retained rows.
  bool from_now = false;
  /// Called from any thread when `Subscription::poll` has something again. It must not block.
  std::function<void()> wake{};
  /// Only rows whose window ends within this long of the watermark are shown.
  std::optional<Duration> last{};
  /// Those that `sql` starts with.
  Settings settings{};
  bool is_read_only = false;
  /// Ends it, also while its query is still catching up.
  std::stop_token cancelled{};
  /// The values of `$1` and so on in `sql`.
  std::vector<ast::Parameter> parameters{};
  /// If not 0, only so many of the last rows are shown.
  size_t tail = 0;
  /// Set for a scoped token.
  std::shared_ptr<Tenant> tenant{};
};

}  // namespace weir
