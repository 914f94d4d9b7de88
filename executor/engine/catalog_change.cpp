#include "executor/engine/catalog_change.h"

#include <fmt/core.h>

#include "parser/value/text.h"
#include "planner/ddl_binder.h"
#include "planner/view_options.h"

namespace weir {
namespace {

bool reads_stream(const CatalogEntry& entry) {
  return entry.plan() != nullptr && std::ranges::any_of(entry.plan()->inputs, [](const PlanInput& input) {
           return input.scan.source == Scan::Source::stream;
         });
}

size_t start_count(const CatalogEntry& entry) { return entry.plan() != nullptr ? entry.plan()->inputs.size() : 1; }

}  // namespace

CatalogChange::CatalogChange(Core& core, const ast::Statement& statement, const Definition& definition,
                             std::optional<std::vector<ViewStart>> starts)
    : core_(core), recorded_starts_(std::move(starts)) {
  for (const CatalogEntryPtr& entry :
       bind_creation(statement, definition,
                     core.registry.catalog().under(recorded_starts_ ? Limits::widest() : core.options.limits)))
    objects_.push_back({entry});
  discards_history_ = Options(creation_of(statement)->options, {}).flag(discard_history_option);
  for (size_t index = 0; index < objects_.size(); ++index) {
    NewObject& object = objects_[index];
    if (object.entry->stream() != nullptr) object.rules = core.make_rules(object.entry);
    if (object.entry->sink() != nullptr) object.sink = core.make_sink(*object.entry);
    // A view's rows are read in one go, at the end.
    if (reads_stream(*object.entry) && !object.backfill) begin_view(index);
  }
}

std::shared_ptr<LiveView> CatalogChange::view_named(const std::string& name) {
  for (size_t index = 0; index < objects_.size(); ++index) {
    if (!same_name(objects_[index].entry->name, name)) continue;
    if (!objects_[index].backfill) begin_view(index);
    return objects_[index].backfill->view();
  }
  return core_.registry.named(name).view;
}

void CatalogChange::begin_view(size_t index) {
  NewObject& object = objects_[index];
  LiveView::Setup setup = core_.view_setup(object.entry);
  for (size_t i = 0; i < setup.inputs.size(); ++i) {
    if (const Scan& scan = setup.plan->inputs[i].scan; scan.is_result()) setup.inputs[i].view = view_named(scan.name);
  }
  size_t first_start = 0;
  for (const NewObject& earlier : std::span(objects_).first(index)) first_start += start_count(*earlier.entry);
  if (recorded_starts_ && first_start + setup.inputs.size() > recorded_starts_->size()) throw DamagedRecord();
  const std::span<const ViewStart> starts = recorded_starts_
                                                ? std::span(*recorded_starts_).subspan(first_start, setup.inputs.size())
                                                : std::span<ViewStart>{};
  object.backfill = std::make_unique<Backfill>(core_, std::move(setup), starts);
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
  std::shared_ptr<LiveView> old =
      core_.registry.catalog().find(entry.name) ? core_.registry.named(entry.name).view : nullptr;
  if (!old || discards_history_) return nullptr;
  bool has_lost_input = false;
  for (size_t i = 0; i < old->inputs().size(); ++i) {
    const Scan& scan = old->plan().inputs[i].scan;
    const auto same =
        static_cast<size_t>(std::ranges::find(view.plan().inputs, scan, &PlanInput::scan) - view.plan().inputs.begin());
    const InputGap gap =
        same < view.inputs().size() ? view.inputs()[same].gap : gap_of(core_, old->inputs()[i], scan.source, false);
    has_lost_input = has_lost_input || (!gap.is_empty() && (old->has_history() || gap != old->inputs()[i].gap));
  }
  if (!has_lost_input) return nullptr;
  if (old->failure()) throw UserError(ErrorCode::invalid, "it has stopped");
  plan_succession(old->plan(), view.plan());
  return old;
}

void CatalogChange::prepare(const std::stop_token& cancelled) {
  for (const NewObject& object : objects_) {
    if (object.rules && object.rules->source.finite) object.rules->source.finite->partitions();
    if (object.rules && object.rules->source.followed) object.rules->source.followed->check();
    if (object.backfill) object.backfill->catch_up(cancelled);
  }
  // The table of a sink that is only moved over is still the old one's.
  if (objects_[0].sink) objects_[0].sink->open({});
}

void CatalogChange::complete() {
  for (size_t index = 0; index < objects_.size(); ++index) {
    const NewObject& object = objects_[index];
    if (object.entry->plan() == nullptr) continue;
    if (!object.backfill) begin_view(index);
    const std::shared_ptr<LiveView> view = object.backfill->finish();
    if (object.predecessor) view->succeed(object.predecessor);
    if (recorded_starts_) continue;
    if (view->failure()) throw UserError(*view->failure());
    if (object.predecessor && object.predecessor->owes_expired_rows()) {
      throw UserError(ErrorCode::invalid,
                      fmt::format("a sink has still to write rows that have expired from {}", describe(*object.entry)),
                      {}, "try again when sys.sinks shows that it has caught up");
    }
  }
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
    made.stream = std::make_shared<Stream>(object.rules, static_cast<StreamId>(position), core_.options.batch_rows,
                                           core_.new_home());
  if (!object.sink) return made;
  const std::shared_ptr<LiveView> view = view_named(object.entry->sink()->feed.name);
  // A table with rows that the view cannot give again is never remade.
  const bool may_remake = &object != objects_.data() && !view->has_history();
  const LogPosition first = may_remake ? core_.registry.named(object.entry->name).sink->ancestry().first : position;
  made.sink = sinks_.emplace_back(std::make_shared<SinkDriver>(std::move(object.sink), object.entry, view,
                                                               SinkAncestry{core_.log->history(), first, position},
                                                               *core_.coordinator));
  return made;
}

std::vector<RunningObject> CatalogChange::install(LogPosition position) {
  Registry& registry = core_.registry;
  // The sinks are there before their views join, so that no row expires unseen by them.
  std::vector<RunningObject> made;
  made.reserve(objects_.size());
  for (NewObject& object : objects_) made.push_back(make_object(object, position));
  std::vector<RunningObject> replaced;
  for (RunningObject& object : made) {
    if (registry.catalog().find(object.entry->name)) replaced.push_back(registry.retire(object.entry->name));
    if (object.view) registry.dataflow().join(object.view, position, registry.clock());
    registry.add(std::move(object));
  }
  return replaced;
}

void CatalogChange::start_sinks() {
  for (const std::shared_ptr<SinkDriver>& sink : sinks_) sink->start();
}

std::vector<std::string> CatalogChange::notices() const {
  const NewObject& named = objects_[0];
  std::vector<std::string> all = named.backfill ? named.backfill->notices() : std::vector<std::string>{};
  if (named.rules && named.rules->source.finite &&
      (named.rules->definition.options.has("retention") || named.rules->definition.options.has("retention.bytes")))
    all.emplace_back("input that ends is kept whole, so its retention does nothing");
  for (const NewObject& object : objects_) {
    if (!object.predecessor) continue;
    const std::vector<std::string>& dropped = object.backfill->view()->succession().dropped_columns;
    all.push_back(fmt::format("{} keeps its rows whose input is no longer there, with any new columns NULL{}",
                              describe(*object.entry),
                              dropped.empty() ? "" : "; their " + joined(dropped, ", ") + " cannot be computed again"));
  }
  return all;
}

}  // namespace weir
