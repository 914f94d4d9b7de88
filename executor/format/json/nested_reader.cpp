#include "executor/format/json/nested_reader.h"

#include <fmt/format.h>

#include "executor/expression/array_text.h"
#include "executor/expression/json_scan.h"
#include "executor/expression/json_values.h"
#include "executor/format/field_index.h"
#include "executor/format/field_parsers.h"
#include "executor/format/format.h"
#include "executor/format/quick_fields.h"
#include "parser/value/json_printer.h"

namespace weir {

struct NestedReader::Node {
  /// Where a field's element lies among the bytes of its row.
  struct Place {
    size_t begin = 0;
    size_t size = 0;
    bool is_exact = false;
  };

  Node(const SqlType& own, const InputSchema& schema) : type(own), by_name(own.fields), places(own.fields.size()) {
    for (const Field& field : (own.is(TypeKind::map) ? *own.element : own).fields) {
      append_json_string(parts.emplace_back(std::make_unique<Node>(field.type, schema))->key, field.name);
      parts.back()->key += ':';
    }
    if (own.is(TypeKind::array)) parts.push_back(std::make_unique<Node>(*own.element, schema));
    is_flat_row = own.is(TypeKind::row) && !own.fields.empty() &&
                  std::ranges::none_of(own.fields, [](const Field& field) { return field.type.is_nested(); });
    if (own.is_nested()) return;
    leaf.type = &own;
    leaf.schema = &schema;
    leaf.values = &slot;
    leaf.nulls = &is_null;
    choose_parser(leaf);
  }

  const SqlType& type;
  /// A row's fields, an array's element, or a map's key and value.
  std::vector<std::unique_ptr<Node>> parts;
  /// For a field: its key and a colon, as they are most likely written.
  std::string key;

  bool is_flat_row = false;
  FieldIndex by_name;
  std::vector<Place> places;
  /// While a row is read: the field that is likely to be next, and whether its fields have come in their order.
  size_t next = 0;
  bool is_in_order = true;

