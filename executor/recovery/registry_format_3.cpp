#include "executor/recovery/registry_format_3.h"

#include <fmt/core.h>

#include "executor/runtime/stored_definitions.h"
#include "executor/storage/commit_codec.h"
#include "planner/bind/ddl_binder.h"
#include "planner/plan/signatures.h"

namespace weir {
namespace {

// The sizes of the plain values in format 3. They are spelt out, since the types that they come from may change.
constexpr size_t frontier_bytes = 24;
constexpr size_t view_counter_bytes = 72;
constexpr size_t history_bytes = 16;
constexpr size_t result_bytes = 64;
constexpr size_t departed_bytes = 56;
constexpr size_t retention_mark_bytes = 56;
constexpr size_t stream_count_bytes = 40;

/// Copies what it reads, so that the fields which later formats have added can be put in between.
class Transcriber {
 public:
  explicit Transcriber(ByteReader& in) : in_(in) {}

  std::string_view bytes(size_t size) { return add(in_.raw(size)); }
  bool flag() { return bytes(1)[0] != 0; }
  size_t count() { return ByteReader(bytes(sizeof(uint32_t))).fixed<uint32_t>(); }
  void text() { bytes(count()); }
  std::string_view add(std::string_view more) {
    copy_ += more;
    return more;
  }
  std::string take() { return std::move(copy_); }

 private:
  ByteReader& in_;
  std::string copy_;
};

void transcribe_result(Transcriber& own) {
  own.bytes(result_bytes);
  // No erasures were kept beyond those that a sink had still to write, which is the position that this starts with.
  own.add(own.bytes(departed_bytes).substr(0, sizeof(LogPosition)));
  for (size_t pending = own.count(); pending > 0; --pending) own.text();
}

std::string transcribe_view(ByteReader& in, const PhysicalPlan& plan) {
  Transcriber own(in);
  own.bytes(plan.inputs.size() * frontier_bytes + view_counter_bytes);
  own.flag();
  if (const bool has_failed = own.flag(); has_failed) {
    own.flag();
    own.text();
    return own.take();
  }
  if (own.flag()) own.bytes(history_bytes);
  transcribe_result(own);
  if (plan.late) transcribe_result(own);
  own.flag();
  // It stored neither the output's time nor any omissions.
  ByteWriter rest;
  rest.fixed(Frontier{}, Omissions{});
  return own.take() + rest.take();
}

std::string transcribe_stream(ByteReader& in) {
  Transcriber own(in);
  own.bytes(retention_mark_bytes + sizeof(Instant));
  own.bytes(own.count() * retention_mark_bytes + stream_count_bytes);
  for (size_t partitions = own.count(); partitions > 0; --partitions) {
    own.text();
    own.bytes(sizeof(Instant) + 1);
  }
  return own.take();
}

class Format3Reader {
 public:
  Format3Reader(std::string_view bytes, const Catalog& catalog, ObjectFactory& factory)
      : in_(bytes), catalog_(catalog), factory_(factory) {}

  StoredRegistry read(std::string history) {
    registry_ = {in_.fixed<LogPosition>(), in_.time()};
    for (size_t left = in_.count(); left > 0; --left) read_entry();
    for (size_t left = in_.count(); left > 0; --left) read_view();
    for (size_t left = in_.count(); left > 0; --left) read_object();
    // A savepoint does not name the log that it comes from, but the positions of its sinks do.
    for (StoredObject& object : registry_.objects) {
      if (!object.sink || !in_.flag()) continue;
      object.sink->memory = {{in_.string(), in_.fixed<uint64_t>(), in_.fixed<LogPosition>()}, in_.string()};
      if (registry_.is_portable && !object.sink->memory->position.run.empty())
        history = object.sink->memory->position.run;
    }
    registry_.lineage.begin(history, {});
    in_.expect_end();
    check_references(registry_);
    return std::move(registry_);
  }

 private:
  const CatalogEntryPtr& entry_at(RecordNumber number) const {
    if (number == 0 || number > entries_.size()) throw DamagedRecord();
    return entries_[number - 1];
  }

  void read_entry() {
    StoredDefinition stored{read_first_definition(in_), std::vector<RecordNumber>(in_.count())};
    std::vector<CatalogEntryPtr> reads;
    reads.reserve(stored.reads.size());
    for (RecordNumber& read : stored.reads) reads.push_back(entry_at(read = in_.fixed<RecordNumber>()));
    std::vector<std::string> told_later;
    const CatalogEntryPtr entry =
        bind_entry(from_stored(stored.origin, factory_.options(), told_later), catalog_.of(std::move(reads)));
    stored.kind = entry->kind();
    stored.name = entry->name;
    if (entry->plan() != nullptr) stored.outline = PlanOutline::of(*entry->plan());
    registry_.is_portable = stored.origin.folder.empty();
    registry_.entries.push_back(std::move(stored));
    entries_.push_back(entry);
  }

  static std::vector<StateSignature> signatures_of(const PhysicalPlan& plan) {
    InlineRunner inline_runner;
    std::vector<StateSignature> signatures = Pipeline(plan, {inline_runner}).signatures();
    auto signature = signatures.begin();
    for (const Step& step : plan.steps) {
      if (!state_signature(plan, step).empty()) signature++->owner = Pipeline::owner_prefix + sortable(step.id);
    }
    return signatures;
  }

  void read_view() {
    StoredView view{in_.fixed<RecordNumber>(), in_.string()};
    const PhysicalPlan* plan = entry_at(view.entry)->plan();
    if (plan == nullptr) throw DamagedRecord();
    for (size_t left = plan->inputs.size(); left > 0; --left)
      view.inputs.push_back({in_.fixed<StreamId>(),
                             {in_.fixed<uint64_t>(), in_.time(), in_.time()},
                             in_.flag(),
                             in_.fixed<RecordNumber>()});
    view.predecessor = in_.fixed<RecordNumber>();
    view.own = transcribe_view(in_, *plan);
    view.steps = signatures_of(*plan);
    // The last table is new, and starts out empty.
    view.row_layout =
        fmt::format("groups=1 tables=(19 bytes, {0} blobs, 0 sets{1}){2}{2}", plan->output.retracts ? 2 : 1,
                    plan->options.retention ? ", timed" : "", "(32 bytes, 1 blobs, 0 sets, timed)");
    registry_.views.push_back(std::move(view));
  }

  void read_object() {
    StoredObject object{in_.fixed<RecordNumber>(), in_.fixed<LogPosition>(), in_.fixed<RecordNumber>()};
    const CatalogEntryPtr& entry = entry_at(object.entry);
    if (const SinkDefinition* sink = entry->sink()) {
      // The generation of its first ancestor is of no use without the rows that those had.
      in_.fixed<LogPosition>();
      object.sink = {{static_cast<uint64_t>(object.created_at)}, object.created_at, sink->existing_rows};
    } else if (entry->stream() != nullptr) {
      object.prefix = in_.string();
      object.own = transcribe_stream(in_);
      object.signature = Stream(factory_.make_rules(entry), StreamId{}, factory_.options().batch_rows, {}).signature();
    }
    registry_.objects.push_back(std::move(object));
  }

  ByteReader in_;
  const Catalog& catalog_;
  ObjectFactory& factory_;
  StoredRegistry registry_;
  std::vector<CatalogEntryPtr> entries_;
};

}  // namespace

StoredRegistry read_format_3(std::string_view bytes, const Catalog& catalog, ObjectFactory& factory,
                             const std::string& history) {
  return Format3Reader(bytes, catalog, factory).read(history);
}

}  // namespace weir
