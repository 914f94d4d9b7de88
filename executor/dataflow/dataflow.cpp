#include "executor/dataflow/dataflow.h"

namespace weir {
namespace {

using Views = std::vector<std::shared_ptr<LiveView>>;

/// What a commit itself brings a view, if anything.
std::optional<Epoch> input_of(const LiveView& view, const Commit& commit) {
  const auto update = std::ranges::find(commit.updates, view.input().stream, &StreamUpdate::stream);
  if (update != commit.updates.end())
    return Epoch{update->batches, Frontier::of_stream(update->watermark, commit.clock)};
  if (view.input_time().clock == commit.clock || (!view.follows_clock() && view.next_tick() > commit.clock))
    return std::nullopt;
  Frontier time = view.input_time();
  time.clock = commit.clock;
  return Epoch{{}, time};
}

void feed(LiveView& view, Epoch input, const Views& all) {
  view.run(std::move(input), [&](Scan::Source which, const Epoch& output) {
    for (const auto& reader : all) {
      if (reader->input().view.get() == &view && reader->plan().scan.source == which) feed(*reader, output, all);
    }
  });
}

}  // namespace

std::vector<std::shared_ptr<LiveView>> Dataflow::views() const {
  std::vector<std::shared_ptr<LiveView>> alive;
  for (const auto& view : views_) {
    if (auto locked = view.lock()) alive.push_back(std::move(locked));
  }
  return alive;
}

void Dataflow::join(const std::shared_ptr<LiveView>& view, LogPosition position) {
  view->begin(position);
  view->publish(true);
  std::erase_if(views_, [](const auto& other) { return other.expired(); });
  views_.push_back(view);
}

void Dataflow::run(const Commit& commit) {
  const Views alive = views();
  for (const auto& view : alive) view->begin(commit.position);
  for (const auto& view : alive) {
    if (std::optional<Epoch> input = input_of(*view, commit)) feed(*view, std::move(*input), alive);
  }
  for (const auto& view : alive) view->publish(false);
  for (const auto& view : alive) view->relieve();
  spread_failures();
}

void Dataflow::spread_failures() {
  for (const auto& view : views()) {
    const LiveView* upstream = view->input().view.get();
    if (upstream != nullptr && upstream->failure()) view->stop(*upstream->failure());
  }
}

void Dataflow::cut_off(StreamId stream, const UserError& why) {
  for (const auto& view : views()) {
    if (view->origin() == stream) view->stop(why);
  }
}

void Dataflow::cut_off(LiveView& view, const UserError& why) {
  view.stop(why);
  spread_failures();
}

Instant Dataflow::next_tick() const {
  Instant tick = end_of_time;
  for (const auto& view : views()) tick = std::min(tick, view->next_tick());
  return tick;
}

bool Dataflow::awaits_watermark(StreamId stream) const {
  return std::ranges::any_of(
      views(), [stream](const auto& view) { return view->origin() == stream && view->awaits_watermark(); });
}

}  // namespace weir
