#include "executor/runtime/query_feeds.h"

namespace weir {

void QueryFeeds::add(const std::shared_ptr<QueryInbox>& inbox, const LiveView& query) {
  const PhysicalPlan& plan = query.plan();
  const bool watches_clock = query.follows_clock() || query.ages_by_clock() || plan.publish_every != Duration{} ||
                             plan.has<ClockFilter>() || plan.forgets_keys();
  Feed& feed = feeds_.emplace_back(
      Feed{inbox, query.cancellation(), plan.reads, query.origins(), watches_clock, query.follows_clock()});
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    const LiveView::Input& read = query.inputs()[i];
    Feed::Input& input = feed.inputs.emplace_back(Feed::Input{read.stream, read.view, plan.inputs[i].scan.source});
    // A query with state needs every watermark in its place among the rows.
    if (!read.view || !only_filters_and_projects(plan)) continue;
    const ScanBounds bounds = scan_bounds(plan, i);
    std::vector<size_t> leaves;
    leaves.reserve(bounds.values.size());
    for (const auto& [leaf, values] : bounds.values) leaves.push_back(leaf);
    if (std::optional<std::vector<std::string>> keys = keys_within(bounds, leaves, plan.inputs[i].leaves)) {
      input.key_leaves = std::move(leaves);
      input.keys = std::move(*keys);
    }
  }
  index(feed);
}

void QueryFeeds::index(Feed& feed) {
  if (feed.watches_clock) clock_watchers_.push_back(&feed);
  for (const StreamId origin : feed.origins) by_stream_[origin].all.push_back(&feed);
  for (size_t i = 0; const Feed::Input& input : feed.inputs) {
    const Port port{&feed, i++};
    if (input.stream) by_stream_[*input.stream].direct.push_back(port);
    const std::shared_ptr<LiveView> view = input.view.lock();
    if (!view) continue;
    ResultReaders& readers = by_result_[{view.get(), input.source}];
    readers.view = view;
    (input.key_leaves.empty() ? readers.unfiltered : readers.routed).push_back(port);
    for (const std::string& key : input.keys) readers.routers[input.key_leaves].add(key, port);
  }
}

QueryInbox::Delivery* QueryFeeds::delivery_for(Feed& feed) {
  const std::shared_ptr<QueryInbox> inbox = feed.inbox.lock();
  if (!inbox || !inbox->is_open()) return nullptr;
  if (feed.delivery) return &*feed.delivery;
  touched_.push_back(&feed);
  return &feed.delivery.emplace();
}

void QueryFeeds::give(const Port& port, Epoch epoch) {
  Feed& feed = *port.first;
  QueryInbox::Delivery* const delivery = delivery_for(feed);
  if (delivery == nullptr) return;
  // A view can give more in one epoch than memory holds.
  if (const auto inbox = feed.inbox.lock(); inbox && delivery->bytes > 4 * inbox->most_bytes()) {
    *delivery = {};
    return inbox->overflow();
  }
  delivery->bytes += count_bytes(epoch.batches);
  delivery->epochs.emplace_back(port.second, std::move(epoch));
}

void QueryFeeds::note_update(const StreamUpdate& update, Instant clock) {
  const auto found = by_stream_.find(update.stream);
  if (found == by_stream_.end()) return;
  for (const Port& port : found->second.direct)
    give(port, {update.batches, Frontier::of_stream(update.watermark, clock)});
}

void QueryFeeds::note_trim(StreamId stream) {
  const auto found = by_stream_.find(stream);
  if (found == by_stream_.end()) return;
  for (Feed* feed : found->second.all) delivery_for(*feed);
}

