#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "executor/platform/file_system.h"
#include "executor/platform/path_policy.h"

struct sqlite3;
struct sqlite3_stmt;

/// RAII over SQLite's C API. Failures are UserErrors that name the file. A row that a table refuses is an `Obstacle`.
namespace weir::sqlite {

/// A value as SQLite stores it. A blob is read as text.
using Stored = std::variant<std::monostate, int64_t, double, std::string_view>;

class Database {
 public:
  enum class Access : uint8_t { read, write };

  /// With `Access::write`, it creates the file if it is missing.
  explicit Database(std::filesystem::path path, Access access = Access::write);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  void execute(const std::string& sql);

  /// Whether the file was deleted, replaced or written over. Commits would still succeed, and go nowhere or do harm.
  bool is_stale() const;

  /// Moves all that is in the write-ahead log into the file, unless a reader is in the way. The file can then be copied
  /// or swapped on its own.
  void settle();

  int changed_rows() const;
  int64_t last_row_id() const;

 private:
  friend class Statement;
  friend class Transaction;

  void check(int status) const;
  /// All zeros for a file that is not there.
  FileStamp stamp_of(std::string_view suffix) const;
  void take_stamps();

  std::filesystem::path path_;
  /// The stamps of the database file and its write-ahead log, as this connection left them.
  FileStamp file_;
  FileStamp wal_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  /// Parameters count from 1. One that the statement does not have is ignored.
  void bind(int parameter, const Stored& value);
  /// Takes the value from the present row of another statement.
  void bind_column(int parameter, const Statement& from, int column);

  /// Moves to the next row. At the end it returns false, and the statement can be run again.
  bool step();

  /// Columns count from 0.
  int64_t integer(int column) const;
  std::string text(int column) const;
  /// Any text in the value is valid until the next `step`.
  Stored stored(int column) const;
  /// Returns a value of any type as text that loses nothing. Returns nothing for NULL.
  std::optional<std::string> value(int column) const;
  std::vector<std::string> column_names() const;

 private:
  void check_bound(int status) const;

  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

/// Takes the write lock at once, since a read cannot wait to become a write. Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
};

}  // namespace weir::sqlite
