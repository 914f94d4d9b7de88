#include <fmt/core.h>

#include "executor/engine/engine.h"
#include "server/cli/allocator.h"
#include "server/cli/commands.h"
#include "server/cli/watched_files.h"

namespace weir {
namespace {

struct NamedScript {
  /// Empty where the user needs no telling.
  std::string name;
  std::string sql;
};

std::vector<NamedScript> scripts_of(const RunOptions& options) {
  std::vector<NamedScript> scripts;
  scripts.reserve(options.files.size() + 1);
  for (const std::string& path : options.files)
    scripts.push_back(
        {options.files.size() > 1 || options.sql ? path : "", read_script(path, options.engine.limits.sql_bytes)});
  if (options.sql) scripts.push_back({"", *options.sql});
  if (scripts.empty()) throw UserError(ErrorCode::invalid, "weir run needs a FILE.sql or -c SQL");
  return scripts;
}

}  // namespace

void run_command(const RunOptions& options) {
  const std::vector<NamedScript> scripts = scripts_of(options);
  const std::jthread tidying = tune_allocator(options.engine.memory_bytes);
  client::ProgressBar progress;
  const auto printer = std::make_shared<Printer>(options.format, options.changelog, progress);
  EngineOptions engine_options = options.engine;
  engine_options.files = watched_files(progress);
  Engine engine(std::move(engine_options));
  Settings settings;
  for (const NamedScript& script : scripts) {
    try {
      settings = wait_for<Settings>([&](Done<Settings> done) {
        engine.execute({script.sql, settings, options.changelog, &script == &scripts.back()}, printer, std::move(done));
      });
    } catch (UserError& error) {
      if (!script.name.empty()) error.add_context(fmt::format("in '{}'", script.name));
      throw;
    }
  }
  progress.reset();
  std::ranges::for_each(engine.finish(), client::print_notice);
}

}  // namespace weir
