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

/// For one epoch: passes what each view gives to those that read it or have succeeded it.
class Edges {
 public:
  explicit Edges(const Views& views) {
    for (const auto& view : views) {
      if (view->input().view) readers_[view->input().view.get()].push_back(view.get());
      if (view->predecessor()) successors_[view->predecessor().get()] = view.get();
    }
  }

  LiveView::Listener from(const LiveView& view) const {
    return [this, &view](Scan::Source which, const Epoch& output) { pass_on(view, which, output); };
  }

 private:
  void pass_on(const LiveView& view, Scan::Source which, const Epoch& output) const {
    if (const auto found = readers_.find(&view); found != readers_.end()) {
      for (LiveView* reader : found->second) {
        if (reader->plan().scan.source == which) reader->run(output, from(*reader));
      }
    }
    if (const auto found = successors_.find(&view); found != successors_.end())
      found->second->adopt(which, output, from(*found->second));
  }

  std::map<const LiveView*, std::vector<LiveView*>> readers_;
  std::map<const LiveView*, LiveView*> successors_;
};

void spread_failures(const Views& views) {
  for (const auto& view : views) {
    for (const LiveView* needed : {view->input().view.get(), view->predecessor().get()}) {
      if (needed == nullptr || !needed->failure()) continue;
      view->stop(*needed->failure());
      break;
    }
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
  const std::optional<StreamId> origin = view.origin();
  view.end(everything, clock, origin ? trimmed_rows_(*origin) : 0);
}

void Dataflow::run(const Commit& commit) {
  const Views alive = views();
  const Edges edges(alive);
  for (const auto& view : alive) view->begin(commit.position);
  for (const auto& view : alive) {
    if (std::optional<Epoch> input = input_of(*view, commit)) view->run(std::move(*input), edges.from(*view));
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
    if (view->origin() == stream) view->stop(why);
  }
}

void Dataflow::cut_off(LiveView& view, const UserError& why) {
  view.stop(why);
  spread_failures(views());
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
