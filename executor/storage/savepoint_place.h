#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "executor/platform/file_system.h"
#include "parser/user_error.h"

namespace rocksdb {
class Env;
}

namespace weir {

/// A folder, or a prefix in a bucket, that holds a savepoint or several. For one thread. Failures are UserErrors; those
/// that may pass have the code `busy`.
class SavepointPlace {
 public:
  using Writer = std::function<void(std::string_view bytes)>;
  /// Gives the next bytes; fewer only at the end. They are valid until the next call.
  using Reader = std::function<std::string_view(size_t size)>;

  struct File {
    std::string_view name;
    std::function<void(const Writer&)> fill;
  };

  /// What a place is told about the savepoint that it is to hold.
  struct Notes {
    /// The history of the log that it comes from.
    std::string history{};
    /// A guess at its size that errs high.
    uint64_t most_bytes = 0;
    /// The writer's data folder, where an unfinished savepoint is noted so that the next start can remove it.
    std::filesystem::path data_folder{};
  };

  virtual ~SavepointPlace() = default;

  virtual std::string name() const = 0;
  virtual std::unique_ptr<SavepointPlace> inside(const std::string& child) const = 0;

  /// The names of the places inside it. A folder that is missing is made.
  virtual std::vector<std::string> children() const = 0;

  /// Writes the files into the place, which must be empty. The last file appears only once all are whole.
  virtual void create(std::span<const File> files, const Notes& notes) const = 0;
  /// Whether it is certain that no one is still writing the unfinished savepoint in this place. `history` names the
  /// caller's log. The caller must not be writing a savepoint itself.
  virtual bool is_abandoned(const std::string& history) const = 0;
  /// Returns an empty function if there is no such file.
  virtual Reader open(std::string_view file) const = 0;
  virtual void remove() const = 0;

  UserError taken() const {
    return {ErrorCode::already_exists,
            '\'' + name() + "' already exists",
            {},
            "a savepoint never overwrites anything, so choose a new folder"};
  }
};

/// With no `env`, the folder is on the real file system.
std::unique_ptr<SavepointPlace> savepoint_folder(const std::string& path, rocksdb::Env* env = nullptr);

/// Removes the savepoints that an earlier run with this data folder left unfinished. The folder must be locked.
void remove_unfinished_savepoints(const std::filesystem::path& data_folder);

/// Opens `s3://bucket/prefix` with the `AWS_*` variables. If `endpoint` is not empty, it overrides their endpoint.
std::unique_ptr<SavepointPlace> savepoint_prefix(const std::string& url, const std::string& endpoint,
                                                 const std::stop_token& stop);

}  // namespace weir
