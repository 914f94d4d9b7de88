#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weir {

struct ChildResult {
  bool has_succeeded = false;
  /// The program's standard output and standard error, interleaved.
  std::string output;
};

/// Runs a program without a shell, and waits for it to end. It searches `PATH`. Returns nothing if the program cannot
/// be started.
std::optional<ChildResult> run_child(std::vector<std::string> arguments, const std::string& input = {});

}  // namespace weir
