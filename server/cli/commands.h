#pragma once

#include <string>
#include <vector>

#include "server/cli/printer.h"

namespace weir {

struct RunOptions {
  std::vector<std::string> files;
  std::optional<std::string> sql;
  OutputFormat format = OutputFormat::table;
  bool changelog = false;
  EngineOptions engine;
};

struct ServeOptions {
  std::string data = "weir-data";
  std::string listen = "127.0.0.1:7878";
  std::optional<std::string> init;
  std::vector<std::string> files;
  /// With no data folder or paths yet.
  EngineOptions engine;
};

// Each throws a UserError if it fails.

/// `-` is standard input. It reads one byte past the limit at most, and leaves the refusal to the parser.
std::string read_script(const std::string& path);

void run_command(const RunOptions& options);
void serve_command(const ServeOptions& options);

}  // namespace weir
