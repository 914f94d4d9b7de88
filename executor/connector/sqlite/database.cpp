#include "executor/connector/sqlite/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "executor/connector/sink.h"
#include "parser/user_error.h"
#include "parser/value/overloaded.h"

namespace weir::sqlite {
namespace {

constexpr int busy_milliseconds = 1000;

}  // namespace

Database::Database(std::filesystem::path path, Access access)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int flags = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  const int status = sqlite3_open_v2(path_.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(status);
  sqlite3_busy_timeout(opened, busy_milliseconds);
  if (access == Access::write) execute("PRAGMA synchronous = FULL");
}

Database::~Database() {
  // SQLite would leave this file's log behind, and apply it to the one that has taken its place.
  if (stamp_of("").identity == file_.identity || wal_ == FileStamp{} || stamp_of("-wal").identity != wal_.identity)
    return;
  std::error_code ignored;
  for (const char* suffix : {"-wal", "-shm"}) std::filesystem::remove(path_.string() + suffix, ignored);
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  const std::string message = fmt::format("SQLite database '{}': {}", path_.string(), sqlite3_errmsg(handle_.get()));
  if (status == SQLITE_CONSTRAINT || status == SQLITE_MISMATCH)
    throw Obstacle(message, "change the table so that it takes the view's rows");
  throw UserError(ErrorCode::io, message);
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  take_stamps();
}

FileStamp Database::stamp_of(std::string_view suffix) const {
  return local_file_system()->stamp(path_.string().append(suffix)).value_or(FileStamp{});
}

void Database::take_stamps() {
  const FileStamp now = stamp_of("");
  if (file_ != FileStamp{} && now.identity != file_.identity) return;
  file_ = now;
  wal_ = stamp_of("-wal");
}

bool Database::is_stale() const { return stamp_of("") != file_; }

void Database::settle() {
  if (wal_.size == 0) return;
  sqlite3_busy_timeout(handle_.get(), 0);
  sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(handle_.get(), busy_milliseconds);
  take_stamps();
}

int Database::changed_rows() const { return sqlite3_changes(handle_.get()); }

int64_t Database::last_row_id() const { return sqlite3_last_insert_rowid(handle_.get()); }

Statement::Statement(Database& database, const std::string& sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
}

void Statement::check_bound(int status) const {
  if (status != SQLITE_RANGE) database_.check(status);
}

void Statement::bind(int parameter, const Stored& value) {
  sqlite3_stmt* handle = handle_.get();
  check_bound(std::visit(Overloaded{[&](std::monostate) { return sqlite3_bind_null(handle, parameter); },
                                    [&](int64_t number) { return sqlite3_bind_int64(handle, parameter, number); },
                                    [&](double number) { return sqlite3_bind_double(handle, parameter, number); },
                                    [&](std::string_view text) {
                                      // A null pointer would bind NULL.
                                      return sqlite3_bind_text64(handle, parameter, text.empty() ? "" : text.data(),
                                                                 text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
                                    }},
                         value));
}

void Statement::bind_column(int parameter, const Statement& from, int column) {
  check_bound(sqlite3_bind_value(handle_.get(), parameter, sqlite3_column_value(from.handle_.get(), column)));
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

Stored Statement::stored(int column) const {
  const int type = sqlite3_column_type(handle_.get(), column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return integer(column);
  if (type == SQLITE_FLOAT) return sqlite3_column_double(handle_.get(), column);
  const auto* bytes = static_cast<const char*>(type == SQLITE_BLOB ? sqlite3_column_blob(handle_.get(), column)
                                                                   : sqlite3_column_text(handle_.get(), column));
  return std::string_view(bytes, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column)));
}

std::optional<std::string> Statement::value(int column) const {
  // SQLite's own text for a double has only 15 digits.
  return std::visit(Overloaded{[](std::monostate) { return std::optional<std::string>{}; },
                               [](const auto& known) { return std::optional{fmt::format("{}", known)}; }},
                    stored(column));
}

std::vector<std::string> Statement::column_names() const {
  std::vector<std::string> names(static_cast<size_t>(sqlite3_column_count(handle_.get())));
  for (int column = 0; std::string & name : names) name = sqlite3_column_name(handle_.get(), column++);
  return names;
}

Transaction::Transaction(Database& database) : database_(database) { database_.execute("BEGIN IMMEDIATE"); }

Transaction::~Transaction() {
  sqlite3* handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.execute("COMMIT"); }

}  // namespace weir::sqlite
