#include "client/terminal/shell.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <sstream>
#include <utility>

#include "client/terminal/interrupt.h"
#include "client/terminal/line_editor.h"
#include "client/terminal/watch.h"

namespace weir::client {
namespace {

constexpr std::string_view help =
    R"(End a statement with a semicolon. Tab completes, the arrows and Ctrl-R recall, and Ctrl-C cancels.

  CREATE STREAM clicks (ad INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
  INSERT INTO clicks VALUES (7, '2026-01-01 12:00:05');
  CREATE MATERIALIZED VIEW per_minute AS
    SELECT window_start, ad, COUNT(*) AS n FROM clicks
    GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad EMIT CHANGES;
  SUBSCRIBE per_minute;                 the live result, until Ctrl-C
  EXPLAIN ANALYZE per_minute;           its operators, with their rows and time

  \d [NAME]     list streams, views and sinks, or the columns of one
  \x            show each row as a record, or as a table again
  \format F     table, record, csv, json or excel
  \rows N       show at most this many rows of a table, or "all"
  \timing       turn the time of each statement off or on
  \i FILE       run a script
  \?            this help
  \q            leave; so does Ctrl-D
)";

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t\r\n") {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// The backslash command that a line stands for, if any. Those of other shells work too.
std::string command_in(std::string_view line) {
  line = trimmed(line, " \t\r\n;");
  const std::string word = upper_case(line.substr(line.starts_with('.') ? 1 : 0));
  if (word == "HELP") return "\\?";
  if (word == "QUIT" || word == "EXIT") return "\\q";
  if (word == "TABLES" && line.starts_with('.')) return "\\d";
  return line.starts_with('\\') ? std::string(line) : "";
}

std::filesystem::path history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state != nullptr && *state != '\0') return std::filesystem::path(state) / "weir/history";
  return home != nullptr ? std::filesystem::path(home) / ".local/state/weir/history" : "";
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("io_error", fmt::format("cannot read '{}': {}", path, std::generic_category().message(errno)));
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace

Layout layout_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"table", "record", "csv", "json", "excel"};
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) throw Error("invalid", "the format must be table, record, csv, json or excel");
  return static_cast<Layout>(found - names.begin());
}

void Shell::run_statement(const Statements::Statement& statement) {
  const auto start = std::chrono::steady_clock::now();
  ResultPrinter printer(layout_, most_rows_, !has_printed_);
  client_.query(statement.in_place(), printer);
  has_printed_ = has_printed_ || printer.had_columns();
  std::string remarks = is_interactive_ && !printer.had_columns() ? "OK" : "";
  const auto remark = [&remarks](const std::string& text) { remarks += remarks.empty() ? text : " · " + text; };
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (shows_time_)
    remark(time.count() < 1 ? fmt::format("{:.1f} ms", 1000 * time.count()) : fmt::format("{:.2f} s", time.count()));
  if (is_interactive_ && printer.has_left_out_rows()) remark("\\rows shows more");
  if (is_interactive_ && printer.has_cut_values()) remark("\\x shows whole values");
  if (!remarks.empty()) std::fputs((Screen::of(stderr).styled(Style::faint, remarks) + '\n').c_str(), stderr);
}

/// The server forgets them with each request, and lists them for a bare `SET`.
void Shell::keep_settings(const std::string& set) {
  const std::vector<Result> results = client_.query(set + "\n; SET");
  client_.options().settings.clear();
  for (const Json& row : results.back().rows) client_.options().settings[row["key"].text] = row["value"].text;
}

void Shell::run_sql(std::string_view script) {
  for (const Statements::Statement& statement : Statements(script).all) {
    if (statement.first_word == "SUBSCRIBE") {
      watch(client_.options(), {.sql = statement.in_place()}, layout_ == Layout::json);
      has_been_interrupted_ = true;
      return;
    }
    run_statement(statement);
    if (statement.first_word == "SET") keep_settings(statement.sql);
  }
}

void Shell::set_most_rows(const std::string& count) {
  uint64_t rows = UINT64_MAX;
  const auto [end, error] = std::from_chars(count.data(), count.data() + count.size(), rows);
  if (count != "all" && (error != std::errc{} || *end != '\0')) throw Error("invalid", "\\rows takes a number, or all");
  most_rows_ = rows;
}

void Shell::list_objects() try {
  run_statement({"SELECT * FROM sys.objects ORDER BY name"});
} catch (const Error& error) {
  // Only a scoped token is told that there is no such table.
  if (error.code != "unknown_name") throw;
  throw Error("forbidden",
              R"(a scoped token cannot list streams and views; it can select from those under its "read")");
}