void QueryFeeds::note_output(const LiveView& view, Scan::Source which, const Epoch& output) {
  const auto found = by_result_.find({&view, which});
  if (found == by_result_.end()) return;
  ResultReaders& readers = found->second;
  for (const Port& port : readers.unfiltered) give(port, output);
  if (readers.routed.empty()) return;
  if (std::exchange(readers.watermark, output.time.watermark) != output.time.watermark || readers.unannounced)
    readers.unannounced = output.time;
  for (auto& [leaves, router] : readers.routers) {
    for (const Batch& batch : output.batches)
      router.route(batch, leaves, [&](const Port& port, const Batch& rows) { give(port, {{rows}, output.time}); });
  }
}

void QueryFeeds::end_epoch() {
  for (Feed* feed : clock_watchers_) {
    const std::shared_ptr<QueryInbox> inbox = feed->inbox.lock();
    if (inbox && (feed->follows_clock || inbox->next_tick.load() <= registry_.clock())) delivery_for(*feed);
  }
  for (Feed* feed : std::exchange(touched_, {})) {
    QueryInbox::Delivery delivery = std::exchange(feed->delivery, std::nullopt).value();
    delivery.position = registry_.position();
    delivery.clock = registry_.clock();
    delivery.trimmed = registry_.dataflow().trimmed_from(feed->origins);
    if (const auto inbox = feed->inbox.lock(); inbox && inbox->is_open()) inbox->push(std::move(delivery));
  }
  std::erase_if(by_result_, [](const auto& each) {
    const ResultReaders& readers = each.second;
    const std::shared_ptr<LiveView> view = readers.view.lock();
    if (!view || !view->failure()) return !view;
    for (const auto* ports : {&readers.unfiltered, &readers.routed}) {
      for (const Port& port : *ports) port.first->cancellation.cancel(view->failure().value());
    }
    return true;
  });
}

void QueryFeeds::cut_off(std::string_view name, const UserError& why) {
  for (const Feed& feed : feeds_) {
    if (leads_to(feed.reads, name)) feed.cancellation.cancel(why);
  }
}

void QueryFeeds::cut_off_all(const UserError& why) {
  for (const Feed& feed : feeds_) feed.cancellation.cancel(why);
}

bool QueryFeeds::has_news() const {
  return std::ranges::any_of(by_result_, [](const auto& each) { return each.second.unannounced.has_value(); }) ||
         std::ranges::any_of(feeds_, [](const Feed& feed) {
           const std::shared_ptr<QueryInbox> inbox = feed.inbox.lock();
           return inbox && inbox->is_open() && inbox->has_news;
         });
}

void QueryFeeds::announce() {
  for (auto& [result, readers] : by_result_) {
    const std::optional<Frontier> time = std::exchange(readers.unannounced, std::nullopt);
    for (size_t i = 0; time && i < readers.routed.size(); ++i) give(readers.routed[i], {{}, *time});
  }
  for (Feed& feed : feeds_) {
    const std::shared_ptr<QueryInbox> inbox = feed.inbox.lock();
    if (!inbox || !inbox->is_open() || (!inbox->has_news.exchange(false) && !feed.delivery)) continue;
    if (QueryInbox::Delivery* delivery = delivery_for(feed)) delivery->announces = true;
  }
  end_epoch();
}

void QueryFeeds::add_demands(Committer::Demands& demands) {
  size_t ended = 0;
  for (const Feed& feed : feeds_) {
    const std::shared_ptr<QueryInbox> inbox = feed.inbox.lock();
    ended += inbox ? 0 : 1;
    if (!inbox || !inbox->is_open()) continue;
    demands.next_tick = std::min(demands.next_tick, inbox->next_tick.load());
    if (inbox->awaits_watermark) demands.awaited.insert(feed.origins.begin(), feed.origins.end());
  }
  // Those that have ended cost little, and indexing the others again costs more.
  if (ended == 0 || ended < feeds_.size() / 4) return;
  announce();
  feeds_.remove_if([](const Feed& feed) { return feed.inbox.expired(); });
  by_stream_.clear();
  by_result_.clear();
  clock_watchers_.clear();
  for (Feed& feed : feeds_) index(feed);
}

}  // namespace weir
