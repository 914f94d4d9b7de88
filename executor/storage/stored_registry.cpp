#include "executor/storage/stored_registry.h"

#include "executor/storage/commit_codec.h"
#include "executor/storage/shape_codec.h"

namespace weir {
namespace {

template <class T, class Write>
void write_list(ByteWriter& out, const std::vector<T>& items, Write write_item) {
  out.count(items.size());
  for (const T& item : items) write_item(out, item);
}

template <class Read>
auto read_list(ByteReader& in, Read read_item) {
  std::vector<decltype(read_item(in))> items;
  for (size_t left = in.count(); left > 0; --left) items.push_back(read_item(in));
  return items;
}

template <class T>
void write_number(ByteWriter& out, const T& number) {
  out.fixed(number);
}

template <class T>
T read_number(ByteReader& in) {
  return in.fixed<T>();
}

void write_entry(ByteWriter& out, const StoredDefinition& entry) {
  write(out, entry.origin);
  write_list(out, entry.reads, write_number<RecordNumber>);
  out.fixed(entry.kind);
  out.text(entry.name);
  out.flag(entry.outline.has_value());
  if (entry.outline) write(out, *entry.outline);
}

StoredDefinition read_entry(ByteReader& in) {
  StoredDefinition entry{read_definition(in), read_list(in, read_number<RecordNumber>), in.fixed<ast::ObjectKind>(),
                         in.string()};
  if (in.flag()) entry.outline = read_outline(in);
  return entry;
}

void write_input(ByteWriter& out, const StoredView::Input& input) {
  out.fixed(input.stream, input.gap);
  out.flag(input.ends);
  out.fixed(input.view);
}

StoredView::Input read_input(ByteReader& in) {
  return {in.fixed<StreamId>(), {in.fixed<uint64_t>(), in.time(), in.time()}, in.flag(), in.fixed<RecordNumber>()};
}

void write_signature(ByteWriter& out, const StateSignature& signature) {
  out.text(signature.owner);
  out.text(signature.text);
}

StateSignature read_signature(ByteReader& in) { return {in.string(), in.string()}; }

void write_view(ByteWriter& out, const StoredView& view) {
  out.fixed(view.entry);
  out.text(view.prefix);
  write_list(out, view.inputs, write_input);
  out.fixed(view.predecessor);
  out.text(view.own);
  write_list(out, view.steps, write_signature);
  out.text(view.row_layout);
  out.flag(view.hold.has_value());
  if (view.hold) out.text(*view.hold);
  out.fixed(view.partial_until.value());
}

StoredView read_view(ByteReader& in) {
  StoredView view{
      in.fixed<RecordNumber>(),      in.string(), read_list(in, read_input), in.fixed<RecordNumber>(), in.string(),
      read_list(in, read_signature), in.string()};
  if (in.flag()) view.hold = in.string();
  view.partial_until = in.time();
  return view;
}

std::optional<SinkMemory> read_memory(ByteReader& in) {
  if (!in.flag()) return std::nullopt;
  SinkMemory memory{{in.string(), in.fixed<uint64_t>(), in.fixed<LogPosition>(), in.string()}, in.string()};
  if (in.flag()) memory.sequence = in.fixed<uint64_t>();
  return memory;
}

void write_sink(ByteWriter& out, const SinkRecord& sink) {
  write_list(out, sink.generations, write_number<uint64_t>);
  out.fixed(sink.first_created_at, sink.choice);
  write(out, sink.memory);
  out.flag(sink.replacement.has_value());
  if (!sink.replacement) return;
  const SinkRecord::Replacement& replacement = *sink.replacement;
  out.fixed(replacement.at, replacement.covered_from, replacement.expired.until);
  out.fixed(replacement.expired.ties.value_or(0));
  write(out, replacement.old_columns);
}

SinkRecord read_sink(ByteReader& in) {
  SinkRecord sink{read_list(in, read_number<uint64_t>), in.fixed<LogPosition>(), in.fixed<ExistingRows>(),
                  read_memory(in)};
  if (sink.choice > ExistingRows::erase) throw DamagedRecord();
  if (!in.flag()) return sink;
  sink.replacement = {in.fixed<LogPosition>(), in.fixed<LogPosition>(), {in.time()}, {}};
  if (const auto ties = in.fixed<uint64_t>(); ties != 0) sink.replacement->expired.ties = ties;
  sink.replacement->old_columns = read_schema(in);
  return sink;
}

void write_object(ByteWriter& out, const StoredObject& object) {
  out.fixed(object.entry, object.created_at, object.view);
  out.text(object.prefix);
  out.text(object.own);
  out.text(object.signature);
  out.flag(object.sink.has_value());
  if (object.sink) write_sink(out, *object.sink);
}

StoredObject read_object(ByteReader& in) {
  StoredObject object{in.fixed<RecordNumber>(),
                      in.fixed<LogPosition>(),
                      in.fixed<RecordNumber>(),
                      in.string(),
                      in.string(),
                      in.string()};
  if (in.flag()) object.sink = read_sink(in);
  return object;
}

void expect(bool is_sound) {
  if (!is_sound) throw DamagedRecord();
}

}  // namespace

void write(ByteWriter& out, const std::optional<SinkMemory>& memory) {
  out.flag(memory.has_value());
  if (!memory) return;
  out.text(memory->position.run);
  out.fixed(memory->position.generation, memory->position.position);
  out.text(memory->position.key_suffix);
  out.text(memory->bookmark);
  out.flag(memory->sequence.has_value());
  if (memory->sequence) out.fixed(*memory->sequence);
}

std::string encode_registry(const StoredRegistry& registry) {
  ByteWriter out;
  out.fixed(registry.position, registry.clock);
  out.flag(registry.is_portable);
  registry.lineage.write(out);
  write_list(out, registry.entries, write_entry);
  write_list(out, registry.views, write_view);
  write_list(out, registry.objects, write_object);
  return out.take();
}

StoredRegistry decode_registry(std::string_view bytes) {
  ByteReader in(bytes);
  StoredRegistry registry{in.fixed<LogPosition>(),
                          in.time(),
                          in.flag(),
                          Lineage::read(in),
                          read_list(in, read_entry),
                          read_list(in, read_view),
                          read_list(in, read_object)};
  in.expect_end();
  check_references(registry);
  return registry;
}

void check_references(const StoredRegistry& registry) {
  expect(registry.position < LogPosition{uint64_t{1} << 62U});
  for (size_t earlier = 0; const StoredDefinition& entry : registry.entries) {
    expect(entry.kind <= ast::ObjectKind::function);
    for (const RecordNumber read : entry.reads) expect(read >= 1 && read <= earlier);
    ++earlier;
  }
  const auto entry_at = [&](RecordNumber number) -> const StoredDefinition& {
    expect(number >= 1 && number <= registry.entries.size());
    return registry.entries[number - 1];
  };
  for (size_t earlier = 0; const StoredView& view : registry.views) {
    const std::optional<PlanOutline>& outline = entry_at(view.entry).outline;
    expect(outline && !view.inputs.empty() && outline->inputs.size() == view.inputs.size() &&
           view.predecessor <= earlier);
    for (size_t i = 0; const StoredView::Input& input : view.inputs) {
      const Scan& scan = outline->inputs[i++];
      expect(input.view <= earlier && scan.is_result() == (input.view != 0) &&
             (scan.source == Scan::Source::stream) == (input.stream != StreamId{}));
    }
    for (const StateSignature& step : view.steps) expect(step.owner.size() == 1 + sizeof(uint64_t));
    ++earlier;
  }
  for (const StoredObject& object : registry.objects) {
    const StoredDefinition& entry = entry_at(object.entry);
    expect(object.view <= registry.views.size() && object.created_at <= registry.position);
    expect(entry.outline ? object.view != 0 && registry.views[object.view - 1].entry == object.entry
                         : object.view == 0);
    expect(object.sink.has_value() == (entry.kind == ast::ObjectKind::sink));
  }
}

}  // namespace weir