  /// A scalar is read into a column of one row.
  RowBuilder::Leaf leaf;
  alignas(Int128) std::array<char, sizeof(Int128)> slot{};
  uint8_t is_null = 0;
};

NestedReader::NestedReader(const SqlType& type, const InputSchema& schema)
    : schema_(schema), root_(std::make_unique<Node>(type, schema)) {}

NestedReader::~NestedReader() = default;

const char* NestedReader::refuse(const Node& node, const char* at) {
  const char* const end = scan_value(at, end_, Limits::most_nesting);
  const char* const wanted = node.type.is(TypeKind::array) ? "an array" : "an object";
  if (end != nullptr)
    fault_ = &node == root_.get() ? fmt::format("is not {}", wanted)
                                  : fmt::format("has {}, which is not {}", shown({at, end}), wanted);
  return nullptr;
}

/// `take_part` reads each element or member between the bracket at `at` and `closing`.
template <class TakePart>
const char* NestedReader::take_parts(const char* at, char closing, TakePart take_part) {
  at = skip_spaces(at + 1, end_);
  if (at < end_ && *at == closing) return at + 1;
  for (; at < end_; at = skip_spaces(at + 1, end_)) {
    at = take_part(at);
    if (at == nullptr) return nullptr;
    at = skip_spaces(at, end_);
    if (at >= end_ || *at != ',') return at < end_ && *at == closing ? at + 1 : nullptr;
  }
  return nullptr;
}

/// Returns the start of the value that follows.
const char* NestedReader::take_key(const char* at, std::string_view& key) {
  const char* const end = *at == '"' ? scan_value(at, end_, 0) : nullptr;
  if (end == nullptr) return nullptr;
  key = unquoted_json({at, end}, text_);
  at = skip_spaces(end, end_);
  return at < end_ && *at == ':' ? skip_spaces(at + 1, end_) : nullptr;
}

bool NestedReader::put_scalar(Node& node, std::string_view text) {
  if (node.type.is(TypeKind::string)) {
    const bool is_null =
        !schema_.rules.null_values.empty() && std::ranges::count(schema_.rules.null_values, trimmed(text)) > 0;
    is_null ? void(bytes_ += null_mark) : append_element(bytes_, text, node.type);
    return true;
  }
  if (!node.leaf.set(0, text)) {
    fault_ = fmt::format("has {}, which {}", shown(text), explain_bad_field(text, node.leaf));
    return false;
  }
  if (node.is_null != 0) bytes_ += null_mark;
  if (node.is_null == 0)
    with_storage(node.type.storage(),
                 [&]<class T>(T) { append_element(bytes_, load<T>(node.slot.data()), node.type); });
  return true;
}

const char* NestedReader::take_scalar(Node& node, const char* at, size_t depth) {
  using Kind = RowBuilder::Leaf::Kind;
  if (const char* end = node.leaf.kind == Kind::number ? QuickExact<true>(node.leaf)(at, 0) : nullptr;
      end != nullptr && end < end_ && (*end == ',' || *end == '}' || *end == ']')) {
    append_element(bytes_, load<int64_t>(node.slot.data()), node.type);
    return end;
  }
  if (const char* quote = node.leaf.kind == Kind::string && *at == '"' ? find_closing_quote(at + 1, end_) : nullptr) {
    // It has no control character, and so no zero to escape.
    ((bytes_ += value_mark).append(at + 1, static_cast<size_t>(quote - at - 1)) += '\0') += '\0';
    return quote + 1;
  }
  const char* const end = scan_value(at, end_, depth);
  if (end == nullptr) return nullptr;
  if (!node.type.is(TypeKind::json))
    return put_scalar(node, *at == '"' ? unquoted_json({at, end}, text_) : std::string_view(at, end)) ? end : nullptr;
  if (!append_canonical_json(text_.erase(), {at, end})) return nullptr;
  append_element(bytes_, std::string_view(text_), node.type);
  return end;
}

/// Of several values for one field, the best match of the name counts, and among equals the last.
const char* NestedReader::take_member(Node& row, const char* at, size_t depth) {
  size_t field = row.next;
  bool is_exact = true;
  const std::string* likely = field < row.parts.size() ? &row.parts[field]->key : nullptr;
  if (likely != nullptr && likely->size() < static_cast<size_t>(end_ - at) &&
      same_bytes(at, likely->data(), likely->size())) {
    at = skip_spaces(at + likely->size(), end_);
  } else {
    std::string_view key;
    at = take_key(at, key);
    if (at == nullptr) return nullptr;
    const std::optional<size_t> found = row.by_name.find(key);
    is_exact = found && row.type.fields[*found].name == key;
    if (!found || (!is_exact && row.places[*found].is_exact)) return scan_value(at, end_, depth);
    field = *found;
    row.is_in_order = row.is_in_order && field == row.next;
  }
  const size_t begin = bytes_.size();
  at = take_value(*row.parts[field], at, depth);
  row.places[field] = {begin, bytes_.size() - begin, is_exact};
  row.next = field + 1;
  return at;
}

/// The fast path for an object that has all fields of a row of scalars, in their order. Null means that it declines.
const char* NestedReader::take_flat_row(Node& row, const char* at, size_t depth) {
  using Kind = RowBuilder::Leaf::Kind;
  constexpr ptrdiff_t short_text = 32;
  // Short values gather here, since appending each to a string would cost more than reading it.
  std::array<char, 256> gathered;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  char* out = gathered.data();
  const auto flush = [&] {
    bytes_.append(gathered.data(), static_cast<size_t>(std::exchange(out, gathered.data()) - gathered.data()));
  };
  for (char sign = '{'; const std::unique_ptr<Node>& field : row.parts) {
    const std::string& key = field->key;
    if (end_ - at < std::ssize(key) + 4 || *at != std::exchange(sign, ',')) return nullptr;
    at += at[1] == ' ' ? 2 : 1;
    if (!same_bytes(at, key.data(), key.size())) return nullptr;
    at += key.size() + (at[key.size()] == ' ' ? 1 : 0);
    if (gathered.end() - out < short_text + 3) flush();
    const char* const quote =
        field->leaf.kind == Kind::string && *at == '"' ? find_closing_quote(at + 1, end_) : nullptr;
    if (quote != nullptr && quote - at <= short_text) {
      *out = value_mark;
      std::memcpy(out + 1, at + 1, short_text);
      out = std::fill_n(out + (quote - at), 2, '\0');
      at = quote + 1;
    } else if (const char* const end =
                   field->leaf.kind == Kind::number ? QuickExact<true>(field->leaf)(at, 0) : nullptr) {
      const uint64_t word = __builtin_bswap64(load<uint64_t>(field->slot.data()) ^ top_bit);
      *out = value_mark;
      std::memcpy(out + 1, &word, sizeof word);
      out += 1 + sizeof word;
      at = end;
    } else {
      flush();
      at = take_value(*field, at, depth);
      if (at == nullptr) return nullptr;
    }
  }
  flush();
  return at < end_ && *at == '}' ? at + 1 : nullptr;
}

const char* NestedReader::take_row(Node& row, const char* at, size_t depth) {
  const size_t start = bytes_.size();
  if (const char* const end = row.is_flat_row ? take_flat_row(row, at, depth) : nullptr) return end;
  bytes_.resize(start);
  fault_.clear();
  std::ranges::fill(row.places, Node::Place{});
  row.next = 0;
  row.is_in_order = true;
  at = take_parts(at, '}', [&](const char* member) { return take_member(row, member, depth); });
  if (row.is_in_order) {
    if (row.next < row.parts.size()) bytes_.append(row.parts.size() - row.next, null_mark);
    return at;
  }
  text_.clear();
  for (const Node::Place& place : row.places)
    place.size == 0 ? text_ += null_mark : text_.append(bytes_, place.begin, place.size);
  bytes_.replace(start, std::string::npos, text_);
  return at;
}

const char* NestedReader::take_value(Node& node, const char* at, size_t depth) {
  if (at >= end_) return nullptr;
  if (*at == 'n' && std::string_view(at, end_).starts_with("null")) {
    bytes_ += null_mark;
    return at + 4;
  }
  if (!node.type.is_collection() && !node.type.is(TypeKind::row)) return take_scalar(node, at, depth);
  if (*at != (node.type.is(TypeKind::array) ? '[' : '{')) return refuse(node, at);
  if (depth-- == 0) return nullptr;
  bytes_ += value_mark;
  if (node.type.is(TypeKind::row)) return take_row(node, at, depth);
  if (node.type.is(TypeKind::array)) {
    at = take_parts(at, ']', [&](const char* element) { return take_value(*node.parts[0], element, depth); });
    bytes_ += end_mark;
    return at;
  }
  const size_t start = bytes_.size();
  at = take_parts(at, '}', [&](const char* member) -> const char* {
    std::string_view key;
    member = take_key(member, key);
    bytes_ += value_mark;
    if (member == nullptr) return nullptr;
    if (node.type.key_type().is(TypeKind::string)) {
      append_element(bytes_, key, node.type.key_type());
    } else if (!put_scalar(*node.parts[0], key)) {
      return nullptr;
    }
    return take_value(*node.parts[1], member, depth);
  });
  if (at != nullptr) finish_map(bytes_, start, node.type);
  return at;
}

const char* NestedReader::take(const char* at, const char* end, size_t depth) {
  end_ = end;
  bytes_.clear();
  fault_.clear();
  return take_value(*root_, at, depth);
}

bool NestedReader::read(std::string_view text) {
  const SqlType& type = root_->type;
  if (type.is(TypeKind::array) && !type.element->is(TypeKind::json)) text = with_json_brackets(text, text_);
  const size_t size = text.size();
  const char* const first = padded_.assign(text).append(text_padding, '\0').data();
  const size_t most = schema_.limits.json_nesting;
  if (take(first, first + size, most) == first + size) return true;
  const bool is_too_deep = scan_value(first, first + size, Limits::most_nesting) == first + size;
  if (fault_.empty())
    fault_ = is_too_deep ? fmt::format("is nested deeper than the limit of {} levels (--max-json-nesting)", most)
                         : "is not valid JSON";
  return false;
}

std::optional<std::string_view> NestedReader::value() const {
  if (bytes_[0] == null_mark) return std::nullopt;
  // JSON text has no zero, so it ends with the two that follow any string.
  return std::string_view(bytes_).substr(1, bytes_.size() - (root_->type.is(TypeKind::json) ? 3 : 1));
}

}  // namespace weir
