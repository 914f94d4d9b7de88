#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "executor/storage/commit.h"

namespace rocksdb {
class Env;
}

namespace weir {

/// The part of a log that is still needed.
struct LogNeeds {
  /// The position of a checkpoint. All later commits are needed.
  LogPosition position{};
  /// Where the needed updates of each stream begin. A stream that is not listed needs none up to `position`.
  std::map<StreamId, LogPosition> streams;

  LogPosition first_of(StreamId stream) const {
    const auto found = streams.find(stream);
    return found == streams.end() ? next(position) : std::min(found->second, next(position));
  }
};

/// Everything that the engine was told, in one order. One thread appends; any may read what has been appended.
/// Failures are UserErrors with the code `storage`.
class Log {
 public:
  /// Gets an update and its commit's clock. Returns whether to go on.
  using UpdateVisitor = std::function<bool(const StreamUpdate&, LogPosition, Instant)>;

  virtual ~Log() = default;

  /// Returns the random name of this log, which no other log has.
  virtual const std::string& history() const = 0;

  virtual bool is_durable() const = 0;

  /// Returns once the commits would survive a power cut. After a failure they may or may not be there, and nothing can
  /// be appended before `reopen`.
  virtual void append(std::span<const Commit> commits) = 0;

  /// After this, a commit that failed can be appended again, or another in its place. It throws while the log is being
  /// read.
  virtual void reopen() = 0;

  /// Deletes what is not needed, and gives its room back. It can be slow; any one thread may call it.
  virtual void trim(const LogNeeds& needs) = 0;

  /// The free space on the log's disk.
  virtual uint64_t free_bytes() const = 0;

  /// Visits the commits that follow `after`, in order. The log must have the commit at `after`, unless that is 0.
  virtual void replay(LogPosition after, const std::function<void(const Commit&)>& visit) const = 0;

  /// Returns the stops that are recorded in the commits that follow `after`.
  virtual std::vector<ViewStop> stops(LogPosition after) const = 0;
  /// Visits one stream's updates at the positions `first` to `last`.
  virtual void read(StreamId stream, LogPosition first, LogPosition last, const UpdateVisitor& visit) const = 0;
};

std::unique_ptr<Log> make_memory_log();

/// Opens or creates the log of a data folder. With no `env`, RocksDB uses the real file system.
std::unique_ptr<Log> open_durable_log(const std::filesystem::path& data_folder, rocksdb::Env* env);

}  // namespace weir
