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
  /// `role` names the folder in errors. With no `env`, it uses the real file system.
  RocksdbFolder(std::string_view role, std::filesystem::path path, rocksdb::Env* env);

  const std::filesystem::path& path() const { return path_; }
  rocksdb::Env& env() const { return *env_; }

  rocksdb::Options options() const;

  UserError failure(const std::string& cause) const;
  void check(const rocksdb::Status& status) const;

  /// Throws for damage that would make RocksDB abort or blame the wrong file, such as a damaged `CURRENT`.
  void check_before_opening() const;

  /// Throws an error that names a damaged table file, if there is one. Call it when RocksDB has refused to open the
  /// folder, because RocksDB blames the manifest for some such damage.
  void check_table_files() const;

  /// Creates the folder and any missing parents, and calls `keep_private`. It syncs the parent of each new folder,
  /// because a power cut could otherwise lose that folder with its contents.
  void create() const;
  /// Makes the folder and all that is in it readable by its owner alone, as far as the file system allows.
  void keep_private() const;
  void sync() const;
  /// Returns the names in the folder, sorted.
  std::vector<std::string> children() const;
  /// Removes a folder of files inside this one, as far as it can.
  void remove(const std::string& child) const;

 private:
  std::string role_;
  std::filesystem::path path_;
  rocksdb::Env* env_;
};

/// Takes away all permissions of the group and of others, as far as the file system allows.
void restrict_to_owner(const std::filesystem::path& path);

/// Returns the value of one of `rocksdb::DB::Properties`, or 0 if the database lacks it.
uint64_t integer_property(rocksdb::DB& db, const std::string& name);

}  // namespace weir
