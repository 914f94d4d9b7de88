#include "executor/recovery/registry_record.h"

#include "executor/runtime/stored_definitions.h"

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
  RegistryRecorder(Registry& registry, const EngineOptions& options, bool portable)
      : registry_(registry),
        options_(options),
        stored_{registry.position(), registry.clock(), portable, registry.lineage()} {}

  RegistryRecord record() {
    record_.views = registry_.dataflow().views();
    for (const std::shared_ptr<LiveView>& view : record_.views) add_view(view);
    for (const RunningObject& object : registry_.objects()) add_object(object);

    record_.bytes = encode_registry(stored_);
    return std::move(record_);
  }

 private:
  void add_state(const std::string& prefix, const std::vector<StateSpace*>& spaces, std::vector<StateSpace*>& to) {
    if (!spaces.empty()) record_.prefixes.insert(prefix);
    to.insert(to.end(), spaces.begin(), spaces.end());
  }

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
    if (is_new) known->second = as_stored(definition, options_).folder;
    return known->second;
  }

  void add_view(const std::shared_ptr<LiveView>& view) {
    if (view->has_passing_failure()) view->check_running();
    StoredView stored{add_entry(view->entry()), {}};
    for (const LiveView::Input& input : view->inputs())
      stored.inputs.push_back({input.stream.value_or(StreamId{}), input.gap, input.ends, views_.of(input.view)});
    stored.predecessor = views_.of(view->predecessor());
    view->save(stored);
    stored_.views.push_back(std::move(stored));
    views_.add(view);
    add_state(view->state_prefix(), view->state(), record_.applied_state);
  }

  void add_object(const RunningObject& object) {
    StoredObject stored{add_entry(object.entry), object.created_at, views_.of(object.view)};
    if (object.stream) {
      ByteWriter own;
      object.stream->save(own);
      stored.prefix = object.stream->state_prefix;
      stored.own = own.take();
      stored.signature = object.stream->signature();
      add_state(stored.prefix, object.stream->shared_state(), record_.shared_state);
      if (object.stream->table) add_state(stored.prefix, object.stream->table->state(), record_.applied_state);
    } else if (object.sink) {
      stored.prefix = object.sink->keys().prefix;
      stored.sink = object.sink->record();
      add_state(stored.prefix, object.sink->keys().state(), record_.applied_state);
    }
    stored_.objects.push_back(std::move(stored));
  }

  Registry& registry_;
  const EngineOptions& options_;
  StoredRegistry stored_;
  RecordNumbers<const CatalogEntry> entries_;
  RecordNumbers<LiveView> views_;
  std::map<std::string, std::string> stored_folders_;
  RegistryRecord record_;
};

}  // namespace

std::string record_sink_memories(const Registry& registry) {
  ByteWriter out;
  for (const RunningObject& object : registry.objects()) {
    if (object.sink) write(out, object.sink->record().memory);
  }
  return out.take();
}

RegistryRecord record_registry(Registry& registry, const EngineOptions& options, bool portable) {
  return RegistryRecorder(registry, options, portable).record();
}

}  // namespace weir
