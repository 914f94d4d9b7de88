#include "executor/dataflow/timeline.h"

namespace weir {
namespace {

constexpr Duration time_a_row = std::chrono::milliseconds{100};
constexpr int64_t most_at_once = 50;
constexpr size_t most_kept = 600;

/// The batch and the row at `place`, counting through all batches.
template <class AnyBatch, class Size>
std::pair<const AnyBatch&, size_t> locate(std::span<const AnyBatch> batches, size_t place, Size size_of) {
  for (; place >= size_of(batches[0]); batches = batches.subspan(1)) place -= size_of(batches[0]);
  return {batches[0], place};
}

}  // namespace

std::vector<size_t> Timeline::Sample::choose(size_t count, Instant clock) {
  spent_until = std::clamp(spent_until, clock - most_at_once * time_a_row, clock);
  std::vector<size_t> places(std::min(count, static_cast<size_t>((clock - spent_until) / time_a_row)));
  spent_until += std::ssize(places) * time_a_row;
  for (size_t i = 0; i < places.size(); ++i) places[i] = (2 * i + 1) * count / (2 * places.size());
  return places;
}

void Timeline::Sample::keep(const Event& event) {
  if (events.size() == most_kept) events.pop_front();
  events.push_back(event);
}

void Timeline::add(std::span<const KeyedBatch> rows, std::span<const Batch> late, Instant clock) {
  if (rows.empty() || !is_finite(clock)) return;
  if (late_output_ == nullptr) late = {};
  const auto late_event = [&](const Batch& batch, size_t row) {
    return Event{clock, instant_at(batch.columns[late_output_->time]->values<int64_t>()[row]),
                 instant_at(batch.columns[late_output_->watermark]->values<int64_t>()[row])};
  };
  for (const size_t place : late_.choose(count_rows(late), clock)) {
    const auto [batch, row] = locate(late, place, [](const Batch& each) { return each.size; });
    late_.keep(late_event(batch, row));
  }

  size_t count = 0;
  for (const KeyedBatch& batch : rows) count += batch.rows.size();
  for (const size_t place : on_time_.choose(count, clock)) {
    const auto [batch, index] = locate(rows, place, [](const KeyedBatch& each) { return each.rows.size(); });
    const Event event{clock, batch.rows[index].time, batch.rows[index].watermark};
    const auto has_event = [&](const Batch& some) {
      return std::ranges::any_of(some.rows(), [&](Row row) { return late_event(some, row) == event; });
    };
    if (event.time >= event.watermark || std::ranges::none_of(late, has_event)) on_time_.keep(event);
  }
}

std::optional<Window> Timeline::window_at(Instant time) const {
  if (window_.kind == WindowKind::session) return Window{time, time + window_.size};
  const Slice slice = grid_.slice_at(time);
  return slice.first <= slice.last ? std::optional{grid_.bounds(slice.last)} : std::nullopt;
}

}  // namespace weir
