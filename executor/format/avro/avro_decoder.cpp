#include "executor/format/avro/avro_decoder.h"

#include "executor/expression/json_values.h"
#include "parser/value/json_printer.h"

namespace weir {

void AvroDecoder::refuse_index() { throw damaged("a value has a branch or a symbol that its schema lacks"); }

/// Values of no bytes, and records inside themselves, could otherwise go on for ever.
void AvroDecoder::check_size(const std::string& out, size_t depth) const {
  const Limits& limits = schema_.limits;
  if (out.size() > 5 * limits.row_bytes) throw too_large("a value", 5 * limits.row_bytes, "5 times --max-row-size");
  if (depth > limits.json_nesting)
    throw BrokenBytes(fmt::format("has a value that is nested deeper than the limit of {} levels (--max-json-nesting)",
                                  limits.json_nesting),
                      ErrorCode::limit);
}

/// The items of an array or a map come in blocks. A negative count has the block's size after it.
template <class Take>
void AvroDecoder::for_each_item(Take take) {
  constexpr size_t most_without_bytes = 64;
  for (int64_t count = in_.zigzag(); count != 0; count = in_.zigzag()) {
    if (count < 0) in_.zigzag();
    const uint64_t items = count < 0 ? 0 - static_cast<uint64_t>(count) : static_cast<uint64_t>(count);
    if (items > in_.size() + most_without_bytes) throw damaged("an array claims more items than it has bytes");
    for (uint64_t i = 0; i < items; ++i) take();
  }
}

std::string_view AvroDecoder::take_bytes(const AvroType& type) {
  return in_.take(type.is(AvroType::Kind::fixed) ? type.size : static_cast<uint64_t>(in_.zigzag()));
}

std::string_view AvroDecoder::take_text(const AvroType& type) {
  const std::string_view bytes = take_bytes(type);
  if (bytes.size() > schema_.limits.row_bytes) throw too_large("a value", schema_.limits.row_bytes, "--max-row-size");
  if (type.meaning.is(Meaning::Kind::uuid)) return text_ = uuid_text(bytes);
  if (!is_text(bytes))
    throw BrokenBytes("has bytes that are not text, for which Weir has no type", ErrorCode::unsupported);
  if (!type.meaning.is(Meaning::Kind::json)) return bytes;
  if (!append_canonical_json(text_.erase(), bytes))
    throw BrokenBytes("has text that is not valid JSON where its schema says JSON");
  return text_;
}

/// Gives `take` the value in the storage of its type.
template <class Take>
[[gnu::always_inline]] inline void AvroDecoder::take_scalar(const AvroType& type, Take take) {
  using enum AvroType::Kind;
  const Meaning& meaning = type.meaning;
  if (type.is(int64) || type.is(int32)) {
    const int64_t number = in_.zigzag();
    if (type.is(int32) && number != static_cast<int32_t>(number)) throw damaged("an int has over 32 bits");
    if (meaning.is(Meaning::Kind::plain)) return take(number);
    if (meaning.is(Meaning::Kind::time_of_day)) return take(std::string_view(text_ = meaning.time_of_day(number)));
    const std::optional<int64_t> moment = meaning.moment(number, schema_.zone);
    if (!moment) throw BrokenBytes("has a date or a time outside the years 0000 to 9999");
    return take(*moment);
  }
  if (type.is(float64) || type.is(float32))
    return take(type.is(float64) ? in_.fixed<double>() : double{in_.fixed<float>()});
  if (type.is(boolean)) return take(int64_t{in_.fixed<uint8_t>() != 0 ? 1 : 0});
  if (type.is(enumeration)) {
    const auto index = static_cast<uint64_t>(in_.zigzag());
    if (index >= type.names.size()) refuse_index();
    return take(std::string_view(type.names[index]));
  }
  if (!type.lacking.empty())
    throw BrokenBytes(fmt::format("has a value of the type {}, which Weir lacks", type.lacking),
                      ErrorCode::unsupported);
  if (!meaning.is(Meaning::Kind::decimal)) return take(take_text(type));
  const std::optional<Int128> units = big_endian_number(take_bytes(type));
  if (!units || !fits_precision(*units, meaning.precision))
    throw BrokenBytes(fmt::format("has a decimal of over {} digits", meaning.precision));
  meaning.precision > max_narrow_precision ? take(*units) : take(static_cast<int64_t>(*units));
}

void AvroDecoder::skip(const AvroType& type, size_t depth) {
  using enum AvroType::Kind;
  const AvroType& own = branch_of(type);
  switch (own.kind) {
    case int32:
    case int64:
    case enumeration:
      return void(in_.varint());
    case boolean:
    case float32:
    case float64:
      return void(in_.take(own.is(boolean) ? 1 : own.is(float32) ? sizeof(float) : sizeof(double)));
    case bytes:
    case string:
    case fixed:
      return void(take_bytes(own));
    case array:
    case map:
      return for_each_item([&] {
        if (own.is(map)) take_bytes(own);
        skip(*own.parts[0], depth + 1);
      });
    default:
      check_size({}, depth);
      for (const AvroType* part : own.parts) skip(*part, depth + 1);
  }
}

void AvroDecoder::append_fields(std::string& out, const AvroType& record,
                                const std::function<bool(const std::string&)>& is_wanted, size_t depth) {
  const size_t start = (out += '{').size();
  for (size_t i = 0; i < record.parts.size(); ++i) {
    if (is_wanted && !is_wanted(record.names[i])) {
      skip(*record.parts[i], depth + 1);
      continue;
    }
    append_json_string(out += out.size() > start ? "," : "", record.names[i]);
    append_json(out += ':', *record.parts[i], depth + 1);
  }
  out += '}';
}

void AvroDecoder::append_json(std::string& out, const AvroType& type, size_t depth) {
  using enum AvroType::Kind;
  check_size(out, depth);
  const AvroType& own = branch_of(type);
  if (own.is(null)) return void(out += "null");
  if (own.is(recursion)) return append_json(out, *own.parts[0], depth);
  if (own.meaning.is(Meaning::Kind::variable_decimal)) {
    const int64_t scale = in_.zigzag();
    const std::optional<Int128> units = big_endian_number(take_bytes(*own.parts[1]));
    if (!units) throw BrokenBytes(fmt::format("has a decimal of over {} digits", max_decimal_precision));
    return append_scaled_number(out, *units, scale);
  }
  if (own.is(record)) return append_fields(out, own, {}, depth);
  if (!own.is(array) && !own.is(map))
    return take_scalar(own, [&](auto value) { JsonPrinter{schema_.zone}.append(out, value, own.type); });
  const size_t start = (out += own.is(map) ? '{' : '[').size();
  for_each_item([&] {
    if (out.size() > start) out += ',';
    if (own.is(map)) append_json_string(out, take_text(own));
    append_json(own.is(map) ? out += ':' : out, *own.parts[0], depth + 1);
  });
  out += own.is(map) ? '}' : ']';
}

void AvroDecoder::append_collection(std::string& out, const AvroType& type) {
  const bool is_map = type.is(AvroType::Kind::map);
  const size_t start = out.size();
  for_each_item([&] {
    check_size(out, 0);
    if (is_map) append_element(out += value_mark, take_text(type), type.type.key_type());
    append_nested(out, *type.parts[0]);
  });
  is_map ? finish_map(out, start, type.type) : void(out += end_mark);
}

/// Appends the value as an element of an array.
void AvroDecoder::append_nested(std::string& out, const AvroType& type) {
  const AvroType& own = type.is_optional ? branch_of(type) : type;
  if (own.is(AvroType::Kind::null)) return void(out += null_mark);
  if (own.type.is(TypeKind::json)) {
    std::string text;
    std::string json;
    append_json(text, own);
    if (!append_canonical_json(json, text)) throw damaged("a value is nested too deeply");
    return json == "null" ? void(out += null_mark) : append_element(out, std::string_view(json), own.type);
  }
  if (own.type.is_collection()) return append_collection(out += value_mark, own);
  if (!own.is(AvroType::Kind::record))
    return take_scalar(own, [&](auto value) { append_element(out, value, own.type); });
  out += value_mark;
  for (const AvroType* field : own.parts) append_nested(out, *field);
}

void AvroDecoder::take_column(const AvroType& type, const std::string& name, Column& leaf, Row row) try {
  if (!type.type.is_nested()) return take_scalar(type, [&leaf, row](auto value) { leaf.set(row, value); });
  append_nested(bytes_.erase(), type);
  NestedCursor element(bytes_);
  element.is_there() ? leaf.set(row, element.take<std::string_view>(type.type)) : leaf.set_null(row);
} catch (const BrokenBytes& broken) {
  if (broken.code != ErrorCode::unsupported) throw;
  throw BrokenBytes(fmt::format("{}; a query that leaves out the column {} can read it", broken.what(), shown(name)),
                    broken.code);
}

/// Returns the leaf after those of the record's fields.
Column* const* AvroDecoder::take_parts(const AvroType& record, Column* const* leaves, Row row) {
  for (size_t i = 0; i < record.parts.size(); ++i) {
    const AvroType* const field = record.parts[i];
    const AvroType& own = field->is_optional ? branch_of(*field) : *field;
    Column* const leaf = *leaves++;
    if (own.is(AvroType::Kind::null)) {
      Column* const* const first = leaves - 1;
      leaves = first + leaf_count(field->type);
      std::for_each(first, leaves, [row](Column* column) { column != nullptr ? column->set_null(row) : void(); });
    } else if (own.type.is(TypeKind::row)) {
      if (leaf != nullptr) leaf->set(row, int64_t{1});
      leaves = take_parts(own, leaves, row);
    } else if (leaf == nullptr) {
      skip(own, 0);
    } else {
      take_column(own, record.names[i], *leaf, row);
    }
  }
  return leaves;
}

}  // namespace weir
