#pragma once

#include <filesystem>
#include <functional>

#include "executor/storage/commit.h"

namespace rocksdb {
class Env;
}

namespace weir {

/// Everything that the engine was told, in one order. One thread appends; any may read what has been appended.
/// Failures are UserErrors with the code `storage`.
class Log {
 public:
  /// Gets an update and its commit's clock. Returns whether to go on.
  using UpdateVisitor = std::function<bool(const StreamUpdate&, LogPosition, Instant)>;

  virtual ~Log() = default;

  /// Differs between any two logs.
  virtual const std::string& history() const = 0;

  virtual bool is_durable() const = 0;

  /// Returns once the commit would survive a power cut. After a failure, it may or may not be there on reopening.
  virtual void append(const Commit& commit) = 0;

  /// The room that is left for it.
  virtual uint64_t free_bytes() const = 0;

  /// The commits that follow `after`, which must be there unless it is 0, in order.
  virtual void replay(LogPosition after, const std::function<void(const Commit&)>& visit) const = 0;

  /// One stream's updates at the positions `first` to `last`.
  virtual void read(StreamId stream, LogPosition first, LogPosition last, const UpdateVisitor& visit) const = 0;
};

std::unique_ptr<Log> make_memory_log();

/// Opens or creates the log of a data folder. With no `env`, RocksDB uses the real file system.
std::unique_ptr<Log> open_durable_log(const std::filesystem::path& data_folder, rocksdb::Env* env);

std::string new_history();

}  // namespace weir
