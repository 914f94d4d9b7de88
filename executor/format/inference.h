#pragma once

#include <functional>
#include <set>

#include "executor/format/input_survey.h"
#include "executor/platform/file_system.h"
#include "executor/platform/task_runner.h"
#include "parser/limits.h"
#include "planner/catalog/file_streams.h"

namespace weir {

struct InferenceRequest {
  TextRules rules;
  Limits limits;
  /// If this is set, only the columns with these lower-case names are looked at, and the others are `STRING`.
  std::optional<std::set<std::string>> names{};
  /// Called between blocks. It may throw.
  std::function<void()> check_cancelled = [] {};
  /// If this is set, only the first rows of a large input may be read. The types are then a guess, and this is called
  /// with the survey of those rows and the names of all files.
  std::function<void(std::unique_ptr<InputSurvey>, const std::vector<std::string>& files)> take_sample{};
};

using FileOpener = std::function<std::unique_ptr<InputFile>(const std::string& name)>;

/// Returns the columns of all the files, with types that fit every value. It reads text whole, and takes the schema of
/// Parquet or Avro. It opens each file several times. Throws a UserError if they cannot be read or have no columns.
InferredInput infer_input(const std::vector<std::string>& files, const FileOpener& open,
                          const InferenceRequest& request, TaskRunner& runner);

}  // namespace weir
