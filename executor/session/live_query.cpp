#include "executor/session/live_query.h"

namespace weir {

LiveQuery::LiveQuery(const Surroundings& surroundings, LiveView::Setup setup, bool may_copy)
    : surroundings_(surroundings),
      may_copy_(may_copy),
      strand_(std::make_shared<Strand>(surroundings.threads)),
      backfill_(surroundings.registry, surroundings.reader, std::move(setup)) {}

std::shared_ptr<LiveQuery> LiveQuery::start(const Surroundings& surroundings, LiveView::Setup setup, bool may_copy) {
  auto query = std::make_shared<LiveQuery>(surroundings, std::move(setup), may_copy);
  query->connect();
  // Its own tasks keep it alive too, so those who want it are counted apart.
  return {query.get(), [query](LiveQuery* /*same*/) mutable {
            std::exchange(query, nullptr)
                ->view_.cancellation()
                .cancel({ErrorCode::cancelled, "the subscription has ended"});
          }};
}

void LiveQuery::connect() {
  const auto posting = [weak = weak_from_this()](void (LiveQuery::*step)()) {
    return [weak, step] {
      if (const std::shared_ptr<LiveQuery> self = weak.lock())
        self->post([query = self.get(), step](LiveView&) { query->guarded(step); });
    };
  };
  inbox_ = std::make_shared<QueryInbox>(surroundings_.inbox_bytes, posting(&LiveQuery::take_from_inbox));
  surroundings_.feeds.add(inbox_, view_);
  on_cancelling_.emplace(view_.cancellation().token(), posting(&LiveQuery::take_from_inbox));
  posting (&LiveQuery::catch_up)();
}

void LiveQuery::post(std::function<void(LiveView&)> task) {
  strand_->post([self = shared_from_this(), task = std::move(task)] { task(self->view_); });
}

void LiveQuery::post_after(uint64_t items, std::function<void(LiveView&)> task) {
  post([this, items, task = std::move(task)](LiveView& view) {
    view.failure() || inbox_->has_given(items) ? task(view) : post_after(items, task);
  });
}

void LiveQuery::guarded(void (LiveQuery::*step)()) {
  view_.cancellation().start_timer();
  try {
    view_.cancellation().check();
    (this->*step)();
  } catch (const std::exception& error) {
    view_.stop(UserError::from(error));
  }
  view_.cancellation().stop_timer();
  note_needs();
}

void LiveQuery::note_needs() {
  if (const std::optional<UserError>& failure = view_.failure()) {
    view_.cancellation().cancel(*failure);
    return;
  }
  inbox_->awaits_watermark = view_.awaits_watermark();
  const Instant next_tick = view_.next_tick();
  const bool is_sooner = next_tick < inbox_->next_tick.exchange(next_tick);
  if ((view_.has_news() && !inbox_->has_news.exchange(true)) || is_sooner) surroundings_.ticker.poke();
}

void LiveQuery::catch_up() {
  Registry& registry = surroundings_.registry;
  backfill_.catch_up(may_copy_);
  QueryInbox::Delivery now;
  const auto take_rest = [&] {
    now = {.position = registry.position(),
           .clock = registry.clock(),
           .trimmed = registry.dataflow().trimmed_from(view_.origins())};
    inbox_->open();
    return backfill_.take_rest();
  };
  backfill_.read_rest(registry.call(take_rest, &view_.cancellation()));
  // The last commit can be long ago, and rows that have left since must not be shown even once.
  if (plan().has<ClockFilter>()) now.clock = std::max(now.clock, surroundings_.clock.now().clock);
  view_.begin(now.position, now.clock, true);
  follow_clock(now.clock);
  view_.end(true, now.clock, now.trimmed);
}

void LiveQuery::take_from_inbox() {
  std::optional<QueryInbox::Item> item = inbox_->take();
  if (!item) return;
  if (auto* delivery = std::get_if<QueryInbox::Delivery>(&*item)) {
    run_epoch(*delivery);
  } else if (std::ranges::any_of(inputs(), [](const LiveView::Input& input) { return input.view != nullptr; })) {
    throw fell_behind(plan().options.from_now);
  } else {
    catch_up();
  }
  // Its subscribers' tasks, and other queries, have a turn in between.
  if (inbox_->has_more()) post([this](LiveView&) { guarded(&LiveQuery::take_from_inbox); });
}

void LiveQuery::follow_clock(Instant clock) {
  for (size_t input = 0; input < inputs().size(); ++input) {
    if (std::optional<Epoch> tick = clock_epoch(view_, input, clock)) view_.run(input, std::move(*tick));
  }
}

void LiveQuery::run_epoch(QueryInbox::Delivery& delivery) {
  view_.begin(delivery.position, delivery.clock, false);
  for (auto& [input, epoch] : delivery.epochs) {
    // It may have read a file in place that is copied to the log later.
    if (inputs()[input].view || !view_.input_time(input).ended()) view_.run(input, std::move(epoch));
  }
  follow_clock(delivery.clock);
  view_.end(false, delivery.clock, delivery.trimmed);
  if (delivery.announces) view_.announce();
  backfill_.skip_to(delivery.position);
}

bool LiveQueries::would_give_the_same(const LiveQuery& running, const PhysicalPlan& plan) const {
  if (running.has_ended() || plan.options.from_now || running.plan().reads != plan.reads ||
      !std::ranges::equal(running.plan().steps, plan.steps, {}, &Step::operation, &Step::operation))
    return false;
  for (size_t i = 0; const LiveView::Input& input : running.inputs()) {
    const Scan& scan = plan.inputs[i++].scan;
    // A file may have changed since, and rows that have gone since would still count in the running one.
    if (input.ends || input.gap != gap_of(surroundings_.registry, input, scan.source, false)) return false;
  }
  return true;
}

std::shared_ptr<LiveQuery> LiveQueries::find_or_start(const std::string& request, LiveView::Setup setup,
                                                      bool may_copy) {
  if (queries_.size() >= next_sweep_) {
    std::erase_if(queries_, [](const auto& each) { return each.second.expired(); });
    next_sweep_ = 2 * queries_.size() + 1;
  }
  std::weak_ptr<LiveQuery>& known = queries_[request];
  std::shared_ptr<LiveQuery> query = known.lock();
  if (!query || !would_give_the_same(*query, *setup.plan))
    known = query = LiveQuery::start(surroundings_, std::move(setup), may_copy);
  return query;
}

}  // namespace weir
