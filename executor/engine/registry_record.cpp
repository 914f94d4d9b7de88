#include "executor/engine/registry_record.h"

#include "executor/engine/core.h"
#include "executor/engine/stored_definitions.h"

namespace weir {
namespace {

/// Gives things their `RecordNumber`s, in the order in which they are added.
template <class T>
class RecordNumbers {
 public:
  bool has(const std::shared_ptr<T>& thing) const { return numbers_.contains(thing.get()); }
  void add(const std::shared_ptr<T>& thing) {
    numbers_.emplace(thing.get(), static_cast<RecordNumber>(numbers_.size() + 1));
  }
  RecordNumber of(const std::shared_ptr<T>& thing) const { return thing ? numbers_.at(thing.get()) : 0; }

 private:
  std::map<const T*, RecordNumber> numbers_;
};

class RegistryRecorder {
 public:
  RegistryRecorder(Core& core, bool portable)
      : core_(core), stored_{core.registry.position(), core.registry.clock(), portable, core.registry.lineage()} {}

  RegistryRecord record() {
    const std::vector<std::shared_ptr<LiveView>> views = core_.registry.dataflow().views();
    for (const std::shared_ptr<LiveView>& view : views) {
      if (view->entry()) add_view(view);
    }
    for (const RunningObject& object : core_.registry.objects()) add_object(object);

    // Nothing may throw once a table has given up its changes.
    RegistryRecord record{encode_registry(stored_), {}, {}};
    for (const auto& [prefix, spaces] : state_) {
      if (!spaces.empty()) record.prefixes.insert(prefix);
      for (StateSpace* space : spaces) space->save(record.state, core_.pool);
    }
    return record;
  }

 private:
  RecordNumber add_entry(const CatalogEntryPtr& entry) {
    if (entries_.has(entry)) return entries_.of(entry);
    StoredDefinition stored{entry->origin, {}, entry->kind(), entry->name};
    for (const CatalogEntryPtr& read : entry->reads) stored.reads.push_back(add_entry(read));
    if (entry->plan() != nullptr) stored.outline = PlanOutline::of(*entry->plan());
    stored.origin.folder = stored_.is_portable ? "" : stored_folder(entry->origin);
    stored_.entries.push_back(std::move(stored));
    entries_.add(entry);
    return entries_.of(entry);
  }

  /// Working one out asks the file system, and most definitions share theirs.
  const std::string& stored_folder(const Definition& definition) {
    const auto [known, is_new] = stored_folders_.try_emplace(definition.folder);
    if (is_new) known->second = as_stored(definition, core_.options).folder;
    return known->second;
  }

  void add_view(const std::shared_ptr<LiveView>& view) {
    if (const auto& failure = view->failure(); failure && failure->code() == ErrorCode::storage) view->check_running();
    StoredView stored{add_entry(view->entry()), {}};
    for (const LiveView::Input& input : view->inputs())
      stored.inputs.push_back({input.stream.value_or(StreamId{}), input.gap, input.ends, views_.of(input.view)});
    stored.predecessor = views_.of(view->predecessor());
    view->save(stored);
    stored_.views.push_back(std::move(stored));
    views_.add(view);
    state_.emplace_back(view->state_prefix(), view->state());
  }

  void add_object(const RunningObject& object) {
    StoredObject stored{add_entry(object.entry), object.created_at, views_.of(object.view)};
    if (object.stream) {
      ByteWriter own;
      object.stream->save(own);
      stored.prefix = object.stream->state_prefix;
      stored.own = own.take();
      stored.signature = object.stream->signature();
      state_.emplace_back(stored.prefix, object.stream->state());
    } else if (object.sink) {
      stored.prefix = object.sink->keys().prefix;
      stored.sink = object.sink->record();
      state_.emplace_back(stored.prefix, object.sink->keys().state());
    }
    stored_.objects.push_back(std::move(stored));
  }

  Core& core_;
  StoredRegistry stored_;
  RecordNumbers<const CatalogEntry> entries_;
  RecordNumbers<LiveView> views_;
  std::map<std::string, std::string> stored_folders_;
  std::vector<std::pair<std::string, std::vector<StateSpace*>>> state_;
};

}  // namespace

std::string record_sink_memories(const Registry& registry) {
  ByteWriter out;
  for (const RunningObject& object : registry.objects()) {
    if (object.sink) write(out, object.sink->record().memory);
  }
  return out.take();
}

RegistryRecord record_registry(Core& core, bool portable) { return RegistryRecorder(core, portable).record(); }

}  // namespace weir
