#include <spdlog/spdlog.h>

#include <csignal>

#include "parser/value/text.h"
#include "server/cli/commands.h"
#include "server/server.h"

namespace weir {
namespace {

/// Standard output is kept for the address, so rows are dropped.
class NoticeLogger final : public ResultReceiver {
 public:
  void begin(const ResultHeader& /*header*/) override {}
  void rows(std::span<const Batch> /*batches*/, TaskRunner& /*pool*/) override {}
  void changes(const ChangeSet& /*changes*/, TaskRunner& /*pool*/) override {}
  void notice(const std::string& text) override { spdlog::info("{}", text); }
  void end() override {}
};

void run_init(Engine& engine, const std::string& sql, const std::string& path) try {
  wait_for<Settings>([&](Done<Settings> done) {
    engine.execute({.sql = sql, .is_init = true}, std::make_shared<NoticeLogger>(), std::move(done));
  });
} catch (UserError& error) {
  error.add_context("in '" + path + "'");
  throw;
}

}  // namespace

void serve_command(const ServeOptions& options) {
  namespace fs = std::filesystem;
  // The server must outlive whatever reads its output.
  std::signal(SIGPIPE, SIG_IGN);
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);

  const fs::path data = fs::absolute(options.data).lexically_normal();
  PathPolicy paths{fs::current_path(), {}, {data}};
  for (const std::string& folder : options.files) paths.allowed.push_back(fs::absolute(folder));
  if (paths.allowed.empty()) paths.allowed.push_back(paths.base);

  const std::string init = options.init ? read_script(*options.init) : "";
  EngineOptions engine = options.engine;
  engine.data_folder = data;
  engine.paths = std::move(paths);
  Server server(options.listen, std::move(engine));
  if (options.init) run_init(server.engine(), init, *options.init);
  server.stop_on_signals();
  spdlog::info("the data folder is {}", printable(data.string()));
  print("listening on " + server.url() + '\n');
  server.run();
  spdlog::info("stopping");
}

}  // namespace weir