void Shell::run_command(std::string_view line) {
  const std::string_view name = line.substr(0, line.find_first_of(" \t"));
  const std::string argument(trimmed(line.substr(name.size())));
  if (name == "\\q") {
    has_quit_ = true;
  } else if (name == "\\?" || name == "\\h") {
    print(help);
  } else if (name == "\\d" || name == "\\dt") {
    argument.empty() ? list_objects() : run_statement({"DESCRIBE " + argument});
  } else if (name == "\\x" || name == "\\format") {
    layout_ = name == "\\format" ? layout_named(argument) : layout_ == Layout::record ? Layout::table : Layout::record;
    if (is_interactive_ && name == "\\x")
      print(layout_ == Layout::record ? "Rows are shown as records.\n" : "Rows are shown as a table.\n");
  } else if (name == "\\rows") {
    set_most_rows(argument);
  } else if (name == "\\timing") {
    shows_time_ = argument.empty() ? !shows_time_ : argument != "off";
    if (is_interactive_) print(shows_time_ ? "Timing is on.\n" : "Timing is off.\n");
  } else if (name == "\\i") {
    if (++open_files_ > 16) throw Error("limit_exceeded", "\\i is nested more than 16 deep");
    run_script(read_file(argument));
    --open_files_;
  } else {
    throw Error("invalid", fmt::format("no command {}; \\? lists them", name));
  }
}

void Shell::run_script(std::string_view script) {
  // Earlier lines stay as blank ones, so that errors have their place.
  std::string sql;
  for (size_t at = 0; at < script.size() && !has_quit_ && !has_been_interrupted_;) {
    const std::string_view line = script.substr(at, script.find('\n', at) - at);
    at += line.size() + 1;
    if (const std::string command = command_in(line); !command.empty() && Statements(sql).is_whole) {
      run_sql(sql);
      if (!has_been_interrupted_) run_command(command);
      sql.assign(static_cast<size_t>(std::ranges::count(sql, '\n')) + 1, '\n');
    } else {
      sql.append(line) += at <= script.size() ? "\n" : "";
    }
  }
  if (!has_been_interrupted_) run_sql(sql);
}

std::vector<std::string> Shell::complete(std::string_view sql, std::string_view word) try {
  if (sql.starts_with('\\') && !sql.starts_with("\\d ")) return {};
  if (!vocabulary_) vocabulary_.emplace(client_);
  return vocabulary_->complete(sql, word);
} catch (const std::exception&) {
  return {};
}

void Shell::converse(const std::string& greeting) {
  client_.query("");
  is_interactive_ = shows_time_ = true;
  most_rows_ = 200;
  const Interrupt interrupt;
  client_.options().is_cancelled = Interrupt::is_pending;
  std::string typed;
  LineEditor editor(history_file(), [&](std::string_view line, std::string_view word) {
    return complete(typed + std::string(line), word);
  });
  print(fmt::format("{}, connected to {}. Type help for help.\n", greeting, harmless(client_.options().url)));
  while (!has_quit_) {
    const char sign = Statements(typed).open_sign;
    const LineEditor::Input input =
        editor.read(typed.empty() ? "weir> " : fmt::format("   {}> ", sign != 0 ? sign : '-'));
    has_quit_ = input.kind == LineEditor::Input::Kind::ended;
    if (input.kind != LineEditor::Input::Kind::line) {
      print("\n");
      typed.clear();
      continue;
    }
    // A paste can bring several lines. A command among those that are typed leaves their statement waiting.
    const std::string_view text = trimmed(input.text);
    const bool may_be_command = typed.empty() || (sign == 0 && text.starts_with('\\'));
    const bool has_command =
        may_be_command && !command_in(text.substr(text.rfind('\n') + 1)).empty() && Statements(text).open_sign == 0;
    if (!has_command) typed += input.text;
    if (!has_command && !Statements(typed).is_whole) continue;
    const std::string entry(has_command ? text : trimmed(std::exchange(typed, {})));
    if (!entry.empty()) editor.remember(entry);
    vocabulary_.reset();
    has_been_interrupted_ = false;
    open_files_ = 0;
    try {
      run_script(entry);
    } catch (const Error& error) {
      error.code == "cancelled" ? print("\nCancelled.\n") : print_error(error.what());
    }
  }
}

}  // namespace weir::client
