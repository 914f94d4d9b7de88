#pragma once

#include "executor/connector/connectors.h"
#include "executor/platform/path_policy.h"

namespace weir {

/// The files that a `'path'` stands for. Their names are relative if the path is relative. Threads can share it.
class FileSet {
 public:
  FileSet(const Options& options, const ConnectorContext& context);

  /// Throws a UserError if the path is out of bounds.
  void check() const;
  /// Returns the files' names, sorted. Throws a UserError if the path leads nowhere.
  std::vector<std::string> names() const;
  /// The files in the folder of `name`.
  std::vector<std::string> neighbours(const std::string& name) const;

  /// Throws a UserError if the file cannot be opened, or is out of bounds.
  std::unique_ptr<InputFile> open(const std::string& name) const;
  std::optional<FileStamp> stamp(const std::string& name) const { return files_->stamp(whole_path(name)); }
  std::filesystem::path whole_path(const std::string& name) const {
    return is_in_s3(name) ? std::filesystem::path(name) : paths_.base / name;
  }

  bool is_repeatable() const;
  /// Reads a pipe to its end, and keeps it for every later reader of this path.
  void make_repeatable() const;

 private:
  struct Spools;

  std::vector<std::string> named_like(const std::string& path, const std::vector<std::filesystem::path>& files) const;
  std::shared_ptr<InputFile> spooled() const;

  std::shared_ptr<FileSystem> files_;
  PathPolicy paths_;
  std::string path_;
  std::shared_ptr<Spools> spools_;
};

}  // namespace weir
