#include "executor/dataflow/dataflow.h"

#include <unordered_map>

namespace weir {
namespace {

using Productions = std::unordered_map<const LiveView*, LiveView::Produced>;

/// What a commit brings a view, if anything.
std::optional<Epoch> input_of(const LiveView& view, const Commit& commit, const Productions& produced) {
  const auto update = std::ranges::find(commit.updates, view.input().stream, &StreamUpdate::stream);
  if (update != commit.updates.end())
    return Epoch{update->batches, Frontier::of_stream(update->watermark, commit.clock)};
  if (const auto upstream = produced.find(view.input().view.get()); upstream != produced.end()) {
    return view.plan().scan.source == Scan::Source::late ? upstream->second.late : upstream->second.rows;
  }
  if (!view.follows_clock() && view.next_tick() > commit.clock) return std::nullopt;
  Frontier time = view.input_time();
  time.clock = commit.clock;
  return Epoch{{}, time};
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
  view->publish(position, true);
  std::erase_if(views_, [](const auto& other) { return other.expired(); });
  views_.push_back(view);
}

void Dataflow::run(const Commit& commit) {
  const std::vector<std::shared_ptr<LiveView>> alive = views();
  Productions produced;
  for (const auto& view : alive) {
    if (view->failure()) continue;
    std::optional<Epoch> input = input_of(*view, commit, produced);
    if (!input) continue;
    LiveView::Produced output = view->run(std::move(*input));
    if (!view->failure()) produced.emplace(view.get(), std::move(output));
  }
  for (const auto& view : alive) view->publish(commit.position, false);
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
