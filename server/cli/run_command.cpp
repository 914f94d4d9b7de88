#include <fmt/core.h>

#include "executor/engine/engine.h"
#include "parser/parser.h"
#include "server/cli/commands.h"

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
    scripts.push_back({options.files.size() > 1 || options.sql ? path : "", read_script(path)});
  if (options.sql) scripts.push_back({"", *options.sql});
  if (scripts.empty()) throw UserError(ErrorCode::invalid, "weir run needs a FILE.sql or -c SQL");
  return scripts;
}

}  // namespace

std::string read_script(const std::string& path) {
  const std::shared_ptr<FileSystem> files = local_file_system();
  const std::unique_ptr<InputFile> file = path == "-" ? files->standard_input() : files->open(path);
  std::string text;
  std::vector<char> block(size_t{64} << 10U);
  while (text.size() <= max_sql_bytes) {
    const size_t count = file->read(text.size(), block);
    if (count == 0) break;
    text.append(block.data(), count);
  }
  return text;
}

void run_command(const RunOptions& options) {
  const std::vector<NamedScript> scripts = scripts_of(options);
  const auto printer = std::make_shared<Printer>(options.format, options.changelog);
  Engine engine(options.engine);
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
  for (const std::string& notice : engine.finish()) print_notice(notice);
}

}  // namespace weir
