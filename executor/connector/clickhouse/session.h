#pragma once

#include "executor/platform/web_client.h"
#include "planner/options.h"

namespace weir::clickhouse {

/// As TabSeparated and string literals need it.
void append_escaped(std::string& out, std::string_view text);
std::string literal(std::string_view text);
std::string identifier(std::string_view name);

/// Runs statements over HTTP. Failures are UserErrors.
class Session {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  /// It asks for the server's version.
  Session(const Options& options, std::stop_token stop);

  /// Whether the server has `DateTime64`, `Date32`, `Bool`, and rows that `FINAL` knows to be deleted.
  bool is_current() const { return is_current_; }

  void execute(std::string_view sql);
  Rows select(const std::string& sql);

 private:
  std::string send(std::string_view sql);

  std::string origin_;
  WebRequest request_;
  std::stop_token stop_;
  WebClient client_;
  bool is_current_ = false;
};

}  // namespace weir::clickhouse
