#pragma once

#include <optional>

#include "executor/column/column.h"

namespace weir {

inline constexpr size_t max_batch_rows = 16384;

/// The number of a commit in the log, from 1.
enum class LogPosition : uint64_t {};

constexpr LogPosition next(LogPosition position) { return LogPosition{static_cast<uint64_t>(position) + 1}; }

/// Orders rows across streams: their commit, then their number in their stream.
struct Stamp {
  LogPosition position{};
  uint64_t ordinal = 0;
};

/// Whether a row is retracted or added, and for an added row the state of its window. A replacement is a retraction and
/// then an addition.
enum class RowState : uint8_t { final, closed, open, retracted };

/// From the row `from` on, each row was preceded by `watermark`.
struct WatermarkStep {
  Row from = 0;
  Instant watermark;
};

/// The two times on every edge, and the recorded clock.
struct Frontier {
  /// Closes windows.
  Instant watermark = start_of_time;
  /// Nothing before it can change any more.
  Instant seal = start_of_time;
  Instant clock = start_of_time;

  static Frontier of_stream(Instant watermark, Instant clock) { return {watermark, watermark, clock}; }
  bool ended() const { return seal == end_of_time; }
};

/// Returns the least watermark and the least seal, with the latest clock.
Frontier least_of(std::span<const Frontier> times);

/// Up to `max_batch_rows` rows as columns. Copies share the columns.
struct Batch {
  /// The length of every column, before the selection.
  size_t size = 0;
  /// Null where nothing downstream reads the column.
  std::vector<ColumnPtr> columns{};
  /// The selected rows, in ascending order. If this is unset, all rows are selected.
  std::optional<std::vector<Row>> selection{};
  /// One state for each row. If this is empty, all rows are final additions.
  std::vector<RowState> states{};
  /// Empty for rows that cannot be late.
  std::vector<WatermarkStep> watermarks{};
  /// The stamp of row 0. The ordinal goes up by one with each row.
  Stamp stamp{};
  /// When a stream's rows arrived. This is not stored with the rows, but taken from their commit.
  Instant arrival{};
  /// Set for a keyed table's rows that come from many commits: the position of each.
  ColumnPtr positions{};

  Rows rows() const;
  RowState state(Row row) const { return states.empty() ? RowState::final : states[row]; }
};

/// The rows 0 to `count` - 1.
Rows all_rows(size_t count);

size_t count_rows(std::span<const Batch> batches);
size_t count_bytes(std::span<const Batch> batches);

/// Throws `DamagedRecord` unless the first columns of a stored batch hold only values that these leaves can have.
void check_values(const Batch& batch, const Schema& leaves);

/// Reads the watermarks of rows that are asked for in ascending order.
class WatermarkCursor {
 public:
  explicit WatermarkCursor(const Batch& batch) : steps_(batch.watermarks) {}

  Instant before(Row row) {
    while (next_ < steps_.size() && steps_[next_].from <= row) current_ = steps_[next_++].watermark;
    return current_;
  }

 private:
  std::span<const WatermarkStep> steps_;
  size_t next_ = 0;
  Instant current_ = start_of_time;
};

/// Notes that `watermark` stood before `row`, which must follow the rows noted so far.
inline void note_watermark(std::vector<WatermarkStep>& steps, Row row, Instant watermark) {
  if (watermark != (steps.empty() ? start_of_time : steps.back().watermark)) steps.push_back({row, watermark});
}

struct RowLocation {
  uint32_t batch = 0;
  Row row = 0;
};

std::vector<RowLocation> locate_rows(std::span<const Batch> batches);

/// Copies the given rows, with their states, into dense batches of up to `batch_rows`.
std::vector<Batch> gather(std::span<const Batch> batches, std::span<const RowLocation> rows, size_t batch_rows);

/// Returns a dense batch of the given rows, with their states and watermarks. The rows must ascend, and may repeat.
Batch repeated_rows(const Batch& batch, Rows rows);
/// The rows in the order of an `int64` column, ties staying as they are.
std::vector<Batch> sorted_by(std::span<const Batch> batches, size_t column, size_t batch_rows);

/// Batches of the given rows of leaves. For small results only.
std::vector<Batch> batches_of(const Schema& leaves, std::span<const std::vector<Value>> rows);

}  // namespace weir
