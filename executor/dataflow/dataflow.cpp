#include "executor/dataflow/dataflow.h"

#include <fmt/core.h>

namespace weir {
namespace {

using Views = std::vector<std::shared_ptr<LiveView>>;

/// What a commit itself brings one input of a view, if anything.
std::optional<Epoch> input_of(const LiveView& view, size_t input, const Commit& commit) {
  const auto update = std::ranges::find(commit.updates, view.inputs()[input].stream, &StreamUpdate::stream);
  // A view may have read a file in place that is copied to the log later.
  if (update != commit.updates.end() && !view.input_time(input).ended())
    return Epoch{update->batches, Frontier::of_stream(update->watermark, commit.clock)};
  return clock_epoch(view, input, commit.clock);
}

void spread_failures(const Views& views) {
  for (const auto& view : views) {
    for (const LiveView::Input& input : view->inputs()) {
      if (input.view && input.view->failure()) view->stop(*input.view->failure());
      if (input.view && input.view->hold_reason())
        view->hold(fmt::format("it reads {}, which is held", describe(*input.view->entry())));
    }
    if (const std::shared_ptr<LiveView> old = view->predecessor(); old && old->failure()) view->stop(*old->failure());
  }
}

}  // namespace

std::optional<Epoch> clock_epoch(const LiveView& view, size_t input, Instant clock) {
  Frontier time = view.input_time(input);
  if (!(view.follows_clock() && time.clock != clock) && !view.needs_epoch(clock)) return std::nullopt;
  time.clock = std::max(time.clock, clock);
  return Epoch{{}, time};
}

/// For one epoch: passes what each view gives to those that read it or have succeeded it.
class Dataflow::Edges {
 public:
  Edges(Dataflow& dataflow, const Views& views, const Observer& observer) : dataflow_(dataflow), observer_(observer) {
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

  void run(LiveView& view, size_t input, Epoch rows) const {
    dataflow_.note_at_work(&view);
    view.run(input, std::move(rows), from(view));
  }

 private:
  void pass_on(const LiveView& view, Scan::Source which, const Epoch& output) const {
    observer_(view, which, output);
    if (const auto found = readers_.find(&view); found != readers_.end()) {
      for (const auto& [reader, input] : found->second) {
        if (reader->plan().inputs[input].scan.source == which) run(*reader, input, output);
      }
      dataflow_.note_at_work(&view);
    }
    if (const auto found = successors_.find(&view); found != successors_.end())
      found->second->adopt(which, output, from(*found->second));
  }

  Dataflow& dataflow_;
  const Observer& observer_;
  std::map<const LiveView*, std::vector<std::pair<LiveView*, size_t>>> readers_;
  std::map<const LiveView*, LiveView*> successors_;
};

std::vector<std::shared_ptr<LiveView>> Dataflow::views() const {
  std::vector<std::shared_ptr<LiveView>> alive;
  for (const auto& view : views_) {
    if (auto locked = view.lock()) alive.push_back(std::move(locked));
  }
  return alive;
}

void Dataflow::join(const std::shared_ptr<LiveView>& view, LogPosition position, Instant clock) {
  view->begin(position, clock, true);
  view->end(true, clock, trimmed_from(view->origins()));
  rejoin(view);
}

void Dataflow::rejoin(const std::shared_ptr<LiveView>& view) {
  std::erase_if(views_, [](const auto& other) { return other.expired(); });
  views_.push_back(view);
}

void Dataflow::note_at_work(const LiveView* view) {
  const std::lock_guard lock(at_work_mutex_);
  if (!at_work_) at_work_since_ = std::chrono::steady_clock::now();
  at_work_ = view != nullptr ? view->entry() : nullptr;
  if (view != nullptr) cancellation_at_work_ = view->cancellation();
}

std::string Dataflow::view_at_work() const {
  const std::lock_guard lock(at_work_mutex_);
  return at_work_ ? describe(*at_work_) : "the engine";
}

void Dataflow::interrupt(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant,
                         const UserError& why) const {
  const std::lock_guard lock(at_work_mutex_);
  if (at_work_ && std::chrono::floor<Duration>(std::chrono::steady_clock::now() - at_work_since_) >= patience &&
      is_meant(*at_work_))
    cancellation_at_work_.cancel(why);
}

InputGap Dataflow::trimmed_from(const std::set<StreamId>& streams) const {
  std::optional<InputGap> least;
  for (const StreamId origin : streams) {
    const InputGap trimmed = trimmed_rows_(origin);
    if (!least || trimmed.event_time < least->event_time) least = trimmed;
  }
  return least.value_or(InputGap{});
}

void Dataflow::run(const Commit& commit, const Observer& observer, bool is_replay) {
  const Views alive = views();
  const Edges edges(*this, alive, observer);
  for (const auto& view : alive) {
    view->set_replaying(is_replay);
    view->begin(commit.position, commit.clock, commit.settles_views || commit.definition);
  }
  for (const auto& view : alive) {
    for (size_t input = 0; input < view->inputs().size(); ++input) {
      if (std::optional<Epoch> rows = input_of(*view, input, commit)) edges.run(*view, input, std::move(*rows));
    }
  }
  spread_failures(alive);
  for (const auto& view : alive) {
    note_at_work(view.get());
    view->end(false, commit.clock, trimmed_from(view->origins()));
  }
  note_at_work(nullptr);
  spread_failures(alive);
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

bool Dataflow::holds_back() const {
  return std::ranges::any_of(views(), [](const auto& view) { return view->holds_back(); });
}

bool Dataflow::awaits_watermark(StreamId stream) const {
  return std::ranges::any_of(
      views(), [stream](const auto& view) { return view->origins().contains(stream) && view->awaits_watermark(); });
}

}  // namespace weir
