#pragma once

#include <functional>
#include <set>

#include "executor/platform/file_system.h"
#include "executor/platform/task_runner.h"
#include "parser/limits.h"
#include "planner/catalog/file_streams.h"

namespace weir {

struct InferenceRequest {
  TextRules rules;
  Limits limits;
  /// If given, only the columns of these names are looked at, and the others are `STRING`. In lower case.
  std::optional<std::set<std::string>> names{};
  /// Called between blocks. It may throw.
  std::function<void()> check_cancelled = [] {};
};

using FileOpener = std::function<std::unique_ptr<InputFile>(const std::string& name)>;

/// Reads files of text whole, and asks typed ones. It opens each several times, and gives the columns of them all, with
/// types that fit every value. Throws a UserError if they cannot be read or have no columns.
InferredInput infer_input(const std::vector<std::string>& files, const FileOpener& open,
                          const InferenceRequest& request, TaskRunner& runner);

}  // namespace weir
