#include "executor/runtime/log_reading.h"

namespace weir {
namespace {

/// Any reader may hold this much.
constexpr size_t always_held_bytes = size_t{128} << 10U;

}  // namespace

LogReading::LogReading(const Log& log, StreamCut cut, Pace pace)
    : log_(log),
      cut_(std::move(cut)),
      pace_(std::move(pace)),
      room_(pace_.rationing != nullptr ? pace_.rationing->budget : nullptr) {}

bool LogReading::can_hold(size_t bytes) { return bytes <= always_held_bytes || room_.try_resize(bytes); }

/// Copies the next rows, so that the rest of their update can be freed. That is then read again.
void LogReading::add_part(std::span<const Batch> batches, size_t most_rows, Epoch& epoch) {
  size_t skipped = given_rows_;
  for (const Batch& batch : batches) {
    const size_t first = std::min(skipped, batch.size);
    const size_t count = std::min(batch.size - first, most_rows);
    skipped -= first;
    if (count == 0) continue;
    epoch.batches.push_back(count == batch.size ? batch : repeated_rows(batch, batch.rows().subspan(first, count)));
    epoch.batches.back().stamp.ordinal += first;
    most_rows -= count;
    given_rows_ += count;
  }
}

bool LogReading::add_update(const StreamUpdate& update, Instant clock, Epoch& epoch) {
  std::vector<Batch> batches = update.batches;
  for (Batch& batch : batches) {
    batch.arrival = clock;
    for (size_t leaf = 0; leaf < batch.columns.size() && !pace_.scanned.empty(); ++leaf) {
      if (leaf + 1 >= pace_.scanned.size() || !pace_.scanned[leaf]) batch.columns[leaf].reset();
    }
  }
  const size_t rows = count_rows(batches);
  const size_t row_bytes = count_bytes(batches) / std::max<size_t>(rows, 1);
  size_t taken = rows - given_rows_;
  while (taken > (epoch.batches.empty() ? 1 : 0) && !can_hold(epoch_bytes_ + taken * row_bytes)) {
    if (!epoch.batches.empty()) return false;
    taken /= 2;
  }
  epoch_bytes_ += taken * row_bytes;
  add_part(batches, taken, epoch);
  if (given_rows_ < rows) return false;
  given_rows_ = 0;
  time_ = Frontier::of_stream(update.watermark, clock);
  return true;
}

void LogReading::read_into(Epoch& epoch) {
  constexpr size_t most_batches = 1024;
  constexpr size_t most_bytes = size_t{8} << 20U;
  size_t rows = 0;
  for (bool has_room = true; has_room && !cut_.stretches.empty();) {
    TimeIndex::Stretch& stretch = cut_.stretches.front();
    log_.read(
        cut_.stream, stretch.first, stretch.last, [&](const StreamUpdate& update, LogPosition position, Instant clock) {
          pace_.cancellation.check();
          if (!add_update(update, clock, epoch)) return has_room = false;
          stretch.first = weir::next(position);
          rows += count_rows(update.batches);
          return has_room = rows < pace_.epoch_rows && epoch.batches.size() < most_batches && epoch_bytes_ < most_bytes;
        });
    if (has_room) cut_.stretches.pop_front();
  }
}

std::optional<Epoch> LogReading::next() {
  room_.resize(epoch_bytes_ = 0);
  if (has_ended_) return std::nullopt;
  if (std::optional<Batch> batch = cut_.base ? cut_.base() : std::nullopt) return Epoch{{std::move(*batch)}, {}};
  cut_.base = nullptr;

  const auto give_back = [](Rationing* rationing) { rationing->turns.release(); };
  std::unique_ptr<Rationing, decltype(give_back)> turn(nullptr, give_back);
  if (pace_.rationing != nullptr && !cut_.stretches.empty()) {
    while (!pace_.rationing->turns.try_acquire_for(std::chrono::milliseconds{50})) pace_.cancellation.check();
    turn.reset(pace_.rationing);
  }
  Epoch epoch;
  read_into(epoch);
  has_ended_ = cut_.stretches.empty();
  epoch.time = has_ended_ ? cut_.time : time_;
  return epoch;
}

}  // namespace weir
