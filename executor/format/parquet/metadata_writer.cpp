#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>

#include "executor/format/parquet/metadata.h"

namespace weir::parquet {
namespace {

using apache::thrift::protocol::TType;

/// Writes Thrift's compact protocol. Each call writes the field of that number.
class ThriftWriter {
 public:
  template <class Write>
  std::string whole(Write write) {
    body(write);
    return buffer_->getBufferAsString();
  }

  template <class Write>
  void body(Write write) {
    protocol_.writeStructBegin("");
    write();
    protocol_.writeFieldStop();
    protocol_.writeStructEnd();
  }

  template <class Write>
  void structure(int id, Write write) {
    begin(id, TType::T_STRUCT);
    body(write);
  }
  /// An empty structure, which is one choice of a union.
  void mark(int id) {
    structure(id, [] {});
  }

  template <class Items, class Write>
  void structures(int id, const Items& items, Write write) {
    begin_list(id, TType::T_STRUCT, items.size());
    for (const auto& item : items) body([&] { write(item); });
  }

  void texts(int id, const std::vector<std::string>& items) {
    begin_list(id, TType::T_STRING, items.size());
    for (const std::string& item : items) protocol_.writeString(item);
  }

  void encodings(int id, std::initializer_list<PageEncoding> items) {
    begin_list(id, TType::T_I32, items.size());
    for (const PageEncoding item : items) protocol_.writeI32(static_cast<int32_t>(item));
  }

  void byte(int id, int value) { begin(id, TType::T_BYTE).writeByte(static_cast<int8_t>(value)); }
  void narrow(int id, auto value) { begin(id, TType::T_I32).writeI32(static_cast<int32_t>(value)); }
  void wide(int id, uint64_t value) { begin(id, TType::T_I64).writeI64(static_cast<int64_t>(value)); }
  void flag(int id, bool value) { begin(id, TType::T_BOOL).writeBool(value); }
  void text(int id, const std::string& value) { begin(id, TType::T_STRING).writeBinary(value); }

 private:
  using Buffer = apache::thrift::transport::TMemoryBuffer;
  using Protocol = apache::thrift::protocol::TCompactProtocolT<Buffer>;

  Protocol& begin(int id, TType type) {
    protocol_.writeFieldBegin("", type, static_cast<int16_t>(id));
    return protocol_;
  }
  void begin_list(int id, TType element, size_t count) {
    begin(id, TType::T_LIST).writeListBegin(element, static_cast<uint32_t>(count));
  }

