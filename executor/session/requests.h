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
  /// Whether no other script will follow. The last statement then need not keep what it reads from a pipe.
  bool is_last = false;
  std::stop_token cancelled{};
  /// Whether this is an `--init` script. It runs at every start, and skips what an earlier start has done.
  bool is_init = false;
  /// Whether the script may neither change anything nor name a file.
  bool is_read_only = false;
  /// Whether Weir itself wrote the script. The limits on SQL then do not apply.
  bool is_own = false;
  /// The values of `$1` and so on.
  std::vector<ast::Parameter> parameters{};
  /// Whether the script may only send rows to streams.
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
  /// Empty for a statement that gives no rows.
  Schema columns;
  /// The zone to print in.
  TimeZone zone;
  /// Whether the input is a pipe, so that rows may come with long pauses.
  bool trickles = false;
  /// A stop is requested when the statement is cancelled. The receiver should then stop waiting.
  std::stop_token cancelled{};
  /// Set for a query. It is a function so that the layout is computed only for clients that use it.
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

  /// Once this is false, the script's remaining queries are skipped. Its other statements still run.
  virtual bool wants_rows() const { return true; }
  /// Each statement that succeeds gives a `begin`, then rows or changes and notices, and an `end`.
  virtual void begin(const ResultHeader& /*header*/) {}
  /// The receiver may use `pool` to format the rows.
  virtual void rows(std::span<const Batch> /*batches*/, TaskRunner& /*pool*/) {}
  virtual void changes(const ChangeSet& /*changes*/, TaskRunner& /*pool*/) {}
  /// Called when memory is short. The receiver should send the rows that it has buffered.
  virtual void flush() {}
  virtual void notice(const std::string& /*text*/) {}
  virtual void end() {}

  /// Reports how many rows a statement has inserted, changed or deleted. It comes before that statement's `begin`.
  virtual void wrote(uint64_t /*rows*/) {}
  /// Returns the next piece of the input of a `COPY … FROM STDIN`, or nothing at its end. The text is valid until the
  /// next call.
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
  /// Called when the request is queued, so that no later request can overtake it, or when it is refused. It must not
  /// block.
  std::function<void()> on_queued{};
  /// The body's text encoding. If it is empty, the stream's encoding applies.
  std::string encoding{};
  /// Set for a scoped token.
  std::shared_ptr<Tenant> tenant{};
};

struct SubscribeRequest {
  /// Set either `view` or `sql`. `view` is a name or `LATE(name)`. `sql` is a `SELECT`, perhaps after some `SET`s.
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
  /// The settings that are in force before the first statement of `sql`.
  Settings settings{};
  bool is_read_only = false;
  /// A stop request ends the subscription, even while its query is still catching up.
  std::stop_token cancelled{};
  /// The values of `$1` and so on in `sql`.
  std::vector<ast::Parameter> parameters{};
  /// If not 0, only this many of the last rows are shown.
  size_t tail = 0;
  /// Set for a scoped token.
  std::shared_ptr<Tenant> tenant{};
};

}  // namespace weir
