#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executor/platform/mapped_bytes.h"

namespace weir {

/// Which file a path leads to, and whether it has changed.
struct FileStamp {
  std::pair<uint64_t, uint64_t> identity;
  uint64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

class InputFile {
 public:
  virtual ~InputFile() = default;

  /// Returns nothing for a pipe.
  virtual std::optional<uint64_t> size() const = 0;
  /// Returns the file's present stamp, or nothing unless it is an ordinary file.
  virtual std::optional<FileStamp> stamp() const { return std::nullopt; }

  /// Returns the bytes read, 0 at the end. A file with a size may be read by several threads at once.
  /// A pipe ignores `offset`, and gives what has arrived as soon as anything has.
  virtual size_t read(uint64_t offset, std::span<char> into) = 0;
  /// Returns null if these bytes cannot be mapped. Use `read` then.
  virtual std::unique_ptr<MappedBytes> map(uint64_t /*offset*/, size_t /*size*/) { return nullptr; }
};

/// A file that appears under its name, in place of any that is there, only when it is committed.
class NewFile {
 public:
  virtual ~NewFile() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Gives the file its name. When this returns, the file survives a power cut.
  virtual void commit() = 0;
};

/// Where sources find their files, and where whole files are written. Failures are UserErrors that name the path.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// The files that a file, folder or glob stands for, sorted. In a folder, names that start with `.` or `_`
  /// are left out, and so are links to folders. In a glob, `**` stands for any number of folders.
  virtual std::vector<std::filesystem::path> list(const std::filesystem::path& pattern) const = 0;

  virtual std::unique_ptr<InputFile> open(const std::filesystem::path& path) const = 0;
  virtual std::unique_ptr<InputFile> standard_input() const = 0;
  /// Returns nothing unless an ordinary file is at `path`.
  virtual std::optional<FileStamp> stamp(const std::filesystem::path& path) const = 0;
  /// Whether a file or a folder is there.
  virtual bool has(const std::filesystem::path& path) const = 0;

  /// Also creates any folders that are missing.
  virtual std::unique_ptr<NewFile> create(const std::filesystem::path& path) const = 0;
  virtual void remove(const std::filesystem::path& path) const = 0;
};

std::shared_ptr<FileSystem> local_file_system();

/// Returns a file system that uses S3 for paths that start with `s3://`, and `local` for all others. If `endpoint` is
/// not empty, it overrides the `AWS_*` variables.
std::shared_ptr<FileSystem> with_s3(std::shared_ptr<FileSystem> local, std::string endpoint);

inline bool is_in_s3(std::string_view path) { return path.starts_with("s3://"); }

/// Whether `path` is a file that `list` would give for `pattern`, a path or a glob.
bool is_listed_for(const std::string& pattern, const std::string& path);

/// Wraps a file that has a size, so that several readers can each own a handle to it.
std::unique_ptr<InputFile> shared_file(std::shared_ptr<InputFile> file);

/// Reads a pipe to its end, into a temporary file that has no name.
std::unique_ptr<InputFile> spool(InputFile& pipe);

/// The path itself, or the one in a `file://` URL.
std::string local_path(const std::string& path);

}  // namespace weir
