#include "executor/runtime/catalog_change.h"

#include <fmt/core.h>

#include <iterator>

#include "executor/connector/variables.h"
#include "executor/dataflow/passed_gaps.h"
#include "parser/secrets.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/view_options.h"
#include "planner/shape/clock_use.h"

namespace weir {
namespace {

bool reads_stream(const CatalogEntry& entry) {
  return entry.plan() != nullptr && std::ranges::any_of(entry.plan()->inputs, [](const PlanInput& input) {
           return input.scan.source == Scan::Source::stream;
         });
}

size_t start_count(const CatalogEntry& entry) { return entry.plan() != nullptr ? entry.plan()->inputs.size() : 1; }

}  // namespace

CatalogChange::CatalogChange(Registry& registry, ObjectFactory& factory, StreamReader& reader,
                             const ast::Statement& statement, const Definition& definition,
                             std::optional<std::vector<ViewStart>> starts)
    : registry_(registry), factory_(factory), reader_(reader), recorded_starts_(std::move(starts)) {
  for (const CatalogEntryPtr& entry :
       bind_creation(statement, definition,
                     registry.catalog().under(recorded_starts_ ? Limits::widest() : factory.options().limits)))
    objects_.push_back({entry});
  discards_history_ = Options(creation_of(statement)->options, {}).flag(discard_history_option);
  for (size_t index = 0; index < objects_.size(); ++index) {
    NewObject& object = objects_[index];
    if (object.entry->stream() != nullptr) object.rules = factory.make_rules(object.entry);
    if (object.entry->sink() != nullptr)
      object.sink = std::make_shared<NewSink>(registry, factory, object.entry, index == 0);
    if (object.sink && !recorded_starts_) object.sink->check_place_is_free();
    // A view's rows are read in one go, at the end.
    if (reads_stream(*object.entry) && !object.backfill) begin_view(index);
  }
}

CatalogChange::NewObject* CatalogChange::find(const std::string& name) {
  const auto found =
      std::ranges::find_if(objects_, [&](const NewObject& object) { return same_name(object.entry->name, name); });
  return found == objects_.end() ? nullptr : &*found;
}

std::shared_ptr<LiveView> CatalogChange::view_named(const std::string& name) {
  const NewObject* object = find(name);
  if (object == nullptr) return registry_.named(name).view;
  if (!object->backfill) begin_view(static_cast<size_t>(object - objects_.data()));
  return object->backfill->view();
}

void CatalogChange::begin_view(size_t index) {
  NewObject& object = objects_[index];
  LiveView::Setup setup = factory_.view_setup(object.entry);
  for (size_t i = 0; i < setup.inputs.size(); ++i) {
    if (const Scan& scan = setup.plan->inputs[i].scan; scan.is_result()) setup.inputs[i].view = view_named(scan.name);
  }
  size_t first_start = 0;
  for (const NewObject& earlier : std::span(objects_).first(index)) first_start += start_count(*earlier.entry);
  if (recorded_starts_ && first_start + setup.inputs.size() > recorded_starts_->size()) throw DamagedRecord();
  const std::span<const ViewStart> starts = recorded_starts_
                                                ? std::span(*recorded_starts_).subspan(first_start, setup.inputs.size())
                                                : std::span<ViewStart>{};
  object.backfill = std::make_unique<Backfill>(registry_, reader_, std::move(setup), starts);
  try {
    object.predecessor = predecessor_for(*object.entry, *object.backfill->view());
  } catch (const UserError& obstacle) {
    if (recorded_starts_) return;
    throw UserError(
        ErrorCode::invalid,
        fmt::format("{} has rows whose input is no longer there, and cannot keep them: {}", describe(*object.entry),
                    obstacle.what()),
        {}, fmt::format("add WITH ('{}' = 'true') to start from the input that is left", discard_history_option));
  }
  if (object.predecessor) object.backfill->view()->make_room_for_history();
}

/// The view that `view` replaces, if that has seen input which `view` cannot. Throws if its rows cannot be kept.
std::shared_ptr<LiveView> CatalogChange::predecessor_for(const CatalogEntry& entry, const LiveView& view) const {
  std::shared_ptr<LiveView> old = registry_.catalog().find(entry.name) ? registry_.named(entry.name).view : nullptr;
  if (!old || discards_history_) return nullptr;
  bool has_lost_input = false;
  for (size_t i = 0; i < old->inputs().size(); ++i) {
    const Scan& scan = old->plan().inputs[i].scan;
    const auto same =
        static_cast<size_t>(std::ranges::find(view.plan().inputs, scan, &PlanInput::scan) - view.plan().inputs.begin());
    const InputGap gap =
        same < view.inputs().size() ? view.inputs()[same].gap : gap_of(registry_, old->inputs()[i], scan.source, false);
    if (same < view.inputs().size() && view.inputs()[same].is_gap_harmless &&
        has_clock_passed_gap(old->plan(), i, registry_.named(scan.name).stream->definition(), gap, registry_.clock()))
      continue;
    has_lost_input = has_lost_input || (!gap.is_empty() && (old->has_history() || gap != old->inputs()[i].gap));
  }
  if (!has_lost_input) return nullptr;
  if (old->failure()) throw UserError(ErrorCode::invalid, "it has stopped");
  plan_succession(old->plan(), view.plan());
  if (old->hold_reason() && !recorded_starts_ && !view.can_succeed_held(*old))
    throw UserError(ErrorCode::invalid, "it is held, and some of the windows that have lost input were still open");
  return old;
}

void CatalogChange::try_source(const NewObject& object) try {
  if (object.rules->source.finite) object.rules->source.finite->partitions();
  if (object.rules->source.followed) object.rules->source.followed->check();
} catch (UserError& error) {
  hide_variables(error, object.rules->definition.options);
  const bool is_missing = error.code() == (object.rules->source.finite ? ErrorCode::io : ErrorCode::unknown_name);
  if (!object.rules->definition.may_be_missing || !is_missing) throw;
  notices_.push_back(
      fmt::format("for now, {} can only be written with INSERT INTO: {}", shown(object.entry->name), error.what()));
}

void CatalogChange::try_sink(const NewObject& object, Followers& followers, const Cancellation& cancellation) {
  const bool has_view = object.backfill || object.entry->plan() == nullptr;
  std::vector<std::shared_ptr<LiveView>> sources;
  // The sinks that are only moved over compare no rows.
  if (&object == objects_.data()) {
    registry_.call([&] {
      if (has_view) return sources.push_back(view_named(object.entry->sink()->feed.name));
      for (const PlanInput& input : object.entry->plan()->inputs) {
        if (input.scan.is_result()) sources.push_back(view_named(input.scan.name));
      }
    });
  }
  object.sink->try_target(sources, has_view, followers, cancellation);
}

/// Rows of the old view that such a sink had not written would be lost to it.
void CatalogChange::let_appending_sinks_finish(Duration patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (const NewObject& object : objects_) {
    if (object.sink) object.sink->let_old_sink_finish(deadline);
  }
}

/// The view has a cancellation of its own, since it outlives the statement.
void CatalogChange::run_cancellably(const Backfill& backfill, const Cancellation& cancellation,
                                    const std::function<void()>& work) {
  {
    const CancellationLink link(cancellation, backfill.view()->cancellation());
    work();
  }
  cancellation.check();
}

void CatalogChange::prepare(Followers& followers, const Cancellation& cancellation) {
  for (const NewObject& object : objects_) {
    if (object.backfill) run_cancellably(*object.backfill, cancellation, [&] { object.backfill->catch_up(); });
  }
  for (const NewObject& object : objects_) {
    if (object.rules) try_source(object);
    if (object.sink) try_sink(object, followers, cancellation);
  }
  let_appending_sinks_finish(std::chrono::seconds{10});
}

void CatalogChange::check_can_run(const NewObject& object, const LiveView& view) const {
  if (view.failure()) throw UserError(*view.failure());
  for (const LiveView::Input& input : view.inputs()) {
    if (!input.view || !input.view->hold_reason()) continue;
    throw UserError(
        ErrorCode::invalid,
        fmt::format("{} would read {}, which is held", describe(*object.entry), describe(*input.view->entry())), {},
        "replace that first");
  }
  if (object.predecessor && object.predecessor->owes_expired_rows()) {
    throw UserError(ErrorCode::invalid,
                    fmt::format("a sink has still to write rows that have expired from {}", describe(*object.entry)),
                    {}, "try again when sys.sinks shows that it has caught up");
  }
}

void CatalogChange::complete(const Cancellation& cancellation) {
  if (!recorded_starts_) let_appending_sinks_finish(std::chrono::seconds{1});
  for (size_t index = 0; index < objects_.size(); ++index) {
    const NewObject& object = objects_[index];
    if (object.entry->plan() == nullptr) continue;
    if (!object.backfill) begin_view(index);
    Backfill& backfill = *object.backfill;
    run_cancellably(backfill, cancellation, [&] { backfill.read_rest(backfill.take_rest()); });
    const std::shared_ptr<LiveView>& view = backfill.view();
    if (object.predecessor) view->succeed(object.predecessor);
    if (!recorded_starts_) check_can_run(object, *view);
  }
  if (const NewObject& named = objects_[0]; named.sink)
    named.sink->check_rows(view_named(named.entry->sink()->feed.name));
}

std::vector<ViewStart> CatalogChange::starts() const {
  std::vector<ViewStart> all;
  for (const NewObject& object : objects_)
    std::ranges::copy(object.backfill ? object.backfill->starts() : std::vector<ViewStart>(1), std::back_inserter(all));
  return all;
}

RunningObject CatalogChange::make_object(NewObject& object, LogPosition position) {
  RunningObject made{object.entry, position, nullptr, object.backfill ? object.backfill->view() : nullptr};
  if (object.rules)
    made.stream = factory_.make_stream(object.rules, static_cast<StreamId>(position), factory_.new_home());
  if (!object.sink) return made;
  const std::string& feed = object.entry->sink()->feed.name;
  made.sink = object.sink->install(view_named(feed),
                                   find(feed) != nullptr ? position : registry_.named(feed).created_at, position);
  return made;
}

std::vector<RunningObject> CatalogChange::install(LogPosition position) {
  // The sinks are there before their views join, so that no row expires unseen by them.
  std::vector<RunningObject> made;
  made.reserve(objects_.size());
  for (NewObject& object : objects_) made.push_back(make_object(object, position));

  std::vector<RunningObject> replaced;
  for (const RunningObject& object : made) {
    if (registry_.catalog().find(object.entry->name)) replaced.push_back(registry_.retire(object.entry->name));
    if (object.view) registry_.dataflow().join(object.view, position, registry_.clock());
    registry_.add(object);
  }
  for (const RunningObject& object : made) {
    if (object.sink) object.sink->attach();
  }
  notices_ = notices();
  return replaced;
}

std::function<std::vector<std::string>()> CatalogChange::start_sinks(const Cancellation& cancellation) {
  for (const NewObject& object : objects_) {
    if (object.sink) object.sink->start();
  }
  if (!objects_[0].sink) return {};
  return [sink = objects_[0].sink, cancellation] { return sink->await_start(cancellation); };
}

std::vector<std::string> CatalogChange::notices() const {
  const NewObject& named = objects_[0];
  std::vector<std::string> all = named.backfill ? named.backfill->notices() : std::vector<std::string>{};
  all.insert(all.end(), notices_.begin(), notices_.end());
  if (named.entry->view() == nullptr && factory_.options().data_folder && has_secrets(named.entry->origin.sql)) {
    all.emplace_back(
        "a secret that is spelt out is stored in the data folder and in savepoints; write ${NAME} to take it from the "
        "server's environment");
  }
  if (named.entry->sink() != nullptr && lets_rows_go(*named.entry))
    all.push_back(
        fmt::format("{} follows a condition on NOW(), so it deletes each row that leaves", describe(*named.entry)));
  if (named.rules && named.rules->source.finite &&
      (named.rules->definition.options.has("retention") || named.rules->definition.options.has("retention.bytes")))
    all.emplace_back("input that ends is kept whole, so its retention does nothing");
  for (const NewObject& object : objects_) {
    if (!object.predecessor) continue;
    const std::vector<std::string>& dropped = object.backfill->view()->succession().dropped_columns;
    all.push_back(fmt::format("{} keeps its rows whose input is no longer there, with any new columns NULL{}",
                              describe(*object.entry),
                              dropped.empty() ? "" : "; their " + joined(dropped, ", ") + " cannot be computed again"));
    if (std::optional<std::string> notice = object.backfill->view()->notice_of_inherited_windows())
      all.push_back(std::move(*notice));
  }
  return all;
}

}  // namespace weir
