#include "executor/dataflow/dataflow.h"

namespace weir {
namespace {

using Views = std::vector<std::shared_ptr<LiveView>>;

/// What a commit itself brings a view, if anything.
std::optional<Epoch> input_of(const LiveView& view, const Commit& commit) {
  const auto update = std::ranges::find(commit.updates, view.input().stream, &StreamUpdate::stream);
  // A view may have read a file in place that is copied to the log later.
  if (update != commit.updates.end() && !view.input_time().ended())
    return Epoch{update->batches, Frontier::of_stream(update->watermark, commit.clock)};
  if (view.input_time().clock == commit.clock || (!view.follows_clock() && view.next_tick() > commit.clock))
    return std::nullopt;
  Frontier time = view.input_time();
  time.clock = commit.clock;
  return Epoch{{}, time};
}

/// Passes what `view` gives to those that read it or have succeeded it.
LiveView::Listener readers_of(const LiveView& view, const Views& all) {
  return [&view, &all](Scan::Source which, const Epoch& output) {
    for (const auto& reader : all) {
      if (reader->input().view.get() == &view && reader->plan().scan.source == which)
        reader->run(output, readers_of(*reader, all));
      if (reader->predecessor().get() == &view && which == Scan::Source::view)
        reader->adopt(output, readers_of(*reader, all));
    }
  };
}

}  // namespace

std::vector<std::shared_ptr<LiveView>> Dataflow::views() const {
  std::vector<std::shared_ptr<LiveView>> alive;
  for (const auto& view : views_) {
    if (auto locked = view.lock()) alive.push_back(std::move(locked));
  }
  return alive;
}

void Dataflow::join(const std::shared_ptr<LiveView>& view, LogPosition position, Instant clock) {
  view->begin(position);
  end_epoch(*view, true, clock);
  rejoin(view);
}

void Dataflow::rejoin(const std::shared_ptr<LiveView>& view) {
  std::erase_if(views_, [](const auto& other) { return other.expired(); });
  views_.push_back(view);
}

void Dataflow::end_epoch(LiveView& view, bool everything, Instant clock) {
  const std::optional<StreamId> origin = view.origin();
  view.end(everything, clock, origin ? trimmed_rows_(*origin) : 0);
}

void Dataflow::run(const Commit& commit) {
  const Views alive = views();
  for (const auto& view : alive) view->begin(commit.position);
  for (const auto& view : alive) {
    if (std::optional<Epoch> input = input_of(*view, commit)) view->run(std::move(*input), readers_of(*view, alive));
  }
  spread_failures();
  for (const auto& view : alive) end_epoch(*view, false, commit.clock);
  spread_failures();
}

void Dataflow::spread_failures() {
  for (const auto& view : views()) {
    for (const std::shared_ptr<LiveView>& needed : {view->input().view, view->predecessor()}) {
      if (needed && needed->failure()) view->stop(*needed->failure());
    }
  }
}

void Dataflow::cut_off_subscriptions(std::string_view name, const UserError& why) {
  for (const auto& view : views()) {
    if (!view->entry() && leads_to(view->plan().reads, name)) view->stop(why);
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
