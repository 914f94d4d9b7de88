#pragma once

#include <functional>
#include <optional>

#include "executor/platform/web_client.h"
#include "planner/catalog/options.h"

namespace weir::clickhouse {

/// Escapes text for TabSeparated rows and string literals.
void append_escaped(std::string& out, std::string_view text);
std::string literal(std::string_view text);
std::string identifier(std::string_view name);

/// The reverse of `append_escaped` for a field of a reply. NULL gives nothing.
std::optional<std::string> unescaped(std::string_view field);

/// Thrown when the server refuses an insert because its rows fall into too many partitions.
class TooManyPartitions : public UserError {
 public:
  explicit TooManyPartitions(const std::string& message) : UserError(ErrorCode::io, message) {}
};

/// Runs statements over HTTP. Failures are UserErrors, also those that the server reports after the status 200.
class Session {
 public:
  /// The fields of a row as TabSeparated spells them.
  using Fields = std::vector<std::string_view>;
  using Rows = std::vector<std::vector<std::string>>;

  /// Connects, and asks for the server's version.
  Session(const Options& options, std::stop_token stop);

  /// Whether the server has `DateTime64`, `Date32`, `Bool`, and rows that `FINAL` knows to be deleted.
  bool is_current() const { return is_current_; }

  void execute(std::string_view sql);
  /// Runs `SELECT columns rest`, and visits the rows as they come. `visit` may use this session for `execute`.
  void for_each_row(const std::string& columns, const std::string& rest,
                    const std::function<void(const Fields&)>& visit);
  /// Like `for_each_row`, but returns the rows. Use it for small results with no NULLs.
  Rows select(const std::string& columns, const std::string& rest = "");

 private:
  [[noreturn]] void fail(long status, std::string_view said) const;

  std::string origin_;
  WebRequest request_;
  std::stop_token stop_;
  WebClient writer_;
  WebClient reader_;
  bool is_current_ = false;
};

}  // namespace weir::clickhouse
