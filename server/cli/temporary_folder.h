#pragma once

#include <cstdlib>
#include <filesystem>

#include "parser/user_error.h"

namespace weir {

/// Makes a new folder. The destructor removes it with all its contents.
class TemporaryFolder {
 public:
  /// Throws a UserError if it cannot be made.
  explicit TemporaryFolder(const std::string& prefix) {
    std::string pattern = std::filesystem::temp_directory_path() / (prefix + "-XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr)
      throw UserError(ErrorCode::io, "cannot make a temporary folder: " + std::generic_category().message(errno));
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace weir
