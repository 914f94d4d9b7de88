#include <spdlog/spdlog.h>

#include <csignal>

#include "parser/value/text.h"
#include "server/cli/commands.h"
#include "server/server.h"

namespace weir {

void serve_command(const ServeOptions& options) {
  namespace fs = std::filesystem;
  // The server must outlive whatever reads its output.
  std::signal(SIGPIPE, SIG_IGN);
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);

  const fs::path data = fs::absolute(options.data).lexically_normal();
  PathPolicy paths{fs::current_path(), {}, {data}};
  for (const std::string& folder : options.files) paths.allowed.push_back(fs::absolute(folder));
  if (paths.allowed.empty()) paths.allowed.push_back(paths.base);

  Server server(options.listen, {.data_folder = data,
                                 .threads = options.threads,
                                 .memory_bytes = options.memory_bytes,
                                 .checkpoint_interval = options.checkpoint_interval,
                                 .paths = std::move(paths)});
  server.stop_on_signals();
  spdlog::info("the data folder is {}", printable(data.string()));
  print("listening on " + server.url() + '\n');
  server.run();
  spdlog::info("stopping");
}

}  // namespace weir
