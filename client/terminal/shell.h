#pragma once

#include "client/terminal/result_printer.h"
#include "client/terminal/statements.h"
#include "client/terminal/vocabulary.h"

namespace weir::client {

/// Runs SQL and backslash commands on a server, one statement at a time. A `SET` lasts as long as the shell does.
class Shell {
 public:
  Shell(Options options, Layout layout) : client_(std::move(options)), layout_(layout) {}

  /// Throws an `Error` at the first statement that fails.
  void run_script(std::string_view script);
  /// Reads from the terminal until the user leaves. Ctrl-C ends only what is running.
  void converse(const std::string& greeting);

 private:
  void run_sql(std::string_view script);
  void run_statement(const Statements::Statement& statement);
  void keep_settings(const std::string& set);
  void list_objects();
  void run_command(std::string_view line);
  void set_most_rows(const std::string& count);
  std::vector<std::string> complete(std::string_view sql, std::string_view word);

  Client client_;
  Layout layout_;
  bool is_interactive_ = false;
  bool shows_time_ = false;
  bool has_printed_ = false;
  bool has_quit_ = false;
  /// Set when Ctrl-C has ended a subscription. The statements that were entered after the subscription are then
  /// skipped.
  bool has_been_interrupted_ = false;
  size_t open_files_ = 0;
  uint64_t most_rows_ = UINT64_MAX;
  /// The words for completion. They are fetched at the first use, and again after each entry has run.
  std::optional<Vocabulary> vocabulary_;
};

/// Throws an `Error` if there is no layout of that name.
Layout layout_named(std::string_view name);

}  // namespace weir::client
