#include "executor/runtime/sinks/new_sink.h"

#include <fmt/core.h>

#include "executor/connector/variables.h"
#include "planner/shape/unnamed_keys.h"

namespace weir {
namespace {

/// The binder checks a sink's own options, but does not know of a `'keep'` that an `ALTER SINK` has set.
void check_can_go_on_keeping(const CatalogEntry& entry) {
  const SinkDefinition& sink = *entry.sink();
  if (sink.feed.source != Scan::Source::view) return;
  const PhysicalPlan& plan = sink.plan ? *sink.plan : *entry.reads.at(0)->plan();
  if (sink.shape.schema.size() == plan.output.schema.size() || !shows_row_numbers(plan)) return;
  throw UserError(ErrorCode::invalid,
                  fmt::format("{} keeps existing rows, so it cannot tell the new rows apart by their numbers in a "
                              "stream, which another run uses for other rows. Drop that sink first",
                              describe(entry)));
}

}  // namespace

NewSink::NewSink(Registry& registry, ObjectFactory& factory, CatalogEntryPtr entry, bool is_named)
    : registry_(registry),
      factory_(factory),
      entry_(std::move(entry)),
      is_named_(is_named),
      sink_(factory.make_sink(*entry_)) {
  if (registry.catalog().find(entry_->name)) old_ = registry.named(entry_->name).sink;
  if (old_ && is_named_) {
    const SinkDefinition& old = old_->feed().definition();
    const bool has_same_target =
        old_->traits().holds != SinkTraits::Holds::nothing && old_->traits().place == sink_->traits().place;
    if (!has_same_target || old.connector != definition().connector || old.feed != definition().feed) old_.reset();
  }
  const bool erases = is_named_ && definition().existing_rows == ExistingRows::erase;
  if (old_ && !erases && old_->record().choice == ExistingRows::keep) check_can_go_on_keeping(*entry_);
  mandate_ = erases ? Mandate::erase : old_ ? Mandate::none : Mandate::begin;
}

void NewSink::check_place_is_free() const {
  const SinkTraits traits = sink_->traits();
  // Such a target has no one position that two sinks would fight over.
  if (traits.place.empty() || traits.relies_on_memory) return;
  for (const RunningObject& other : registry_.objects()) {
    if (!other.sink || other.sink->traits().place != traits.place || same_name(other.entry->name, entry_->name))
      continue;
    throw UserError(ErrorCode::invalid,
                    fmt::format("another sink, {}, already writes {}", shown(other.entry->name), traits.description));
  }
}

void NewSink::try_target(const std::vector<std::shared_ptr<LiveView>>& sources, bool has_view, Followers& followers,
                         const Cancellation& cancellation) try {
  if (!is_named_ && sink_->traits().holds == SinkTraits::Holds::nothing) return;
  const bool adds_to_rows = mandate_ != Mandate::erase && (old_ || definition().existing_rows == ExistingRows::keep);
  const Target target = sink_->open({.is_trial = true, .adds_to_rows = adds_to_rows, .stop = cancellation.token()});
  finds_rows_ = !target.is_empty && mandate_ != Mandate::none;
  if (old_) return;
  if (target.is_empty) sink_->prepare(std::nullopt);
  if (mandate_ != Mandate::begin) return;
  if (!target.is_empty) return survey_if_needed(target, sources, has_view, followers, cancellation);
  // Rows that appear before the sink has started were not looked at here.
  if (definition().existing_rows != ExistingRows::keep) mandate_ = Mandate::none;
} catch (UserError& error) {
  // A view can be replaced while the service of its sink is away. If the target then does not fit, the sink is held.
  if (!is_named_ && dynamic_cast<const Obstacle*>(&error) == nullptr) return;
  hide_variables(error, definition().options);
  if (!is_named_) error.add_context(describe(*entry_) + " could not write the new view");
  throw;
}

void NewSink::survey_if_needed(const Target& target, const std::vector<std::shared_ptr<LiveView>>& sources,
                               bool has_view, Followers& followers, const Cancellation& cancellation) {
  std::set<StreamId> origins;
  ExpiredBound expired;
  bool may_overwrite_totals = false;
  registry_.call([&] {
    for (const std::shared_ptr<LiveView>& view : sources) {
      const SinkFeed feed{entry_, view};
      origins.insert(view->origins().begin(), view->origins().end());
      if (has_view) expired = feed.bound_of(feed.result().departed().expired());
      may_overwrite_totals = may_overwrite_totals || !has_view || feed.partial_until() == end_of_time;
    }
  });
  if (definition().existing_rows == ExistingRows::keep && (definition().appends() || !may_overwrite_totals)) return;
  for (const StreamId origin : origins) followers.catch_up(origin, forever, cancellation.token());
  cancellation.check();
  survey_.emplace(definition(), *sink_, target, expired, factory_.new_home());
}

void NewSink::let_old_sink_finish(std::chrono::steady_clock::time_point deadline) const {
  const bool goes_on_appending = old_ && mandate_ != Mandate::erase && registry_.call([this] {
    const SinkFeed& feed = old_->feed();
    return feed.definition().appends() && !feed.view->failure() && !feed.view->hold_reason();
  });
  if (!goes_on_appending || old_->catches_up_by(deadline)) return;
  throw UserError(ErrorCode::invalid, fmt::format("{} has still to append rows of the old view", describe(*entry_)), {},
                  "try again when sys.sinks shows that it has caught up");
}

void NewSink::check_rows(const std::shared_ptr<LiveView>& view) {
  if (!survey_) return;
  const Instant partial_until = SinkFeed{entry_, view}.partial_until();
  const ResultTable::RowSource next = view->contents(definition().feed.source).first;
  while (const std::optional<Batch> batch = definition().appends() ? std::nullopt : next()) {
    for (const Row row : batch->rows()) survey_->compare(*batch, row, partial_until);
  }
  definition().existing_rows == ExistingRows::keep ? survey_->check_no_total_is_overwritten(partial_until)
                                                   : survey_->check_nothing_is_lost("Add");
  survey_.reset();
}

std::shared_ptr<SinkDriver> NewSink::install(std::shared_ptr<LiveView> view, LogPosition view_created_at,
                                             LogPosition position) {
  auto keys = std::make_unique<SinkKeys>(factory_.new_home());
  const SinkFeed feed{entry_, std::move(view)};
  const bool loses_input = old_ && feed.partial_until() > old_->feed().partial_until();
  SinkRecord record =
      old_ ? std::exchange(old_, nullptr)->hand_over(position, *keys) : SinkRecord{.first_created_at = position};
  if (is_named_ && definition().existing_rows != ExistingRows::unsaid) record.choice = definition().existing_rows;
  if (loses_input && record.choice == ExistingRows::keep && !definition().appends() &&
      sink_->traits().holds == SinkTraits::Holds::rows)
    keys->protect_retired_rows(feed, sink_->speller());
  // The first release wrote its position of creation as the generation, and this may be the replay of its log.
  if (entry_->origin.dialect == 1) record.generations.push_back(static_cast<uint64_t>(position));
  const SinkOrigin origin = sink_origin(registry_, *feed.view, view_created_at, position);
  driver_ = std::make_shared<SinkDriver>(
      SinkDriver::Setup{std::move(sink_), feed, origin, std::move(record), std::move(keys)}, factory_.sink_services());
  return driver_;
}

void NewSink::start() { driver_->start(mandate_); }

std::vector<std::string> NewSink::await_start(const Cancellation& cancellation) const {
  return finds_rows_ ? await_mandate(*driver_, cancellation) : std::vector<std::string>{};
}

SinkOrigin sink_origin(const Registry& registry, const LiveView& view, LogPosition view_created_at,
                       LogPosition position) {
  SinkOrigin origin{position, view_created_at};
  LogPosition input_end{1};
  for (const StreamId id : view.origins()) {
    const StreamPtr stream = registry.stream(id);
    if (!stream) continue;
    input_end = std::max(input_end, stream->retained.end().position);
    origin.rereads_input = origin.rereads_input || stream->rules()->source.followed;
  }
  // The clock can close windows when no input comes.
  if (!view.follows_clock()) origin.last_input = LogPosition{static_cast<uint64_t>(input_end) - 1};
  return origin;
}

std::vector<std::string> await_mandate(SinkDriver& sink, const Cancellation& cancellation) {
  const std::optional<UserError> failure = sink.await_mandate([&] { return cancellation.is_cancelled(); });
  if (!failure) return {};
  const bool is_held = sink.status().state == SinkDriver::Status::State::held;
  return {fmt::format("{} {}: {}", describe(*sink.feed().entry), is_held ? "is held" : "has not written its target yet",
                      failure->describe())};
}

}  // namespace weir
