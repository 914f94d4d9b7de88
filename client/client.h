#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>

#include "json.h"

namespace weir::client {

/// Which server to talk to, and how.
struct Options {
  std::string url = "http://127.0.0.1:7878";
  std::string token{};
  /// Settings for every query and subscription, with the keys and values that `SET` takes.
  std::map<std::string, std::string> settings{};
  /// Called many times a second while a call waits. If it returns true, the call throws an `Error` whose code is
  /// `cancelled`, and the server drops the query.
  std::function<bool()> is_cancelled{};
};

/// The exception that every call of this library throws when it fails.
struct Error : std::runtime_error {
  Error(std::string error_code, const std::string& message)
      : std::runtime_error(message), code(std::move(error_code)) {}

  /// Whether trying again later may succeed. A write that failed with such an error may still have been stored.
  bool may_pass() const {
    return code == "unreachable" || code == "disk_full" || code == "storage_error" || code == "scope_limit";
  }

  /// The server's error code, or one of the client's own. `unreachable` means that the network has failed, or that the
  /// server is busy or stopping. `cancelled` means that `Options::is_cancelled` returned true, or that `CANCEL` has
  /// ended a subscription.
  std::string code;
  /// The place of the error. Lines and columns count from 1, and are 0 if unknown.
  size_t line = 0;
  size_t column = 0;
};

struct Column {
  std::string name;
  std::string type;

  bool operator==(const Column&) const = default;
};

/// The result of one statement. Each row is a JSON object with the columns in their order.
struct Result {
  std::vector<Column> columns;
  std::vector<Json> rows{};
  std::vector<std::string> notices{};
};

/// Takes a script's results as they come: for each statement a `begin`, its rows, and an `end`.
class ResultHandler {
 public:
  virtual ~ResultHandler() = default;

  virtual void begin(std::vector<Column> columns) = 0;
  virtual void row(Json row) = 0;
  virtual void end(std::vector<std::string> notices) = 0;
};

struct SendOptions {
  /// If this is empty, the server detects the format.
  std::string content_type{};
  std::string partition{};
  /// If this is empty, the client makes up a key, so that a retry cannot store the rows twice.
  std::string idempotency_key{};
  /// The line number that errors give to the first line of the rows.
  size_t first_line = 1;
  /// How long to try again while the server is unreachable, stopping or out of disk.
  std::chrono::milliseconds patience = std::chrono::minutes{1};
  std::function<void(const Error&)> on_retry{};
  /// The decimal separator of CSV, `.` or `,`. Set it if the numbers in the rows may be ambiguous.
  std::string decimal_separator{};
};

struct Receipt {
  uint64_t accepted = 0;
  uint64_t duplicates = 0;
  uint64_t rejected = 0;
  std::vector<std::string> notices{};
};

class HttpConnection;

/// Runs SQL and sends rows over HTTP. Calls block. For one thread at a time.
class Client {
 public:
  /// The client connects when it is first used.
  explicit Client(Options options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  Options& options() { return options_; }

  /// Runs a script, and returns one result for each statement.
  std::vector<Result> query(const std::string& sql);
  /// Runs a script, and passes its rows to `handler` as they arrive. Use this for results that may not fit in memory.
  void query(const std::string& sql, ResultHandler& handler);

  /// Stores all of the JSON or CSV in `rows`, or none, and returns once that is on disk.
  Receipt send(const std::string& stream, const std::string& rows, const SendOptions& how = {});
  /// Returns the columns that rows for the stream are sent with. Computed columns are not among them.
  std::vector<Column> input_columns(const std::string& stream, const SendOptions& how = {});
  /// Returns the stream's options for reading its input, such as `format`.
  std::map<std::string, std::string> input_options(const std::string& stream, const SendOptions& how = {});

 private:
  using Headers = std::map<std::string, std::string>;

  Json request(const std::string& method, const std::string& target, const std::string& body, Headers headers,
               const std::function<void(std::string_view)>& take_body = {});

  /// Calls `attempt` until it succeeds or the patience runs out. The request must be safe to repeat.
  Json retrying(const SendOptions& how, const std::function<Json()>& attempt);

  Options options_;
  std::unique_ptr<HttpConnection> connection_;
};

}  // namespace weir::client
