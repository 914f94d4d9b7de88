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
  /// What `SET` would change, for every query and subscription.
  std::map<std::string, std::string> settings{};
  /// Asked many times a second while a call waits. If it returns true, the call throws an `Error` whose code is
  /// `cancelled`, and the server drops the query.
  std::function<bool()> is_cancelled{};
};

/// What every call here throws.
struct Error : std::runtime_error {
  Error(std::string error_code, const std::string& message)
      : std::runtime_error(message), code(std::move(error_code)) {}

  /// Whether trying again later may succeed. A write that failed so may have been stored.
  bool may_pass() const {
    return code == "unreachable" || code == "disk_full" || code == "storage_error" || code == "scope_limit";
  }

  /// The server's; or `unreachable` if the network has failed, or `cancelled`.
  std::string code;
  /// From 1; 0 if unknown.
  size_t line = 0;
  size_t column = 0;
};

struct Column {
  std::string name;
  std::string type;

  bool operator==(const Column&) const = default;
};

/// Of one statement. Each row is an object with the columns in their order.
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
  /// With none, the server tells JSON from CSV by the first character.
  std::string content_type{};
  std::string partition{};
  /// With none, one is made up, so that a retry cannot store the rows twice.
  std::string idempotency_key{};
  /// The number that the first line has in errors.
  size_t first_line = 1;
  /// How long to try again while the server is unreachable, stopping or out of disk.
  std::chrono::milliseconds patience = std::chrono::minutes{1};
  std::function<void(const Error&)> on_retry{};
  /// `.` or `,`, for CSV whose own numbers may not show it.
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
  /// It connects when it is first used.
  explicit Client(Options options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  Options& options() { return options_; }

  /// One result a statement.
  std::vector<Result> query(const std::string& sql);
  /// For results of any size.
  void query(const std::string& sql, ResultHandler& handler);

  /// Stores all of the JSON or CSV in `rows`, or none, and returns once that is on disk.
  Receipt send(const std::string& stream, const std::string& rows, const SendOptions& how = {});
  /// Those that the stream's rows are sent with.
  std::vector<Column> input_columns(const std::string& stream, const SendOptions& how = {});
  /// The stream's options for reading them, such as `format`.
  std::map<std::string, std::string> input_options(const std::string& stream, const SendOptions& how = {});

 private:
  using Headers = std::map<std::string, std::string>;

  Json request(const std::string& method, const std::string& target, const std::string& body, Headers headers,
               const std::function<void(std::string_view)>& take_body = {});

  /// Only for a request that can be repeated.
  Json retrying(const SendOptions& how, const std::function<Json()>& attempt);

  Options options_;
  std::unique_ptr<HttpConnection> connection_;
};

}  // namespace weir::client
