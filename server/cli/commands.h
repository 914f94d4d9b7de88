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
  size_t threads = 0;
  size_t memory_bytes = 0;
};

struct ServeOptions {
  std::string data = "weir-data";
  std::string listen = "127.0.0.1:7878";
  Duration checkpoint_interval = EngineOptions().checkpoint_interval;
  std::vector<std::string> files;
  size_t threads = 0;
  size_t memory_bytes = 0;
};

// Each throws a UserError if it fails.

void run_command(const RunOptions& options);
void serve_command(const ServeOptions& options);

}  // namespace weir
