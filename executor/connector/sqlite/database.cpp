#include "executor/connector/sqlite/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "parser/user_error.h"

namespace weir::sqlite {

Database::Database(std::filesystem::path path) : path_(std::move(path)), handle_(nullptr, sqlite3_close_v2) {
  constexpr int busy_milliseconds = 1000;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(path_.c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(status);
  sqlite3_busy_timeout(opened, busy_milliseconds);
  execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  throw UserError(ErrorCode::io,
                  fmt::format("SQLite database '{}': {}", path_.string(), sqlite3_errmsg(handle_.get())));
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool Database::has_moved() const {
  int moved = 0;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

int Database::changed_rows() const { return sqlite3_changes(handle_.get()); }

Statement::Statement(Database& database, const std::string& sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
}

void Statement::check_bound(int status) const {
  if (status != SQLITE_RANGE) database_.check(status);
}

void Statement::bind_null(int parameter) { check_bound(sqlite3_bind_null(handle_.get(), parameter)); }

void Statement::bind(int parameter, int64_t value) { check_bound(sqlite3_bind_int64(handle_.get(), parameter, value)); }

void Statement::bind(int parameter, double value) { check_bound(sqlite3_bind_double(handle_.get(), parameter, value)); }

void Statement::bind(int parameter, std::string_view value) {
  // A null pointer would bind NULL.
  check_bound(sqlite3_bind_text64(handle_.get(), parameter, value.empty() ? "" : value.data(), value.size(),
                                  SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::step() {
  if (sqlite3_step(handle_.get()) == SQLITE_ROW) return true;
  database_.check(sqlite3_reset(handle_.get()));
  return false;
}

int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

std::string Statement::text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return text == nullptr ? "" : text;
}

Transaction::Transaction(Database& database) : database_(database) { database_.execute("BEGIN IMMEDIATE"); }

Transaction::~Transaction() {
  sqlite3* handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.execute("COMMIT"); }

}  // namespace weir::sqlite
