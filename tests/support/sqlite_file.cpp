#include "tests/support/sqlite_file.h"

#include <sqlite3.h>

#include <algorithm>

namespace weir::test {

SqliteFile::SqliteFile(const std::filesystem::path& path) {
  sqlite3_open(path.c_str(), &database_);
  sqlite3_busy_timeout(database_, 30'000);
}

SqliteFile::~SqliteFile() { sqlite3_close(database_); }

std::vector<std::string> SqliteFile::query(const std::string& sql) {
  std::vector<std::string> lines;
  const auto add_line = [](void* target, int count, char** values, char** /*names*/) {
    std::string& line = static_cast<std::vector<std::string>*>(target)->emplace_back();
    for (int i = 0; i < count; ++i) line.append(i > 0 ? "," : "").append(values[i] != nullptr ? values[i] : "");
    return 0;
  };
  if (sqlite3_exec(database_, sql.c_str(), add_line, &lines, nullptr) != SQLITE_OK)
    throw std::runtime_error(sqlite3_errmsg(database_));
  std::ranges::sort(lines);
  return lines;
}

}  // namespace weir::test
