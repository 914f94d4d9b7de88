#include "executor/format/avro/avro_encoder.h"

#include "executor/column/elements.h"
#include "executor/format/file_writer.h"
#include "executor/format/typed/byte_input.h"
#include "executor/platform/random_name.h"

namespace weir {
namespace {

std::string record_schema(const Schema& fields, size_t& records);

std::string value_schema(const SqlType& type, size_t& records) {
  const auto nullable = [&records](const SqlType& part) {
    return fmt::format(R"(["null",{}])", value_schema(part, records));
  };
  switch (type.kind) {
    case TypeKind::boolean:
      return R"("boolean")";
    case TypeKind::decimal:
      return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})", type.precision,
                         type.scale);
    case TypeKind::date:
      return R"({"type":"int","logicalType":"date"})";
    case TypeKind::timestamp:
      return fmt::format(R"({{"type":"long","logicalType":"timestamp-{}"}})", type.precision > 3 ? "micros" : "millis");
    case TypeKind::row:
      return record_schema(type.fields, records);
    case TypeKind::array:
      return fmt::format(R"({{"type":"array","items":{}}})", nullable(*type.element));
    case TypeKind::map:
      return fmt::format(R"({{"type":"map","values":{}}})", nullable(type.value_type()));
    case TypeKind::json:
      return R"({"type":"string","sqlType":"JSON"})";
    default:
      if (type.is_floating()) return type.is(TypeKind::real) ? R"("float")" : R"("double")";
      return type.is(TypeKind::bigint) ? R"("long")" : type.is_integer() ? R"("int")" : R"("string")";
  }
}

std::string record_schema(const Schema& fields, size_t& records) {
  const bool is_outermost = records++ == 0;
  const std::string name = is_outermost ? "record" : fmt::format("record_{}", records);
  std::vector<std::string> parts;
  parts.reserve(fields.size());
  for (const auto& [field, type] : fields) {
    if (!is_plain_name(field) || std::ranges::any_of(field, [](char c) { return static_cast<uint8_t>(c) >= 0x80; }))
      throw UserError(ErrorCode::invalid, fmt::format("Avro does not allow the name {}", shown(field)), {},
                      is_outermost ? "with AS, give it a name of only letters, digits and underscores"
                                   : "name the ROW's fields with only letters, digits and underscores, as in "
                                     "CAST(ROW(1, 2) AS ROW<a INT, b INT>)");
    parts.push_back(
        fmt::format(R"({{"name":"{}","type":["null",{}],"default":null}})", field, value_schema(type, records)));
  }
  return fmt::format(R"({{"type":"record","name":"{}","namespace":"weir","fields":[{}]}})", name, joined(parts, ","));
}

void append_sized(std::string& out, std::string_view bytes) {
  append_zigzag(out, std::ssize(bytes));
  out += bytes;
}

void append_stored(std::string& out, std::string_view text, const SqlType& /*type*/) { append_sized(out, text); }

void append_stored(std::string& out, double value, const SqlType& type) {
  type.is(TypeKind::real) ? append_bytes(out, static_cast<float>(value)) : append_bytes(out, value);
}

void append_stored(std::string& out, Int128 units, const SqlType& /*type*/) {
  std::string bytes;
  for (bool has_more = true; has_more; units >>= 8U) {
    bytes.insert(0, 1, static_cast<char>(units));
    has_more = units != static_cast<int8_t>(units);
  }
  append_sized(out, bytes);
}

void append_stored(std::string& out, int64_t value, const SqlType& type) {
  if (type.is(TypeKind::decimal)) return append_stored(out, Int128{value}, type);
  if (type.is_interval()) return append_sized(out, to_text(value, type));
  if (type.is(TypeKind::boolean)) return void(out += static_cast<char>(value));
  append_zigzag(out, type.is(TypeKind::timestamp) && type.precision <= 3 ? floor_divide<int64_t>(value, 1000) : value);
}

template <class Cursor>
void append_nullable(std::string& out, Cursor& in, const SqlType& type);

/// All elements are one block.
void append_items(std::string& out, std::string_view bytes, const SqlType& type) {
  std::vector<std::string_view> elements;
  split_elements(bytes, type, elements);
  if (!elements.empty()) append_zigzag(out, std::ssize(elements));
  for (const std::string_view element : elements) {
    NestedCursor in(element);
    if (type.is(TypeKind::map) && in.is_there() && in.is_there()) {
      std::string key;
      with_storage(type.key_type().storage(),
                   [&]<class T>(T) { append_text(key, in.take<T>(type.key_type()), type.key_type(), {}); });
      append_sized(out, key);
    }
    append_nullable(out, in, type.is(TypeKind::map) ? type.value_type() : *type.element);
  }
  out += '\0';
}

template <class Cursor>
void append_nullable(std::string& out, Cursor& in, const SqlType& type) {
  const bool is_there = is_next_there(in, type);
  append_zigzag(out, is_there ? 1 : 0);
  if (!is_there) return;
  if (type.is_collection()) return append_items(out, in.template take<std::string_view>(type), type);
  if (!type.is(TypeKind::row))
    return with_storage(type.storage(), [&]<class T>(T) { append_stored(out, in.template take<T>(type), type); });
  for (const Field& field : type.fields) append_nullable(out, in, field.type);
}

class AvroFileWriter final : public FileWriter {
 public:
  AvroFileWriter(Schema columns, ByteSink sink) : columns_(std::move(columns)), sink_(std::move(sink)) {
    std::string header = "Obj\x01";
    append_zigzag(header, 2);
    for (const std::string& text :
         std::array<std::string, 4>{"avro.schema", avro_schema_for(columns_), "avro.codec", "deflate"})
      append_sized(header, text);
    sink_(header + '\0' + mark_);
  }

  void add(const Batch& batch) override {
    constexpr size_t block_bytes = size_t{256} << 10U;
    for (const Row row : batch.rows()) {
      append_avro_record(block_, columns_, batch, row);
      ++rows_;
      if (block_.size() >= block_bytes) finish();
    }
  }

  void finish() override {
    if (rows_ == 0) return;
    std::string bytes;
    append_zigzag(bytes, std::exchange(rows_, 0));
    append_sized(bytes, packed_block(Codec::deflate, std::exchange(block_, {})));
    sink_(bytes + mark_);
  }

 private:
  Schema columns_;
  ByteSink sink_;
  std::string mark_ = fmt::format("{:-<16.16}", random_name());
  std::string block_;
  int64_t rows_ = 0;
};

}  // namespace

std::string avro_schema_for(const Schema& columns) {
  size_t records = 0;
  return record_schema(columns, records);
}

void append_avro_record(std::string& out, const Schema& columns, const Batch& batch, Row row) {
  LeafCursor in(batch.columns, row);
  for (const Field& column : columns) append_nullable(out, in, column.type);
}

std::unique_ptr<FileWriter> make_avro_writer(const Schema& columns, ByteSink sink) {
  return std::make_unique<AvroFileWriter>(columns, std::move(sink));
}

}  // namespace weir
