#include <spdlog/spdlog.h>

#include "parser/value/text.h"
#include "server/cli/allocator.h"
#include "server/cli/commands.h"
#include "server/server.h"

namespace weir {
namespace {

/// Standard output is kept for the address, so rows are dropped.
class NoticeLogger final : public ResultReceiver {
 public:
  void notice(const std::string& text) override { spdlog::info("{}", text); }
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

void serve(const ServeOptions& options, const std::string& init, const std::function<void(const std::string&)>& greet) {
  namespace fs = std::filesystem;
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v", spdlog::pattern_time_type::utc);

  const fs::path data = fs::absolute(options.data).lexically_normal();
  PathPolicy paths{fs::current_path(), {}, {data}};
  for (const std::string& folder : options.files) paths.allowed.push_back(fs::absolute(folder));
  if (paths.allowed.empty()) paths.allowed.push_back(paths.base);

  const std::jthread tidying = tune_allocator(options.engine.memory_bytes);
  wait_for_memory_when_short();
  EngineOptions engine = options.engine;
  engine.data_folder = data;
  engine.paths = std::move(paths);
  Server server(options.listen, std::move(engine), options.server);
  if (!init.empty()) run_init(server.engine(), init, options.init.value_or("the script"));
  server.handle_signals();
  client::print("listening on " + server.url() + '\n');
  greet(server.url());
  server.run();
  spdlog::info("stopping");
}

void serve_command(const ServeOptions& options) {
  const bool has_empty_token = std::getenv("WEIR_TOKEN") != nullptr && options.server.tokens.owner.empty();
  serve(options, options.init ? read_script(*options.init, options.engine.limits.sql_bytes) : "",
        [&](const std::string& url) {
          spdlog::info("the data folder is {}, and the console is at {}/",
                       printable(std::filesystem::absolute(options.data).lexically_normal().string()), url);
          if (has_empty_token) spdlog::warn("WEIR_TOKEN is empty, so whoever reaches this server can do everything");
        });
}

}  // namespace weir
