#pragma once

#include <functional>
#include <optional>

#include "executor/platform/web_client.h"
#include "planner/catalog/options.h"

namespace weir::clickhouse {

/// As TabSeparated and string literals need it.
void append_escaped(std::string& out, std::string_view text);
std::string literal(std::string_view text);
std::string identifier(std::string_view name);

/// The reverse of `append_escaped` for a field of a reply. NULL gives nothing.
std::optional<std::string> unescaped(std::string_view field);

/// What the server refuses an insert with if its rows fall into more partitions than it allows.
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

  /// It asks for the server's version.
  Session(const Options& options, std::stop_token stop);

  /// Whether the server has `DateTime64`, `Date32`, `Bool`, and rows that `FINAL` knows to be deleted.
  bool is_current() const { return is_current_; }

  void execute(std::string_view sql);
  /// Runs `SELECT columns rest`, and visits the rows as they come. `visit` may use this session for `execute`.
  void for_each_row(const std::string& columns, const std::string& rest,
                    const std::function<void(const Fields&)>& visit);
  /// The same for a few rows with no NULL.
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
