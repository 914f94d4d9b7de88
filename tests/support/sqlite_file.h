#pragma once

#include <filesystem>
#include <string>
#include <vector>

struct sqlite3;

namespace weir::test {

/// Another program's connection to a sink's database.
class SqliteFile {
 public:
  explicit SqliteFile(const std::filesystem::path& path);
  SqliteFile(const SqliteFile&) = delete;
  SqliteFile& operator=(const SqliteFile&) = delete;
  ~SqliteFile();

  /// One line a row, sorted, with commas between the values and nothing for NULL.
  std::vector<std::string> query(const std::string& sql);

 private:
  sqlite3* database_ = nullptr;
};

}  // namespace weir::test
