#pragma once

#include <map>
#include <stop_token>

#include "executor/format/decoded_rows.h"
#include "executor/platform/task_runner.h"

namespace weir {

/// Input that ends. Threads can share it.
class FiniteSource {
 public:
  virtual ~FiniteSource() = default;

  /// Returns the partitions' names, in the order that breaks ties. Throws a UserError if the input cannot be found.
  virtual std::vector<std::string> partitions() const = 0;

  /// `schema` must outlive the reader. `readers` is how many readers share the memory for reading.
  virtual std::unique_ptr<PartitionReader> open(const std::string& partition, const InputSchema& schema,
                                                size_t readers) const = 0;

  /// Whether it can be read more than once.
  virtual bool is_repeatable() const = 0;
};

/// Input that is made up as time passes. For one thread.
class LiveSource {
 public:
  virtual ~LiveSource() = default;

  /// The rows that are due, after the `offset` rows that it has given in all runs so far. Never waits.
  virtual DecodedRows poll(const InputSchema& schema, uint64_t offset, Instant now) = 0;
};

/// How far a followed source has been read, as keys and values that the source chooses. They are stored with the rows.
using SourceOffsets = std::map<std::string, std::string>;

/// What a followed source reports along with some rows.
struct SourceProgress {
  /// The offsets that have changed. An empty value erases its key.
  SourceOffsets offsets{};
  /// If given, the partitions that have rows waiting. They hold the watermark back, and do not go idle.
  std::optional<std::vector<std::string>> backlog{};
  /// Whether the partition of these rows still has rows waiting.
  bool has_more = false;
  /// Partitions that are no longer there.
  std::vector<std::string> gone{};
  /// For a source across a network: the partitions that have just been seen to have no more rows.
  std::vector<std::string> seen_empty{};
};

struct FollowedRows {
  std::string partition{};
  /// The file or partition that errors name.
  std::string place{};
  DecodedRows rows{};
  SourceProgress progress{};
  /// Whether the next step is ready too, and should be stored in the same commit.
  bool has_companion = false;
  /// A message that says which rows had gone from the source before they were read.
  std::optional<std::string> loss{};
};

/// Returns a cursor over the rows that a keyed table has stored. If keys are given, the cursor may leave out the rows
/// with other keys. Each key has one value for each of the key's columns.
using StoredRows = std::function<std::function<std::optional<Batch>()>(std::span<const std::vector<Value>> keys)>;

/// Reads a followed source in rounds. For one thread, which it may block. The caller must store each step before it
/// reads the next, unless the step `has_companion`. If storing fails, the reader cannot be used again.
class FollowingReader {
 public:
  virtual ~FollowingReader() = default;

  /// Returns the next step, or nothing once it has read all that was there when the round began. The call after that
  /// begins another round. The rows' origins are valid until the next call.
  virtual std::optional<FollowedRows> read(TaskRunner& runner) = 0;

  /// Why part of the source could not be read in the last round.
  virtual std::optional<std::string> trouble() const = 0;

  /// Hears where a partition's watermark stands once its rows are stored.
  virtual void note_watermark(const std::string& /*partition*/, Instant /*watermark*/) {}

  /// Called before the first read. A source needs it if its changes build on the rows that are already stored.
  virtual void use_stored_rows(const StoredRows& /*rows*/) {}
  /// How much of its log the source keeps for this reader, if it keeps any.
  virtual std::optional<uint64_t> lag_bytes() const { return std::nullopt; }
};

/// Input that goes on, outside Weir. Threads can share it.
class FollowedSource {
 public:
  virtual ~FollowedSource() = default;

  /// For a `CREATE`. Throws a UserError if it may not or cannot be read.
  virtual void check() const = 0;

  /// `schema` must outlive the reader. The reader stops waiting when `stop` is requested.
  virtual std::unique_ptr<FollowingReader> open(const InputSchema& schema, const SourceOffsets& offsets,
                                                const std::stop_token& stop) const = 0;

  /// Removes what the source has made outside Weir, after its stream was dropped. Throws a UserError if it cannot.
  virtual void release(const SourceOffsets& /*offsets*/) const {}
};

/// At most one is set.
struct Source {
  std::shared_ptr<const FiniteSource> finite;
  std::shared_ptr<LiveSource> live{};
  std::shared_ptr<const FollowedSource> followed{};
};

}  // namespace weir
