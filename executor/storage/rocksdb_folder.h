#pragma once

#include <rocksdb/db.h>
#include <rocksdb/env.h>

#include <filesystem>

#include "parser/user_error.h"

namespace weir {

/// What the log, the state store and savepoints have in common: a folder, reached through an `Env`, and errors that
/// name it.
class RocksdbFolder {
 public:
  /// With no `env`, the real file system.
  RocksdbFolder(std::string_view role, std::filesystem::path path, rocksdb::Env* env);

  const std::filesystem::path& path() const { return path_; }
  rocksdb::Env& env() const { return *env_; }

  rocksdb::Options options() const;

  UserError failure(const std::string& cause) const;
  void check(const rocksdb::Status& status) const;

  /// Refuses damage that RocksDB would abort at, or would blame on another file, as with its `CURRENT`.
  void check_before_opening() const;

  /// After RocksDB has refused to open it. For some damage to a table file, its own error blames the manifest.
  void check_table_files() const;

  /// Each new folder is synced into its parent, or a power cut could take all that is in it.
  /// The folder itself is then kept private.
  void create() const;
  /// Makes the folder and all that is in it readable by its owner alone, as far as the file system allows.
  void keep_private() const;
  void sync() const;
  /// Sorted.
  std::vector<std::string> children() const;
  /// Removes a folder of files inside this one, as far as it can.
  void remove(const std::string& child) const;

 private:
  std::string role_;
  std::filesystem::path path_;
  rocksdb::Env* env_;
};

/// One of `rocksdb::DB::Properties`, or 0.
uint64_t integer_property(rocksdb::DB& db, const std::string& name);

}  // namespace weir
