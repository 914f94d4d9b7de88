#pragma once

#include <libpq-fe.h>

#include <stop_token>

#include "executor/connector/sink.h"
#include "executor/platform/file_system.h"

namespace weir::postgres {

struct Address {
  /// From `'url'`, or else from `'hostname'` and its kin. It reads the variables in the options.
  Address(const Options& written, const PathPolicy& paths);

  /// Such as `PostgreSQL at db:5432`.
  std::string description() const;

  /// By the names of libpq.
  std::map<std::string, std::string> settings;
  Duration timeout;
};

class Result {
 public:
  explicit Result(PGresult* result) : result_(result, PQclear) {}

  PGresult* get() const { return result_.get(); }
  int rows() const { return PQntuples(get()); }
  /// Empty for NULL.
  std::string text(int row, int column) const { return PQgetvalue(get(), row, column); }
  bool flag(int row, int column) const { return text(row, column) == "t"; }
  int64_t number(int row, int column) const { return std::strtoll(PQgetvalue(get(), row, column), nullptr, 10); }

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

/// Its session has UTC, and spells values in ISO's way and with all their digits. Failures are UserErrors, and those
/// that trying again would not mend are `Obstacle`s. It waits no longer once `stop` is asked for. For one thread.
class Connection {
 public:
  Connection(const Address& address, std::stop_token stop, bool replicates = false);

  /// Gives the last result. With parameters it takes one statement.
  Result run(const std::string& sql, const std::vector<std::string>& parameters = {});
  /// The same with no timeout, for what waits for other transactions.
  Result run_patiently(const std::string& sql);

  // These are for after a statement that has begun a COPY.

  /// The next row or message, valid until the next call. Nothing at the end.
  std::optional<std::string_view> read_copy();
  /// Nothing if none comes in that time. The end is a failure.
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

/// In double quotes. Throws a UserError if PostgreSQL would cut it short.
std::string quoted_name(const std::string& name);

}  // namespace weir::postgres
