#include "executor/dataflow/dataflow.h"

#include <fmt/core.h>

namespace weir {
namespace {

using Views = std::vector<std::shared_ptr<LiveView>>;

/// What a commit itself brings one input of a view, if anything.
std::optional<Epoch> input_of(const LiveView& view, size_t input, const Commit& commit) {
  const auto update = std::ranges::find(commit.updates, view.inputs()[input].stream, &StreamUpdate::stream);
  Frontier time = view.input_time(input);
  // A view may have read a file in place that is copied to the log later.
  if (update != commit.updates.end() && !time.ended())
    return Epoch{update->batches, Frontier::of_stream(update->watermark, commit.clock)};
  if (time.clock == commit.clock || (!view.follows_clock() && view.next_tick() > commit.clock)) return std::nullopt;
  time.clock = commit.clock;
  return Epoch{{}, time};
}

/// For one epoch: passes what each view gives to those that read it or have succeeded it.
class Edges {
 public:
  explicit Edges(const Views& views) {
    for (const auto& view : views) {
      for (size_t input = 0; input < view->inputs().size(); ++input) {
        if (const auto& read = view->inputs()[input].view) readers_[read.get()].emplace_back(view.get(), input);
      }
      if (view->predecessor()) successors_[view->predecessor().get()] = view.get();
    }
  }

  LiveView::Listener from(const LiveView& view) const {
    return [this, &view](Scan::Source which, const Epoch& output) { pass_on(view, which, output); };
  }

 private:
  void pass_on(const LiveView& view, Scan::Source which, const Epoch& output) const {
    if (const auto found = readers_.find(&view); found != readers_.end()) {
      for (const auto& [reader, input] : found->second) {
        if (reader->plan().inputs[input].scan.source == which) reader->run(input, output, from(*reader));
      }
    }
    if (const auto found = successors_.find(&view); found != successors_.end())
      found->second->adopt(which, output, from(*found->second));
  }

  std::map<const LiveView*, std::vector<std::pair<LiveView*, size_t>>> readers_;
  std::map<const LiveView*, LiveView*> successors_;
};

void spread_failures(const Views& views) {
  for (const auto& view : views) {
    for (const LiveView::Input& input : view->inputs()) {
      if (input.view && input.view->failure()) view->stop(*input.view->failure());
      // A subscription's query may go on, since it only shows what is there.
      if (input.view && input.view->hold_reason() && view->entry())
        view->hold(fmt::format("it reads {}, which is held", describe(*input.view->entry())));
    }
    if (const std::shared_ptr<LiveView> old = view->predecessor(); old && old->failure()) view->stop(*old->failure());
  }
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
  std::optional<InputGap> least;
  for (const StreamId origin : view.origins()) {
    const InputGap trimmed = trimmed_rows_(origin);
    if (!least || trimmed.event_time < least->event_time) least = trimmed;
  }
  view.end(everything, clock, least.value_or(InputGap{}));
}

void Dataflow::run(const Commit& commit) {
  const Views alive = views();
  const Edges edges(alive);
  for (const auto& view : alive) view->begin(commit.position);
  for (const auto& view : alive) {
    for (size_t input = 0; input < view->inputs().size(); ++input) {
      if (std::optional<Epoch> rows = input_of(*view, input, commit))
        view->run(input, std::move(*rows), edges.from(*view));
    }
  }
  spread_failures(alive);
  for (const auto& view : alive) end_epoch(*view, false, commit.clock);
  spread_failures(alive);
}

void Dataflow::cut_off_subscriptions(std::string_view name, const UserError& why) {
  for (const auto& view : views()) {
    if (!view->entry() && leads_to(view->plan().reads, name)) view->stop(why);
  }
}

void Dataflow::cut_off(StreamId stream, const UserError& why) {
  for (const auto& view : views()) {
    if (view->origins().contains(stream)) view->stop(why);
  }
}

void Dataflow::cut_off(LiveView& view, const UserError& why) {
  view.stop(why);
  spread_failures(views());
}

void Dataflow::spread_holds() const { spread_failures(views()); }

std::shared_ptr<LiveView> Dataflow::held_reader_of(StreamId stream) const {
  for (const auto& weak : views_) {
    std::shared_ptr<LiveView> view = weak.lock();
    if (!view || !view->hold_reason() || view->failure()) continue;
    // A view whose query could never be bound has no known input, so it may need any.
    if (view->plan().output.schema.empty() || view->origins().contains(stream) ||
        std::ranges::count(view->inputs(), stream, &LiveView::Input::stream) > 0)
      return view;
  }
  return nullptr;
}

Instant Dataflow::next_tick() const {
  Instant tick = end_of_time;
  for (const auto& view : views()) tick = std::min(tick, view->next_tick());
  return tick;
}

bool Dataflow::awaits_watermark(StreamId stream) const {
  return std::ranges::any_of(
      views(), [stream](const auto& view) { return view->origins().contains(stream) && view->awaits_watermark(); });
}

}  // namespace weir
