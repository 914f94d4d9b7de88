#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weir {

struct ChildResult {
  bool has_succeeded = false;
  /// Its standard output and error.
  std::string output;
};

/// Runs a program of the `PATH` to its end, with no shell. Nothing if there is none that can be started.
std::optional<ChildResult> run_child(std::vector<std::string> arguments, const std::string& input = {});

}  // namespace weir
