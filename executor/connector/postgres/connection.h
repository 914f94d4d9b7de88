#pragma once

#include <libpq-fe.h>

#include <stop_token>

#include "executor/connector/sink.h"
#include "executor/platform/file_system.h"
#include "executor/platform/path_policy.h"

namespace weir::postgres {

struct Address {
  /// Reads `'url'`, or else `'hostname'` and its related options. It fills in their environment variables.
  Address(const Options& written, const PathPolicy& paths);

  /// Such as `PostgreSQL at db:5432`.
  std::string description() const;

  /// The connection's settings, under the names that libpq gives them.
  std::map<std::string, std::string> settings;
  Duration timeout;
};

class Result {
 public:
  explicit Result(PGresult* result) : result_(result, PQclear) {}

  PGresult* get() const { return result_.get(); }
  int rows() const { return PQntuples(get()); }
  /// How many rows an `INSERT`, an `UPDATE` or a `DELETE` has changed.
  size_t changed_rows() const { return std::strtoull(PQcmdTuples(get()), nullptr, 10); }
  /// Empty for NULL.
  std::string text(int row, int column) const { return PQgetvalue(get(), row, column); }
  bool flag(int row, int column) const { return text(row, column) == "t"; }
  int64_t number(int row, int column) const { return std::strtoll(PQgetvalue(get(), row, column), nullptr, 10); }

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

/// A connection whose session uses UTC, ISO dates and all digits of numbers. Failures are UserErrors, and those that a
/// retry would not mend are `Obstacle`s. Every wait ends when `stop` is requested. For one thread.
class Connection {
 public:
  Connection(const Address& address, std::stop_token stop, bool replicates = false);

  /// Runs SQL, and returns the last result. With parameters, `sql` must be a single statement.
  Result run(const std::string& sql, const std::vector<std::string>& parameters = {});
  /// Like `run`, but with no timeout. Use it for statements that wait for other transactions.
  Result run_patiently(const std::string& sql);

  // These are for after a statement that has begun a COPY.

  /// Returns the next row or message, which is valid until the next call. Returns nothing at the end.
  std::optional<std::string_view> read_copy();
  /// Like `read_copy`, but returns nothing if no message comes in time. The end of the COPY is an error.
  std::optional<std::string_view> poll_copy(Duration patience);
  void write_copy(std::string_view message);

  int server_version() const { return PQserverVersion(connection_.get()); }

 private:
  bool wait_for(short events, Duration patience);
  void wait_or_fail(short events, Duration patience);
  void send_all();
  Result take_results(Duration patience);
  /// Returns the size of a message, or 0 if none has come, or -1 at the end.
  int take_copy_data();
  UserError failure(std::string_view cause) const;
  [[noreturn]] void fail(const PGresult* result) const;

  std::string description_;
  Duration timeout_;
  std::stop_token stop_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  std::unique_ptr<char, decltype(&PQfreemem)> copied_{nullptr, PQfreemem};
};

/// Puts a name in double quotes. Throws a UserError if it is so long that PostgreSQL would truncate it.
std::string quoted_name(const std::string& name);

}  // namespace weir::postgres
