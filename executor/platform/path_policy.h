#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weir {

/// Which paths SQL may name.
struct PathPolicy {
  /// Relative paths start here.
  std::filesystem::path base;
  /// If not empty, paths must lie inside one of these, with links resolved.
  std::vector<std::filesystem::path> allowed{};
  std::vector<std::filesystem::path> forbidden{};

  bool is_confined() const { return !allowed.empty(); }

  /// Returns the absolute path. Throws a UserError if the policy does not allow it.
  std::filesystem::path resolve(const std::filesystem::path& path) const;
  /// Like `resolve`, but returns a path in S3 as it is.
  std::filesystem::path locate(const std::string& path) const;
};

}  // namespace weir
