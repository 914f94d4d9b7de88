#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

/// RAII over SQLite's C API. Failures are UserErrors that name the file.
namespace weir::sqlite {

class Database {
 public:
  /// Creates the file if it is missing, and puts it in WAL mode.
  explicit Database(std::filesystem::path path);

  void execute(const std::string& sql);

  /// Whether the file was deleted or replaced. Commits would still succeed, and go nowhere.
  bool has_moved() const;

  int changed_rows() const;

 private:
  friend class Statement;
  friend class Transaction;

  void check(int status) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  /// Parameters count from 1. One that the statement does not have is ignored.
  void bind_null(int parameter);
  void bind(int parameter, int64_t value);
  void bind(int parameter, double value);
  void bind(int parameter, std::string_view value);

  /// Moves to the next row. At the end it returns false, and the statement can be run again.
  bool step();

  /// Columns count from 0.
  int64_t integer(int column) const;
  std::string text(int column) const;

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