  std::shared_ptr<Buffer> buffer_ = std::make_shared<Buffer>();
  Protocol protocol_{buffer_};
};

/// An element's converted type, which older readers go by, and its logical type. Nothing for a plain one.
std::optional<std::pair<int, int>> type_numbers(const SchemaElement& element) {
  const Meaning& meaning = element.meaning;
  if (element.annotation == Annotation::text) return {{0, 1}};
  if (element.annotation == Annotation::map) return {{1, 2}};
  if (element.annotation == Annotation::list) return {{3, 3}};
  if (element.annotation == Annotation::integer) return {{element.bits == 8 ? 15 : 16, 10}};
  if (meaning.is(Meaning::Kind::decimal)) return {{5, 5}};
  if (meaning.is(Meaning::Kind::date)) return {{6, 6}};
  if (meaning.is(Meaning::Kind::instant)) return {{meaning.scale == 3 ? 9 : 10, 8}};
  return meaning.is(Meaning::Kind::json) ? std::optional{std::pair{19, 12}} : std::nullopt;
}

void write_type_details(ThriftWriter& out, const SchemaElement& element) {
  const Meaning& meaning = element.meaning;
  if (element.annotation == Annotation::integer) {
    out.byte(1, element.bits);
    out.flag(2, true);
  } else if (meaning.is(Meaning::Kind::decimal)) {
    out.narrow(1, meaning.scale);
    out.narrow(2, meaning.precision);
  } else if (meaning.is(Meaning::Kind::instant)) {
    out.flag(1, true);
    out.structure(2, [&] { out.mark(meaning.scale / 3); });
  }
}

void write_element(ThriftWriter& out, const SchemaElement& element) {
  if (element.physical) out.narrow(1, *element.physical);
  if (element.width > 0) out.narrow(2, element.width);
  out.narrow(3, element.repetition);
  out.text(4, element.name);
  if (!element.physical) out.narrow(5, element.children);
  const std::optional<std::pair<int, int>> numbers = type_numbers(element);
  if (!numbers) return;
  out.narrow(6, numbers->first);
  if (element.meaning.is(Meaning::Kind::decimal)) {
    out.narrow(7, element.meaning.scale);
    out.narrow(8, element.meaning.precision);
  }
  out.structure(10, [&out, &element, logical = numbers->second] {
    out.structure(logical, [&] { write_type_details(out, element); });
  });
}

struct ColumnPath {
  Physical physical;
  std::vector<std::string> names;
};

/// Returns the element after this one and all inside it.
const SchemaElement* add_paths(const SchemaElement* element, std::vector<std::string> names,
                               std::vector<ColumnPath>& paths) {
  names.push_back(element->name);
  if (element->physical) paths.push_back({*element->physical, {names.begin() + 1, names.end()}});
  for (size_t children = element++->children; children > 0; --children) element = add_paths(element, names, paths);
  return element;
}

void write_chunk(ThriftWriter& out, const Chunk& chunk, const ColumnPath& path) {
  out.wide(2, 0);
  out.structure(3, [&] {
    out.narrow(1, path.physical);
    out.encodings(2, {PageEncoding::plain, PageEncoding::rle});
    out.texts(3, path.names);
    out.narrow(4, std::ranges::find(codecs, std::optional{chunk.codec}) - codecs.begin());
    out.wide(5, chunk.values);
    out.wide(6, chunk.plain_size);
    out.wide(7, chunk.packed_size);
    out.wide(9, chunk.offset);
    out.structure(12, [&] {
      out.wide(3, chunk.nulls);
      if (chunk.most) out.text(5, *chunk.most);
      if (chunk.least) out.text(6, *chunk.least);
    });
  });
}

}  // namespace

std::string footer_bytes(const Footer& footer) {
  std::vector<ColumnPath> paths;
  add_paths(footer.schema.data(), {}, paths);
  uint64_t rows = 0;
  for (const RowGroup& group : footer.groups) rows += group.rows;
  ThriftWriter out;
  return out.whole([&] {
    out.narrow(1, 1);
    out.structures(2, footer.schema, [&](const SchemaElement& element) { write_element(out, element); });
    out.wide(3, rows);
    out.structures(4, footer.groups, [&](const RowGroup& group) {
      uint64_t size = 0;
      for (const Chunk& chunk : group.chunks) size += chunk.plain_size;
      out.structures(1, group.chunks,
                     [&, path = paths.begin()](const Chunk& chunk) mutable { write_chunk(out, chunk, *path++); });
      out.wide(2, size);
      out.wide(3, group.rows);
    });
    out.text(6, "weir");
    // Readers trust a column's least and greatest value only if it says that they are in its type's order.
    out.structures(7, paths, [&](const ColumnPath&) { out.mark(1); });
  });
}

std::string page_header_bytes(const PageHeader& header) {
  ThriftWriter out;
  return out.whole([&] {
    out.narrow(1, header.kind);
    out.narrow(2, header.plain_size);
    out.narrow(3, header.packed_size);
    if (header.checksum) out.narrow(4, *header.checksum);
    out.structure(5, [&] {
      out.narrow(1, header.values);
      out.narrow(2, header.encoding);
      out.narrow(3, header.definition_encoding);
      out.narrow(4, header.repetition_encoding);
    });
  });
}

}  // namespace weir::parquet
