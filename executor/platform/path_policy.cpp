#include "executor/platform/path_policy.h"

#include <fmt/core.h>

#include <algorithm>

#include "executor/platform/file_system.h"
#include "parser/user_error.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// Unlike `weakly_canonical`, also follows a link whose target does not exist yet, as creating a file would.
fs::path without_links(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(path, error);
  for (int links = 0; !error && links < most_links; ++links) {
    std::error_code missing;
    if (!fs::is_symlink(resolved, missing)) return resolved;
    resolved = fs::weakly_canonical(resolved.parent_path() / fs::read_symlink(resolved), error);
  }
  if (!error) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  throw UserError(ErrorCode::io, fmt::format("cannot read '{}': {}", path.string(), error.message()));
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(without_links(folder));
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

fs::path PathPolicy::resolve(const fs::path& path) const {
  fs::path absolute = base / path;
  if (!is_confined()) return absolute;
  // Twice, since dropping `missing/..` can uncover a link.
  absolute = without_links(without_links(absolute));
  const auto holds_it = [&](const fs::path& folder) { return is_inside(absolute, folder); };
  if (std::ranges::any_of(forbidden, holds_it)) {
    throw UserError(ErrorCode::forbidden, fmt::format("'{}' is inside the server's data folder", path.string()));
  }
  if (std::ranges::none_of(allowed, holds_it)) {
    throw UserError(ErrorCode::forbidden,
                    fmt::format("'{}' is outside the folders that this server may use; see --files", path.string()));
  }
  return absolute;
}

fs::path PathPolicy::locate(const std::string& path) const { return is_in_s3(path) ? fs::path(path) : resolve(path); }

}  // namespace weir
