#include "executor/recovery/registry_restore.h"

#include <fmt/core.h>

#include "executor/runtime/sinks/new_sink.h"
#include "executor/runtime/stored_definitions.h"
#include "planner/bind/ddl_binder.h"

namespace weir {
namespace {

/// Whether a view can read all the input again that it has read so far.
bool has_all_input(const Registry& registry, const LiveView& view) {
  for (size_t i = 0; const LiveView::Input& input : view.inputs()) {
    const Scan& scan = view.plan().inputs[i++].scan;
    if (input.stream && registry.stream(*input.stream)->gap().rows > input.gap.rows) return false;
    if (input.view && (input.view->failure() || input.view->hold_reason() || view.plan().options.from_now ||
                       input.view->result(scan.source).gap() != input.gap))
      return false;
  }
  return !view.has_history();
}

/// Whether the input that a view reads again is surely the input that it has read, so that its rows may be corrected. A
/// file may have changed, and a table may have discarded the versions that were looked up. Another view gives all its
/// rows at once, so no key with a 'state.ttl' would expire between them.
bool is_input_repeatable(const Registry& registry, const LiveView& view) {
  for (size_t i = 0; const LiveView::Input& input : view.inputs()) {
    const bool needs_history = view.plan().inputs[i++].scan.needs_history();
    if (input.view && view.plan().forgets_keys()) return false;
    if (!input.stream) continue;
    const StreamPtr stream = registry.stream(*input.stream);
    if (input.ends || (needs_history && stream->retained.begin().position != LogPosition{}) ||
        (stream->table && view.plan().options.from_now))
      return false;
  }
  return true;
}

void read_input_again(const Registry& registry, StreamReader& reader, const LiveView& view,
                      const std::function<void(size_t, Epoch)>& take) {
  std::vector<EpochSource> logs(view.inputs().size());
  for (size_t i = 0; i < logs.size(); ++i) {
    const LiveView::Input& input = view.inputs()[i];
    if (input.stream) {
      logs[i] = reader.read(reader.cut_of(*registry.stream(*input.stream), view.plan().inputs[i].scan.needs_history()),
                            {view.plan().forgets_keys() ? 0 : LogReading::Pace{}.epoch_rows});
    } else if (input.view) {
      const auto [next, time] = input.view->contents(view.plan().inputs[i].scan.source);
      while (std::optional<Batch> batch = next()) take(i, {{std::move(*batch)}, {}});
      take(i, {{}, time});
    } else {
      take(i, {{Batch{1}}, Frontier::of_stream(end_of_time, registry.clock())});
    }
  }
  read_in_step(view.plan(), std::move(logs), [&](size_t input, Epoch epoch) {
    // A view that began from now has skipped the rows before its gap's end.
    std::erase_if(epoch.batches,
                  [&](const Batch& batch) { return batch.stamp.ordinal < view.inputs()[input].gap.rows; });
    take(input, std::move(epoch));
    return true;
  });
}

class RegistryRestorer {
 public:
  RegistryRestorer(const StoredRegistry& stored, Registry& registry, ObjectFactory& factory, StreamReader& reader,
                   const Log& log)
      : stored_(stored), registry_(registry), factory_(factory), reader_(reader), log_(log) {}

  RestoredRegistry restore() {
    registry_.resume_at(stored_.position, stored_.clock);
    registry_.lineage() = stored_.lineage;
    for (const StoredDefinition& entry : stored_.entries) entries_.push_back(bind(entry));
    for (const StoredView& view : stored_.views) add_view(view);
    for (const StoredObject& object : stored_.objects) add_object(object);
    for (size_t i = 0; i < views_.size(); ++i) {
      check_streams(*views_[i]);
      if (views_[i]->hold_reason() && !stored_.views[i].hold) try_to_rebuild(*views_[i]);
    }
    registry_.dataflow().spread_holds();
    for (const RunningObject& object : registry_.objects()) {
      if (object.sink) object.sink->attach();
    }
    return std::move(restored_);
  }

