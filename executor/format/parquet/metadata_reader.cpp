#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <map>

#include "executor/format/parquet/metadata.h"
#include "executor/format/typed/typed_file.h"

namespace weir::parquet {
namespace {

namespace wire = apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;

/// Reads Thrift's compact protocol. Each value is asked for by its type, and what is not asked for is skipped.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes)
      : buffer_(std::make_shared<TMemoryBuffer>(reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())),
                                                static_cast<uint32_t>(bytes.size()))),
        protocol_(buffer_, static_cast<int32_t>(bytes.size()), static_cast<int32_t>(bytes.size())) {}

  size_t unread() const { return buffer_->available_read(); }

  /// Calls `take` with the number of each field of a structure.
  template <class Take>
  void fields(Take take) {
    expect(wire::T_STRUCT);
    protocol_.readStructBegin(name_);
    for (int16_t id = 0; protocol_.readFieldBegin(name_, next_, id), next_ != wire::T_STOP;) {
      take(id);
      if (next_ != wire::T_VOID) protocol_.skip(next_);
    }
    protocol_.readStructEnd();
    next_ = wire::T_VOID;
  }

  template <class Take>
  void list(Take take) {
    expect(wire::T_LIST);
    wire::TType element{};
    uint32_t count = 0;
    protocol_.readListBegin(element, count);
    for (; count > 0; --count) {
      next_ = element;
      take();
    }
  }

  int64_t integer() {
    int64_t number = 0;
    if (next_ == wire::T_BYTE) {
      int8_t byte = 0;
      protocol_.readByte(byte);
      number = static_cast<uint8_t>(byte);
      next_ = wire::T_VOID;
    } else {
      expect(next_ == wire::T_I32 ? next_ : wire::T_I64);
      protocol_.readI64(number);
    }
    return number;
  }

  uint64_t count(uint64_t most = INT64_MAX) {
    const auto number = static_cast<uint64_t>(integer());
    if (number > most) throw damaged("its metadata has a number that is out of range");
    return number;
  }

  template <class Enum>
  Enum choice(Enum last) {
    return static_cast<Enum>(count(static_cast<uint64_t>(last)));
  }

  bool flag() {
    expect(wire::T_BOOL);
    bool value = false;
    protocol_.readBool(value);
    return value;
  }

  std::string text() {
    expect(wire::T_STRING);
    std::string value;
    protocol_.readBinary(value);
    return value;
  }

 private:
  void expect(wire::TType type) {
    if (std::exchange(next_, wire::T_VOID) != type) throw damaged("its metadata has a field of the wrong type");
  }

  std::shared_ptr<TMemoryBuffer> buffer_;
  wire::TCompactProtocolT<TMemoryBuffer> protocol_;
  wire::TType next_ = wire::T_STRUCT;
  std::string name_;
};

/// Older files have only this.
void apply_converted_type(uint64_t converted, SchemaElement& element) {
  using Sense = std::pair<Annotation, Meaning>;
  static const std::map<uint64_t, Sense> senses{{0, {Annotation::text, {}}},
                                                {1, {Annotation::map, {}}},
                                                {2, {Annotation::map, {}}},
                                                {3, {Annotation::list, {}}},
                                                {4, {Annotation::text, {}}},
                                                {6, {{}, {Meaning::Kind::date}}},
                                                {7, {{}, {Meaning::Kind::time_of_day, 3}}},
                                                {8, {{}, {Meaning::Kind::time_of_day, 6}}},
                                                {9, {{}, {Meaning::Kind::instant, 3}}},
                                                {10, {{}, {Meaning::Kind::instant, 6}}},
                                                {19, {{}, {Meaning::Kind::json}}},
                                                {21, {Annotation::interval, {}}}};
  if (const auto sense = senses.find(converted); sense != senses.end())
    std::tie(element.annotation, element.meaning) = sense->second;
  if (converted == 5) element.meaning.kind = Meaning::Kind::decimal;
  if (converted < 11 || converted > 18) return;
  element.annotation = Annotation::integer;
  element.bits = 8 << (converted - 11) % 4;
  element.is_signed = converted >= 15;
}

Meaning read_time_type(ThriftReader& in, bool has_date) {
  Meaning meaning{has_date ? Meaning::Kind::instant : Meaning::Kind::time_of_day, 3};
  in.fields([&](int id) {
    if (id == 1 && !in.flag() && has_date) meaning.kind = Meaning::Kind::local_time;
    if (id == 2) in.fields([&](int unit) { meaning.scale = 3 * std::clamp(unit, 1, 3); });
  });
  return meaning;
}

void read_logical_type(ThriftReader& in, SchemaElement& element) {
  static const std::map<int, Annotation> annotations{
      {1, Annotation::text},     {2, Annotation::map},   {3, Annotation::list},    {4, Annotation::text},
      {10, Annotation::integer}, {11, Annotation::null}, {15, Annotation::float16}};
  static const std::map<int, Meaning::Kind> meanings{
      {5, Meaning::Kind::decimal}, {6, Meaning::Kind::date}, {12, Meaning::Kind::json}, {14, Meaning::Kind::uuid}};
  in.fields([&](int id) {
    if (annotations.contains(id)) element.annotation = annotations.at(id);
    if (meanings.contains(id)) element.meaning.kind = meanings.at(id);
    if (id == 7 || id == 8) element.meaning = read_time_type(in, id == 8);
    if (id == 5)
      in.fields([&](int part) {
        (part == 1 ? element.meaning.scale : element.meaning.precision) = static_cast<int>(in.integer());
      });
    if (id == 10)
      in.fields([&](int part) {
        part == 1 ? void(element.bits = static_cast<int>(in.count(64))) : void(element.is_signed = in.flag());
      });
  });
}

