#include "executor/engine/catalog_change.h"

#include <fmt/core.h>

#include "executor/connector/variables.h"
#include "parser/secrets.h"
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

/// Such a sink has the old view's rows, and is given only those that the new one gives from now on.
bool goes_on_appending(const CatalogEntry& entry, const std::shared_ptr<SinkDriver>& moved) {
  return moved && entry.sink()->takes == ConnectorSignature::Takes::appends && !moved->view().failure();
}

/// What a sink starts with when it takes over from `moved`.
SinkMemory inherited_memory(const CatalogEntry& entry, const std::shared_ptr<SinkDriver>& moved, LogPosition position) {
  SinkMemory memory = moved->status().memory.value_or(SinkMemory{});
  if (goes_on_appending(entry, moved)) memory.position = {moved->ancestry().history, position, position};
  return memory;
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
    if (object.sink && index > 0) object.moved_sink = core.registry.named(object.entry->name).sink;
    if (object.sink && !recorded_starts_) check_place_is_free(object);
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

void CatalogChange::check_place_is_free(const NewObject& object) const {
  const SinkTraits traits = object.sink->traits();
  for (const RunningObject& other : core_.registry.objects()) {
    if (!other.sink || traits.place.empty() || other.sink->traits().place != traits.place ||
        same_name(other.entry->name, object.entry->name))
      continue;
    throw UserError(ErrorCode::invalid,
                    fmt::format("another sink, {}, already writes {}", shown(other.entry->name), traits.description));
  }
}

void CatalogChange::try_outside(const NewObject& object) try {
  if (object.sink) object.sink->open({.stop = core_.closing.get_token()});
  if (object.rules && object.rules->source.finite) object.rules->source.finite->partitions();
  if (object.rules && object.rules->source.followed) object.rules->source.followed->check();
} catch (UserError& error) {
  hide_variables(error, object.sink ? object.entry->sink()->options : object.rules->definition.options);
  const bool is_missing =
      error.code() == (object.rules && object.rules->source.finite ? ErrorCode::io : ErrorCode::unknown_name);
  if (!object.rules || !object.rules->definition.may_be_missing || !is_missing) throw;
  notices_.push_back(
      fmt::format("for now, {} can only be written with INSERT INTO: {}", shown(object.entry->name), error.what()));
}

/// Rows of the old view that such a sink had not written would be lost to it.
void CatalogChange::let_appending_sinks_finish(Duration patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (const NewObject& object : objects_) {
    const std::optional<uint64_t> end = core_.coordinator->call([&] {
      return goes_on_appending(*object.entry, object.moved_sink) ? std::optional{object.moved_sink->result().sequence()}
                                                                 : std::nullopt;
    });
    if (!end || object.moved_sink->reaches(*end, deadline)) continue;
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} has still to append rows of the old view", describe(*object.entry)), {},
                    "try again when sys.sinks shows that it has caught up");
  }
}

void CatalogChange::prepare(const std::stop_token& cancelled) {
  for (const NewObject& object : objects_) {
    if (object.backfill) object.backfill->catch_up(cancelled);
  }
  // The table of a sink that is only moved over is still the old one's.
  try_outside(objects_[0]);
  let_appending_sinks_finish(std::chrono::seconds{10});
}

void CatalogChange::complete() {
  if (!recorded_starts_) let_appending_sinks_finish(std::chrono::seconds{1});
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
  const bool may_remake = object.moved_sink && !view->has_history();
  const LogPosition first = may_remake ? object.moved_sink->ancestry().first : position;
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
  std::vector<std::optional<SinkMemory>> memories;
  for (NewObject& object : objects_) {
    made.push_back(make_object(object, position));
    const std::shared_ptr<SinkDriver> moved = std::move(object.moved_sink);
    if (made.back().sink)
      memories.push_back(moved ? std::optional{inherited_memory(*object.entry, moved, position)} : std::nullopt);
  }
  std::vector<RunningObject> replaced;
  for (RunningObject& object : made) {
    if (registry.catalog().find(object.entry->name)) replaced.push_back(registry.retire(object.entry->name));
    if (object.view) registry.dataflow().join(object.view, position, registry.clock());
    registry.add(std::move(object));
  }
  for (size_t i = 0; i < sinks_.size(); ++i) sinks_[i]->attach(std::move(memories[i]));
  return replaced;
}

void CatalogChange::start_sinks() {
  for (const std::shared_ptr<SinkDriver>& sink : sinks_) sink->start();
}

std::vector<std::string> CatalogChange::notices() const {
  const NewObject& named = objects_[0];
  std::vector<std::string> all = named.backfill ? named.backfill->notices() : std::vector<std::string>{};
  all.insert(all.end(), notices_.begin(), notices_.end());
  if (named.entry->view() == nullptr && core_.log->is_durable() && has_secrets(named.entry->origin.sql)) {
    all.emplace_back(
        "a secret that is spelt out is stored in the data folder and in savepoints; write ${NAME} to take it from the "
        "server's environment");
  }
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
