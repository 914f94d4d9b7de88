#pragma once

#include "executor/column/batch.h"
#include "executor/connector/source.h"
#include "planner/catalog/catalog.h"

namespace weir {

/// A stream is known by the position of the commit that created it, so a new stream of the same name has another id.
enum class StreamId : uint64_t {};

struct PartitionState {
  std::string name;
  Instant watermark = start_of_time;
  bool idle = false;
  /// Whether the stream has forgotten this partition.
  bool is_gone = false;

  bool operator==(const PartitionState&) const = default;
};

struct RejectedRow {
  uint64_t line = 0;
  std::string message;
  std::string raw;

  bool operator==(const RejectedRow&) const = default;
};

struct IngestReply {
  static constexpr size_t most_errors = 20;

  uint64_t accepted = 0;
  uint64_t duplicates = 0;
  uint64_t rejected = 0;
  /// The first of the rejected rows, without their text.
  std::vector<RejectedRow> errors{};
  std::vector<std::string> notices{};
};

/// What a request with an idempotency key was told, so that its repeats are told the same.
struct Receipt {
  std::string key;
  /// A hash of the request.
  uint64_t fingerprint = 0;
  IngestReply reply{};
};

/// All that the gate decided for one stream in one commit.
struct StreamUpdate {
  StreamId stream{};
  /// Whether the stream's earlier updates are void, because copying a file starts again.
  bool restarts = false;
  /// These have no selection. They carry their stamps and the watermark before each row.
  std::vector<Batch> batches;
  /// The stream's watermark after this update.
  Instant watermark = start_of_time;
  /// The partitions that have changed.
  std::vector<PartitionState> partitions;
  uint64_t duplicates = 0;
  std::vector<RejectedRow> rejected;
  std::vector<Receipt> receipts;
  /// The offsets that have changed. An empty value erases its key.
  SourceOffsets offsets{};
};

/// How much of the start of some input is no longer there.
struct InputGap {
  /// Rows with lower numbers may be missing.
  uint64_t rows = 0;
  /// No missing row has a later time.
  Instant event_time = start_of_time;
  Instant arrival = start_of_time;

  bool is_empty() const { return *this == InputGap{}; }
  bool operator==(const InputGap&) const = default;
};

/// Where in its stream a new view began to read. The stream may be trimmed further before the view is committed.
struct ViewStart {
  LogPosition position{};
  InputGap gap;
};

/// A view has stopped in the epoch of an earlier commit. The stop is logged, because whether a view passes a limit
/// depends on more than the log, and a replay must agree.
struct ViewStop {
  std::string name;
  LogPosition position{};
  bool has_passed_limit = false;
  std::string reason;
};

/// One atomic step of the log, and one epoch. With nothing else in it, it is a tick of the clock.
struct Commit {
  LogPosition position{};
  /// The arrival time of its rows. It never goes back.
  Instant clock;
  std::optional<Definition> definition;
  std::vector<StreamUpdate> updates;
  /// Each object that the definition makes has a start for each input of its query, in order. An object with no query
  /// has one empty start.
  std::vector<ViewStart> starts{};
  /// Only the first commit after a start has this: the name of the run that begins here. See `Lineage`.
  std::string run{};
  std::vector<ViewStop> stops{};
  /// Whether views must catch up with the changes that they have held back, because a statement will read them.
  bool settles_views = false;
};

}  // namespace weir