SchemaElement read_element(ThriftReader& in) {
  SchemaElement element{"", std::nullopt, Repetition::required};
  in.fields([&](int id) {
    if (id == 1) element.physical = in.choice(Physical::fixed);
    if (id == 2) element.width = static_cast<size_t>(std::clamp<int64_t>(in.integer(), 0, INT32_MAX));
    if (id == 3) element.repetition = in.choice(Repetition::repeated);
    if (id == 4) element.name = printable(in.text());
    if (id == 5) element.children = in.count(INT32_MAX);
    if (id == 6) apply_converted_type(in.count(), element);
    if (id == 7 && element.meaning.is(Meaning::Kind::decimal)) element.meaning.scale = static_cast<int>(in.integer());
    if (id == 8 && element.meaning.is(Meaning::Kind::decimal))
      element.meaning.precision = static_cast<int>(in.integer());
    if (id == 10) read_logical_type(in, element);
  });
  return element;
}

Codec read_codec(ThriftReader& in) {
  const uint64_t number = in.count();
  const std::optional<Codec> codec = number < codecs.size() ? codecs.at(number) : std::nullopt;
  if (!codec) throw BrokenBytes("is packed with a codec that Weir lacks, such as LZO", ErrorCode::unsupported);
  return *codec;
}

Chunk read_chunk(ThriftReader& in) {
  Chunk chunk;
  const auto read_metadata = [&](int id) {
    if (id == 4) chunk.codec = read_codec(in);
    if (id == 5) chunk.values = in.count();
    if (id == 6) chunk.plain_size = in.count();
    if (id == 7) chunk.packed_size = in.count();
    // The pages begin with the dictionary, whose offset some writers give as zero if there is none.
    if (const uint64_t offset = id == 9 || id == 11 ? in.count() : 0; offset > 0)
      chunk.offset = chunk.offset == 0 ? offset : std::min(chunk.offset, offset);
    if (id == 12)
      in.fields([&](int part) {
        part == 5 ? void(chunk.most = in.text()) : part == 6 ? void(chunk.least = in.text()) : void();
      });
  };
  in.fields([&](int id) {
    if (id == 1 && !in.text().empty())
      throw BrokenBytes("only points to the data of other files", ErrorCode::unsupported);
    if (id == 3) in.fields(read_metadata);
  });
  return chunk;
}

void check_count(size_t count, size_t most, std::string_view what) {
  if (count > most) throw BrokenBytes(fmt::format("has over {} {}", most, what), ErrorCode::limit);
}

void read_page_details(ThriftReader& in, PageHeader& header) {
  const bool is_v1 = header.kind == PageKind::data;
  const bool is_v2 = header.kind == PageKind::data_v2;
  in.fields([&](int id) {
    if (id == 1) header.values = in.count(INT32_MAX);
    if (id == (is_v2 ? 4 : 2)) header.encoding = in.choice(PageEncoding::byte_streams);
    if (is_v1 && id == 3) header.definition_encoding = in.choice(PageEncoding::byte_streams);
    if (is_v1 && id == 4) header.repetition_encoding = in.choice(PageEncoding::byte_streams);
    if (is_v2 && id == 5) header.definition_bytes = in.count(INT32_MAX);
    if (is_v2 && id == 6) header.repetition_bytes = in.count(INT32_MAX);
    if (is_v2 && id == 7) header.is_packed = in.flag();
  });
}

}  // namespace

Footer read_footer(std::string_view bytes) try {
  constexpr size_t most_elements = 100'000;
  constexpr size_t most_chunks = 2'000'000;
  ThriftReader in(bytes);
  Footer footer;
  size_t chunks = 0;
  const auto read_group = [&] {
    RowGroup& group = footer.groups.emplace_back();
    check_count(footer.groups.size(), most_chunks, "row groups");
    in.fields([&](int id) {
      if (id == 3) group.rows = in.count(INT32_MAX);
      if (id != 1) return;
      in.list([&] {
        check_count(++chunks, most_chunks, "column chunks");
        group.chunks.push_back(read_chunk(in));
      });
    });
  };
  in.fields([&](int id) {
    if (id == 4) in.list(read_group);
    if (id == 8) throw BrokenBytes("is encrypted", ErrorCode::unsupported);
    if (id != 2) return;
    in.list([&] {
      footer.schema.push_back(read_element(in));
      check_count(footer.schema.size(), most_elements, "columns");
    });
  });
  return footer;
} catch (const apache::thrift::TException&) {
  throw damaged("its footer cannot be read");
}

std::optional<PageHeader> take_page_header(std::string_view& bytes) try {
  ThriftReader in(bytes);
  PageHeader header;
  in.fields([&](int id) {
    if (id == 1) header.kind = in.choice(PageKind::data_v2);
    if (id == 2) header.plain_size = in.count(INT32_MAX);
    if (id == 3) header.packed_size = in.count(INT32_MAX);
    if (id == 4) header.checksum = static_cast<uint32_t>(in.integer());
    if (id == 5 || id == 7 || id == 8) read_page_details(in, header);
  });
  bytes.remove_prefix(bytes.size() - in.unread());
  return header;
} catch (const apache::thrift::TException&) {
  return std::nullopt;
}

}  // namespace weir::parquet
