#include "executor/engine/registry_record.h"

#include <fmt/core.h>

#include "executor/storage/commit_codec.h"
#include "planner/ddl_binder.h"

namespace weir {
namespace {

/// Things refer to each other by number: from 1 in the order in which they are written, and 0 for none.
template <class T>
class Numbering {
 public:
  using Pointer = std::shared_ptr<T>;

  const std::vector<Pointer>& all() const { return all_; }
  bool has(const Pointer& thing) const { return numbers_.contains(thing.get()); }

  void add(Pointer thing) {
    numbers_.emplace(thing.get(), static_cast<uint32_t>(all_.size() + 1));
    all_.push_back(std::move(thing));
  }

  void write(ByteWriter& out, const Pointer& thing) const { out.fixed(thing ? numbers_.at(thing.get()) : 0); }

  Pointer read(ByteReader& in) const {
    const auto number = in.fixed<uint32_t>();
    if (number > all_.size()) throw DamagedRecord();
    return number == 0 ? nullptr : all_[number - 1];
  }

 private:
  std::vector<Pointer> all_;
  std::map<const T*, uint32_t> numbers_;
};

using Entries = Numbering<const CatalogEntry>;
using Views = Numbering<LiveView>;

void add_with_reads(const CatalogEntryPtr& entry, Entries& entries) {
  if (entries.has(entry)) return;
  for (const CatalogEntryPtr& read : entry->reads) add_with_reads(read, entries);
  entries.add(entry);
}

void write_entries(const Entries& entries, bool portable, ByteWriter& out) {
  out.count(entries.all().size());
  for (const CatalogEntryPtr& entry : entries.all()) {
    write(out, Definition{entry->origin.sql, entry->origin.zone, portable ? "" : entry->origin.folder});
    out.count(entry->reads.size());
    for (const CatalogEntryPtr& read : entry->reads) entries.write(out, read);
  }
}

Entries read_entries(const Core& core, ByteReader& in) {
  Entries entries;
  for (size_t left = in.count(); left > 0; --left) {
    Definition origin = read_definition(in);
    if (origin.folder.empty()) origin.folder = core.options.paths.base;
    std::vector<CatalogEntryPtr> reads(in.count());
    for (CatalogEntryPtr& read : reads) read = entries.read(in);
    entries.add(bind_entry(origin, core.registry.catalog().of(std::move(reads))));
  }
  return entries;
}

void write_view(const LiveView& view, const Entries& entries, const Views& views, ByteWriter& out) {
  entries.write(out, view.entry());
  out.text(view.state_prefix());
  for (const LiveView::Input& input : view.inputs()) {
    out.fixed(input.stream.value_or(StreamId{}), input.gap);
    out.flag(input.ends);
    views.write(out, input.view);
  }
  views.write(out, view.predecessor());
  view.save(out);
}

std::shared_ptr<LiveView> read_view(Core& core, const Entries& entries, const Views& views, ByteReader& in) {
  LiveView::Setup setup = core.view_setup(entries.read(in));
  setup.home.prefix = in.string();
  for (LiveView::Input& input : setup.inputs) {
    if (const auto stream = in.fixed<StreamId>(); stream != StreamId{}) input.stream = stream;
    in.fixed_into(input.gap);
    input.ends = in.flag();
    input.view = views.read(in);
  }
  auto view = std::make_shared<LiveView>(std::move(setup), core.pool);
  view->restore(in, views.read(in));
  return view;
}

void write_object(const RunningObject& object, const Entries& entries, const Views& views, ByteWriter& out) {
  entries.write(out, object.entry);
  out.fixed(object.created_at);
  views.write(out, object.view);
  if (object.sink) out.fixed(object.sink->ancestry().first);
  if (!object.stream) return;
  out.text(object.stream->state_prefix);
  object.stream->save(out);
}

std::optional<SinkMemory> read_memory(ByteReader& in) {
  if (!in.flag()) return std::nullopt;
  return SinkMemory{{in.string(), in.fixed<LogPosition>(), in.fixed<LogPosition>()}, in.string()};
}

RunningObject read_object(Core& core, const Entries& entries, const Views& views, ByteReader& in) {
  RunningObject object{entries.read(in), in.fixed<LogPosition>(), nullptr, views.read(in)};
  if (const SinkDefinition* sink = object.entry->sink()) {
    object.sink = std::make_shared<SinkDriver>(
        core.make_sink(*object.entry), object.entry,
        object.view ? object.view : core.registry.named(sink->feed.name).view,
        SinkAncestry{core.log->history(), in.fixed<LogPosition>(), object.created_at}, *core.coordinator);
  } else if (object.entry->stream() != nullptr) {
    object.stream = std::make_shared<Stream>(core.make_rules(object.entry), static_cast<StreamId>(object.created_at),
                                             core.options.batch_rows, StateHome{core.state, in.string()});
    object.stream->restore(in);
  }
  return object;
}

}  // namespace

std::string record_sink_memories(const Registry& registry) {
  ByteWriter out;
  for (const RunningObject& object : registry.objects()) {
    if (!object.sink) continue;
    const std::optional<SinkMemory> memory = object.sink->status().memory;
    out.flag(memory.has_value());
    if (!memory) continue;
    out.text(memory->position.history);
    out.fixed(memory->position.generation, memory->position.position);
    out.text(memory->bookmark);
  }
  return out.take();
}

RegistryRecord record_registry(Core& core, bool portable) {
  Registry& registry = core.registry;
  Entries entries;
  // Among them are views that have been replaced, and run on for their successors.
  Views views;
  for (const std::shared_ptr<LiveView>& view : registry.dataflow().views()) {
    if (!view->entry()) continue;
    if (const auto& failure = view->failure(); failure && failure->code() == ErrorCode::storage) view->check_running();
    add_with_reads(view->entry(), entries);
    views.add(view);
  }
  for (const RunningObject& object : registry.objects()) add_with_reads(object.entry, entries);

  ByteWriter out;
  out.fixed(registry.position(), registry.clock());
  write_entries(entries, portable, out);
  out.count(views.all().size());
  for (const std::shared_ptr<LiveView>& view : views.all()) write_view(*view, entries, views, out);
  out.count(registry.objects().size());
  for (const RunningObject& object : registry.objects()) write_object(object, entries, views, out);
  const std::string memories = record_sink_memories(registry);
  out.raw(memories.data(), memories.size());

  RegistryRecord record{out.take(), {}, {}};
  const auto add_state = [&](const std::string& prefix, const std::vector<StateSpace*>& spaces) {
    if (!spaces.empty()) record.prefixes.insert(prefix);
    for (StateSpace* space : spaces) space->save(record.state, core.pool);
  };
  for (const std::shared_ptr<LiveView>& view : views.all()) add_state(view->state_prefix(), view->state());
  for (const StreamPtr& stream : registry.streams()) add_state(stream->state_prefix, stream->state());
  return record;
}

std::set<std::string> restore_registry(Core& core, ByteReader& in) {
  const auto position = in.fixed<LogPosition>();
  core.registry.resume_at(position, in.fixed<Instant>());
  const Entries entries = read_entries(core, in);
  std::set<std::string> prefixes;
  Views views;
  for (size_t left = in.count(); left > 0; --left) {
    const std::shared_ptr<LiveView> view = read_view(core, entries, views, in);
    core.registry.dataflow().rejoin(view);
    views.add(view);
    if (!view->failure()) prefixes.insert(view->state_prefix());
  }
  for (size_t left = in.count(); left > 0; --left) core.registry.add(read_object(core, entries, views, in));
  for (const StreamPtr& stream : core.registry.streams()) prefixes.insert(stream->state_prefix);
  for (const RunningObject& object : core.registry.objects()) {
    if (object.sink) object.sink->attach(read_memory(in));
  }
  in.expect_end();
  return prefixes;
}

}  // namespace weir
