#include <unistd.h>

#include "client/terminal/interrupt.h"
#include "client/terminal/shell.h"
#include "client/terminal/statements.h"
#include "client/terminal/watch.h"
#include "server/cli/commands.h"

namespace weir {

void shell_command(const ShellOptions& options) {
  client::Shell shell(options.server, client::layout_named(options.format));
  if (!options.sql && isatty(STDIN_FILENO) != 0) return shell.converse(version_text);
  shell.run_script(options.sql ? *options.sql : read_script("-", SIZE_MAX));
}

void watch_command(const WatchOptions& options) {
  const client::Statements statements(options.view_or_sql);
  const std::string word = statements.all.empty() ? "" : statements.all[0].first_word;
  const bool is_sql = (word == "SELECT" || word == "WITH" || word == "SET" || word == "SUBSCRIBE") &&
                      word.size() < options.view_or_sql.size();
  client::Target target = options.target;
  (is_sql ? target.sql : target.view) = options.view_or_sql;
  if (target.view.starts_with('`')) target.sql = "SUBSCRIBE " + std::exchange(target.view, {});
  const client::Interrupt interrupt;
  client::Options server = options.server;
  server.is_cancelled = client::Interrupt::is_pending;
  client::watch(server, target, options.prints_changes);
}

}  // namespace weir
