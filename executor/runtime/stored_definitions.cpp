#include "executor/runtime/stored_definitions.h"

#include <iterator>

#include "planner/catalog/dialects.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  const fs::path normal = (error ? path : real).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

/// The first release stored absolute folders. If the data folder has been copied or moved since, this finds the folder
/// that has taken the place of `stored`.
fs::path present_place_of(const fs::path& stored, const fs::path& data_folder, const fs::path& working_folder) {
  std::error_code ignored;
  if (stored == working_folder) return stored;
  for (fs::path project = data_folder.parent_path(); project.has_relative_path(); project = project.parent_path()) {
    const bool has_original = fs::exists(stored / data_folder.lexically_relative(project) / "log/CURRENT", ignored);
    if (has_original) return project;
  }
  return fs::exists(stored, ignored) ? stored : working_folder;
}

}  // namespace

Definition as_stored(Definition definition, const EngineOptions& options) {
  if (options.data_folder)
    definition.folder = real_path(definition.folder).lexically_relative(real_path(*options.data_folder));
  return definition;
}

Definition from_stored(Definition definition, const EngineOptions& options, std::vector<std::string>& notes) {
  if (!options.data_folder) return definition;
  const fs::path stored = definition.folder;
  const fs::path data_folder = real_path(*options.data_folder);
  const fs::path folder = stored.empty()         ? options.paths.base
                          : stored.is_relative() ? real_path(data_folder / stored)
                                                 : present_place_of(stored, data_folder, options.paths.base);
  // Definitions of one folder must spell it alike.
  definition.folder = real_path(folder) == real_path(options.paths.base) ? options.paths.base : folder;
  std::ranges::move(upgrade_definition(definition), std::back_inserter(notes));
  return definition;
}

}  // namespace weir
