#include "executor/runtime/applier.h"

#include "executor/runtime/stored_definitions.h"

namespace weir {

Applier::Applier(const Log& log, CommitQueue& queue, Committer& committer, Registry& registry, ObjectFactory& factory,
                 StreamReader& reader, QueryFeeds& feeds, ArrivalClock& clock)
    : log_(log),
      queue_(queue),
      committer_(committer),
      registry_(registry),
      factory_(factory),
      reader_(reader),
      feeds_(feeds),
      clock_(clock) {
  queue.set_consumer(
      {[this](const Commit& commit) { apply(commit); }, [&registry] { return registry.view_at_work(); }});
}

void Applier::apply(const Commit& commit) {
  if (commit.definition) {
    enact(commit);
    registry_.publish_catalog();
    committer_.set_writers(registry_.writers());
  }
  registry_.resume_at(commit.position, commit.clock);
  count_rows_of(commit);
  replay_stops(commit.position);
  registry_.dataflow().run(commit, std::bind_front(&QueryFeeds::note_output, &feeds_), is_replaying_);
  feeds_.end_epoch();
  registry_.review_caps();
  if (queue_.has_failed()) return;
  if (std::vector<ViewStop> stops = registry_.take_new_stops(); !stops.empty()) committer_.log_stops(std::move(stops));
}

/// Also trims what is past its retention.
void Applier::count_rows_of(const Commit& commit) {
  for (const StreamUpdate& update : commit.updates) {
    registry_.stream(update.stream)->add(update, commit);
    feeds_.note_update(update, commit.clock);
  }
  for (const RunningObject& object : registry_.objects()) {
    const StreamPtr& stream = object.stream;
    if (!stream) continue;
    if (stream->next_trim() <= commit.clock && !registry_.dataflow().held_reader_of(stream->id)) {
      stream->trim(commit.clock, log_);
      feeds_.note_trim(stream->id);
    }
    stream->relieve();
  }
}

void Applier::replay_stops(LogPosition position) {
  const auto [first, end] = stops_to_replay_.equal_range(position);
  for (auto each = first; each != end; ++each) {
    const ViewStop& stop = each->second;
    const std::shared_ptr<LiveView> view =
        registry_.catalog().find(stop.name) ? registry_.named(stop.name).view : nullptr;
    if (view) view->stop({stop.has_passed_limit ? ErrorCode::limit : ErrorCode::internal, stop.reason});
  }
  // The log has these already.
  if (first != end) registry_.take_new_stops();
}

void Applier::replay() {
  is_replaying_ = true;
  registry_.publish_catalog();
  registry_.take_new_stops();
  committer_.set_writers(registry_.writers());
  for (ViewStop& stop : log_.stops(registry_.position())) stops_to_replay_.emplace(stop.position, std::move(stop));
  log_.replay(registry_.position(), [this](const Commit& commit) {
    try {
      if (!commit.run.empty()) registry_.lineage().begin(commit.run, commit.position);
      for (const StreamUpdate& update : commit.updates) {
        const StreamPtr stream = registry_.stream(update.stream);
        if (!stream) throw UserError(ErrorCode::storage, "it has rows of a stream that does not exist");
        if (!stream->ends) stream->writer->gate.restore(update, commit.clock);
      }
      apply(commit);
      removed_.clear();
    } catch (const UserError& error) {
      queue_.fail(error);
      throw UserError(ErrorCode::storage, fmt::format("the log in '{}' cannot be replayed at commit {}: {}",
                                                      factory_.options().data_folder.value_or("").string(),
                                                      static_cast<uint64_t>(commit.position), error.what()));
    }
  });
  stops_to_replay_.clear();
  is_replaying_ = false;
  registry_.review_caps();
}

std::vector<RunningObject> Applier::define(const Definition& definition, const Cancellation& cancellation,
                                           CatalogChange* change) {
  const Definition stored = as_stored(definition, factory_.options());
  std::vector<RunningObject> removed;
  const auto log_and_apply = [&] {
    if (change != nullptr) change->complete(cancellation);
    const Commit commit = committer_.define(stored, change != nullptr ? change->starts() : std::vector<ViewStart>{});
    prepared_ = change;
    queue_.apply_now(commit);
    prepared_ = nullptr;
    removed = std::exchange(removed_, {});
    queue_.check();
  };
  committer_.pause(log_and_apply, cancellation);
  return removed;
}

void Applier::read(const std::function<void()>& work, const Cancellation& cancellation, bool is_brief) {
  std::optional<Committer::Demands> demands;
  const auto work_or_demand = [&] {
    queue_.check();
    const Instant next_tick = registry_.next_tick();
    const bool holds_back = registry_.dataflow().holds_back();
    if (next_tick <= clock_.now().clock || holds_back || committer_.is_failing() ||
        std::ranges::any_of(registry_.writers(), &StreamWriter::watches_clock)) {
      demands = {registry_.position(), next_tick, {}, holds_back};
    } else {
      work();
    }
  };
  is_brief ? registry_.thread()->call_briefly(std::ref(work_or_demand), &cancellation)
           : registry_.call(work_or_demand, &cancellation);
  if (!demands) return;
  committer_.call([&] { committer_.tick(*demands, true); }, &cancellation);
  registry_.call([&] { queue_.check(), work(); }, &cancellation);
}

/// Returns false if some must wait, because the last were announced only just now.
bool Applier::announce_news() {
  constexpr Duration interval = std::chrono::milliseconds{300};
  std::vector<std::shared_ptr<LiveView>> owing = registry_.dataflow().views();
  std::erase_if(owing, [](const auto& view) { return !view->has_news(); });
  if (owing.empty() && !feeds_.has_news()) return true;
  const Duration now = clock_.now().elapsed;
  if (now < next_announcing_) return false;
  next_announcing_ = now + interval;
  for (const auto& view : owing) view->announce();
  feeds_.announce();
  return true;
}

Applier::Survey Applier::survey() {
  Survey found{{registry_.position(), registry_.next_tick()}, !announce_news()};
  for (const StreamPtr& stream : registry_.streams()) {
    if (stream->definition().idle_advance && registry_.dataflow().awaits_watermark(stream->id))
      found.demands.awaited.insert(stream->id);
  }
  feeds_.add_demands(found.demands);
  registry_.review_caps();
  return found;
}

Duration Applier::tick() {
  // The committer must look at the clock even while the apply thread is busy.
  if (!next_survey_.valid()) next_survey_ = registry_.thread()->start([this] { return survey(); });
  const bool is_fresh = next_survey_.wait_for(std::chrono::milliseconds{20}) == std::future_status::ready;
  if (is_fresh) last_survey_ = next_survey_.get();
  const Duration rest = committer_.call([this] { return committer_.tick(last_survey_.demands, false); });
  return is_fresh && !last_survey_.has_waiting_news ? rest : Duration{};
}

void Applier::catch_up(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant,
                       const UserError& why, const Cancellation& cancellation) {
  const std::future<void> done = registry_.thread()->start([] {});
  while (done.wait_for(std::chrono::milliseconds{50}) == std::future_status::timeout) {
    cancellation.check();
    registry_.interrupt(patience, is_meant, why);
  }
}

bool Applier::catch_up_or_give_up() {
  // An epoch that has already taken long is unlikely to end soon.
  const auto patience = std::chrono::seconds{3} - registry_.thread()->busy_for();
  if (registry_.thread()->start([] {}).wait_for(patience) == std::future_status::timeout) {
    queue_.fail(server_is_stopping());
    catch_up({}, [](const CatalogEntry&) { return true; }, server_is_stopping(), {});
  }
  return !queue_.has_failed();
}

}  // namespace weir