 private:
  std::shared_ptr<LiveView> view_at(RecordNumber number) const { return number == 0 ? nullptr : views_[number - 1]; }

  CatalogEntryPtr bind(const StoredDefinition& stored) {
    std::vector<CatalogEntryPtr> reads;
    reads.reserve(stored.reads.size());
    for (const RecordNumber read : stored.reads) reads.push_back(entries_[read - 1]);
    const Definition origin = from_stored(stored.origin, factory_.options(), restored_.notes);
    std::string fault;
    try {
      CatalogEntryPtr entry = bind_entry(origin, registry_.catalog().of(reads));
      if (entry->kind() != stored.kind || entry->name != stored.name) throw DamagedRecord();
      const PhysicalPlan* plan = entry->plan();
      if (stored.outline ? plan != nullptr && stored.outline->describes(*plan) : plan == nullptr) return entry;
      fault = "this release of Weir would give it other columns, types or keys";
    } catch (UserError& error) {
      error.locate(origin.sql);
      if (stored.kind == ast::ObjectKind::stream) throw;
      fault = fmt::format("this release of Weir refuses its definition: {}", error.what());
    }
    return stand_in(stored.kind, stored.name, origin, std::move(reads), stored.outline, std::move(fault));
  }

  void add_view(const StoredView& stored) {
    LiveView::Setup setup = factory_.view_setup(entries_[stored.entry - 1]);
    setup.means.home.prefix = stored.prefix;
    for (size_t i = 0; const StoredView::Input& input : stored.inputs) {
      const PlanInput& planned = setup.plan->inputs[i];
      setup.inputs[i++] = {input.stream != StreamId{} ? std::optional{input.stream} : std::nullopt, view_at(input.view),
                           input.ends, input.gap};
      if (input.view != 0) check_reads(planned, view_at(input.view)->plan(), setup.entry->fault.has_value());
    }
    const auto view = std::make_shared<LiveView>(std::move(setup));
    view->restore(stored, view_at(stored.predecessor));
    registry_.dataflow().rejoin(views_.emplace_back(view));
    if (!view->failure()) restored_.prefixes.insert(stored.prefix);
  }

  static void check_reads(const PlanInput& input, const PhysicalPlan& read, bool is_stand_in) {
    if (input.scan.source == Scan::Source::late && !read.late) throw DamagedRecord();
    const Shape& rows = input.scan.source == Scan::Source::late ? read.late->shape : read.output;
    if (!is_stand_in && storages_of(input.leaves) != storages_of(rows.leaves)) throw DamagedRecord();
  }

  void check_streams(const LiveView& view) const {
    for (size_t i = 0; const LiveView::Input& input : view.inputs()) {
      const std::string& name = view.plan().inputs[i++].scan.name;
      const StreamPtr stream = input.stream ? registry_.stream(*input.stream) : nullptr;
      if (input.stream && !view.failure() && (!stream || stream->name != name)) throw DamagedRecord();
    }
  }

  void add_object(const StoredObject& stored) {
    RunningObject object{entries_[stored.entry - 1], stored.created_at, nullptr, view_at(stored.view)};
    if (registry_.catalog().find(object.entry->name)) throw DamagedRecord();
    if (object.entry->stream() != nullptr) object.stream = restore_stream(object, stored);
    if (object.entry->sink() != nullptr) object.sink = restore_sink(object, stored);
    restored_.prefixes.insert(stored.prefix);
    registry_.add(std::move(object));
  }

  StreamPtr restore_stream(const RunningObject& object, const StoredObject& stored) {
    StreamPtr stream = factory_.make_stream(factory_.make_rules(object.entry), static_cast<StreamId>(object.created_at),
                                            factory_.stored_home(stored.prefix));
    if (stream->signature() != stored.signature)
      throw UserError(ErrorCode::invalid,
                      fmt::format("{} is stored in a way that this release cannot read", describe(*object.entry)));
    ByteReader in(stored.own);
    stream->restore(in, log_, stored_.position);
    in.expect_end();
    return stream;
  }

  std::shared_ptr<SinkDriver> restore_sink(const RunningObject& object, const StoredObject& stored) {
    const RunningObject& owner = object.view ? object : registry_.named(object.entry->sink()->feed.name);
    if (!owner.view || (!object.view && owner.entry != object.entry->reads.at(0))) throw DamagedRecord();
    SinkDriver::Setup setup{factory_.make_sink(*object.entry),
                            {object.entry, owner.view},
                            sink_origin(registry_, *owner.view, owner.created_at, object.created_at),
                            stored.sink.value(),
                            std::make_unique<SinkKeys>(factory_.stored_home(stored.prefix))};
    for (StateSpace* space : setup.keys->state()) space->restore();
    // Nothing tells how far the server that took a savepoint has written such a target since.
    std::optional<SinkMemory>& memory = setup.record.memory;
    if (stored_.is_portable && memory && memory->bookmark.empty() && setup.sink->traits().relies_on_memory &&
        !object.entry->sink()->appends())
      memory->position.run.clear();
    return std::make_shared<SinkDriver>(std::move(setup), factory_.sink_services());
  }

  /// See `LiveView::CorrectionPermit`. A sink that appends cannot take a row back, and would write it a second time.
  /// Any definition that is still to be replayed might create such a sink.
  std::optional<LogPosition> permit_correction(const LiveView& view) const {
    if (!is_input_repeatable(registry_, view)) return std::nullopt;
    LogPosition last = stored_.position;
    bool may_be_appended = std::ranges::any_of(registry_.objects(), [&view](const RunningObject& object) {
      return object.sink && object.sink->feed().view.get() == &view && object.entry->sink()->appends() &&
             object.entry->sink()->feed.source == Scan::Source::view;
    });
    log_.replay(stored_.position, [&](const Commit& commit) {
      last = commit.position;
      may_be_appended = may_be_appended || commit.definition.has_value();
    });
    return may_be_appended && !view.plan().output.retracts ? std::nullopt : std::optional{next(last)};
  }

  /// Their state comes from the rows as they were. Each is rebuilt when its turn comes, if it can be.
  void hold_readers_of(const LiveView& corrected) const {
    for (const std::shared_ptr<LiveView>& reader : views_) {
      for (size_t i = 0; i < reader->inputs().size(); ++i) {
        if (reader->inputs()[i].view.get() == &corrected && reader->plan().inputs[i].scan.source == Scan::Source::view)
          reader->hold_without_state(
              fmt::format("the rows of {}, which it reads, have been corrected", describe(*corrected.entry())));
      }
    }
  }

  void try_to_rebuild(LiveView& view) {
    if (view.entry()->fault || !has_all_input(registry_, view)) return;
    const std::string subject = describe(*view.entry());
    const std::string reason = view.hold_reason().value();
    bool is_corrected = false;
    try {
      is_corrected = view.rebuild([&](const auto& take) { read_input_again(registry_, reader_, view, take); },
                                  [&] { return permit_correction(view); });
    } catch (const std::exception& error) {
      restored_.notes.push_back(fmt::format("{} could not be rebuilt: {}", subject, error.what()));
    }
    if (is_corrected) hold_readers_of(view);
    if (!view.hold_reason())
      restored_.notes.push_back(fmt::format("{} has been rebuilt from its input, since {}{}", subject, reason,
                                            is_corrected ? ". Some of its rows have changed" : ""));
  }

  const StoredRegistry& stored_;
  Registry& registry_;
  ObjectFactory& factory_;
  StreamReader& reader_;
  const Log& log_;
  std::vector<CatalogEntryPtr> entries_;
  std::vector<std::shared_ptr<LiveView>> views_;
  RestoredRegistry restored_;
};

}  // namespace

RestoredRegistry restore_registry(const StoredRegistry& stored, Registry& registry, ObjectFactory& factory,
                                  StreamReader& reader, const Log& log) {
  return RegistryRestorer(stored, registry, factory, reader, log).restore();
}

}  // namespace weir
