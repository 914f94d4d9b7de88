#include "executor/format/parquet/layout.h"

#include <set>

#include "executor/format/typed/typed_file.h"

namespace weir::parquet {
namespace {

SqlType integer_type(const SchemaElement& element) {
  const int stored = element.physical == Physical::int32 ? 32 : 64;
  const int bits = (element.bits > 0 ? std::min(element.bits, stored) : stored) + (element.is_signed ? 0 : 1);
  if (bits > 64) return SqlType::decimal(20, 0);
  return {bits > 32   ? TypeKind::bigint
          : bits > 16 ? TypeKind::integer
          : bits > 8  ? TypeKind::smallint
                      : TypeKind::tinyint};
}

/// Nothing if Weir lacks it, or if its logical type does not go with its physical one.
std::optional<SqlType> type_of(const SchemaElement& element) {
  const Physical physical = element.physical.value();
  const Meaning& meaning = element.meaning;
  const bool is_whole = physical == Physical::int32 || physical == Physical::int64;
  const bool is_bytes = physical >= Physical::bytes;
  if (element.annotation == Annotation::interval) return std::nullopt;
  if (element.annotation == Annotation::null) return SqlType{TypeKind::string};
  if (physical == Physical::int96) return SqlType::timestamp(6);
  if (element.annotation == Annotation::float16)
    return physical == Physical::fixed && element.width == 2 ? std::optional{SqlType{TypeKind::real}} : std::nullopt;
  if (!meaning.is(Meaning::Kind::plain)) {
    const bool wants_bytes = meaning.is(Meaning::Kind::json) || meaning.is(Meaning::Kind::uuid);
    const bool fits = meaning.is(Meaning::Kind::decimal) ? is_whole || is_bytes : wants_bytes ? is_bytes : is_whole;
    return fits ? meaning.type() : std::nullopt;
  }
  if (is_whole) return integer_type(element);
  if (is_bytes) return SqlType{TypeKind::string};
  return SqlType{physical == Physical::boolean   ? TypeKind::boolean
                 : physical == Physical::float32 ? TypeKind::real
                                                 : TypeKind::double_precision};
}

class LayoutBuilder {
 public:
  /// Where an element stands.
  struct Place {
    std::string path;
    uint8_t definition = 0;
    uint8_t repetition = 0;
    size_t depth = 0;
  };

  LayoutBuilder(std::span<const SchemaElement> schema, std::vector<StoredColumn>& columns)
      : rest_(schema), columns_(columns) {}

  Node root() { return row(take(), {}); }

 private:
  const SchemaElement& peek() const {
    if (rest_.empty()) throw damaged("its schema ends too soon");
    return rest_[0];
  }

  const SchemaElement& take() {
    const SchemaElement& element = peek();
    rest_ = rest_.subspan(1);
    return element;
  }

  static Place inside(const Place& outer, const SchemaElement& element) {
    constexpr size_t deepest = 100;
    if (outer.depth == deepest)
      throw BrokenBytes(fmt::format("has a schema that is nested deeper than {} levels", deepest), ErrorCode::limit);
    return {outer.depth == 0 ? element.name : outer.path.substr(0, 200) + '.' + element.name.substr(0, 200),
            static_cast<uint8_t>(outer.definition + (element.repetition != Repetition::required ? 1 : 0)),
            static_cast<uint8_t>(outer.repetition + (element.repetition == Repetition::repeated ? 1 : 0)),
            outer.depth + 1};
  }

  static Node array_of(Node element, const std::string& name, const Place& repeated) {
    Node array{{name, SqlType::array(element.field.type)},
               static_cast<uint8_t>(repeated.definition - 1),
               repeated.repetition,
               element.first_column,
               element.end_column};
    array.parts.push_back(std::move(element));
    return array;
  }

  Node field(const Place& outer) {
    const SchemaElement& element = take();
    const Place place = inside(outer, element);
    Node node = value(element, place);
    return element.repetition == Repetition::repeated ? array_of(std::move(node), element.name, place)
                                                      : std::move(node);
  }

  Node value(const SchemaElement& element, const Place& place) {
    if (element.children == 0 && element.physical) return scalar(element, place);
    const bool is_annotated = element.annotation == Annotation::list || element.annotation == Annotation::map;
    return is_annotated && element.children == 1 && peek().repetition == Repetition::repeated
               ? collection(element, place)
               : row(element, place);
  }

  Node scalar(const SchemaElement& element, const Place& place) {
    const std::optional<SqlType> type = type_of(element);
    const std::string lacking = element.annotation == Annotation::interval ? "INTERVAL"
                                : element.meaning.is(Meaning::Kind::decimal)
                                    ? fmt::format("DECIMAL({},{})", element.meaning.precision, element.meaning.scale)
                                    : "of Parquet's";
    if (element.physical == Physical::fixed && element.width == 0) throw damaged("a column of a fixed width has none");
    columns_.push_back({element, place.path, type.value_or(SqlType{TypeKind::string}), type ? "" : lacking,
                        place.definition, place.repetition});
    return {{element.name, columns_.back().type}, place.definition, 0, columns_.size() - 1, columns_.size()};
  }

  Node row(const SchemaElement& element, const Place& place) {
    Node node{{element.name, {TypeKind::row}}, place.definition, 0, columns_.size()};
    if (element.children == 0) throw damaged("its schema has a group with no column");
    std::set<std::string> names;
    for (size_t i = 0; i < element.children; ++i) {
      Field& own = node.parts.emplace_back(field(place)).field;
      if (own.name.empty() || !names.insert(own.name).second)
        own.name = fmt::format("{}_{}", own.name.empty() ? "column" : own.name, i + 1);
      node.field.type.fields.push_back(own);
    }
    node.end_column = columns_.size();
    return node;
  }

  /// The repeated group inside usually only wraps the element, but older writers made it the element itself.
  Node collection(const SchemaElement& outer, const Place& place) {
    const SchemaElement& repeated = take();
    const Place inner = inside(place, repeated);
    const bool wraps = repeated.children == 1 && repeated.name != "array" && repeated.name != outer.name + "_tuple" &&
                       repeated.annotation != Annotation::list;
    Node array = array_of(wraps ? field(inner) : value(repeated, inner), outer.name, inner);
    const Schema& pair = array.parts[0].field.type.fields;
    if (outer.annotation == Annotation::map && !wraps && pair.size() == 2 && !pair[0].type.is_nested())
      array.field.type = SqlType::map(pair[0].type, pair[1].type);
    return array;
  }

  std::span<const SchemaElement> rest_;
  std::vector<StoredColumn>& columns_;
};

SchemaElement scalar_element(const Field& field) {
  const SqlType& type = field.type;
  SchemaElement element{field.name, type.is(TypeKind::bigint) ? Physical::int64 : Physical::int32};
  if (type.is(TypeKind::tinyint) || type.is(TypeKind::smallint)) {
    element.annotation = Annotation::integer;
    element.bits = type.is(TypeKind::tinyint) ? 8 : 16;
  } else if (type.is(TypeKind::decimal)) {
    element.physical = type.precision > max_narrow_precision ? Physical::fixed
                       : type.precision > 9                  ? Physical::int64
                                                             : Physical::int32;
    element.width = element.physical == Physical::fixed ? sizeof(Int128) : 0;
    element.meaning = {Meaning::Kind::decimal, type.scale, type.precision};
  } else if (type.is_temporal()) {
    element.physical = type.is(TypeKind::date) ? Physical::int32 : Physical::int64;
    element.meaning = {type.is(TypeKind::date) ? Meaning::Kind::date : Meaning::Kind::instant,
                       type.precision > 3 ? 6 : 3};
  } else if (type.is_floating() || type.is(TypeKind::boolean)) {
    element.physical = type.is(TypeKind::boolean) ? Physical::boolean
                       : type.is(TypeKind::real)  ? Physical::float32
                                                  : Physical::float64;
  } else if (!type.is_integer()) {
    element.physical = Physical::bytes;
    type.is(TypeKind::json) ? void(element.meaning.kind = Meaning::Kind::json)
                            : void(element.annotation = Annotation::text);
  }
  return element;
}

void add_elements(const Field& field, std::vector<SchemaElement>& schema) {
  const SqlType& type = field.type;
  if (type.is(TypeKind::row)) {
    schema.push_back({field.name, std::nullopt, Repetition::optional, type.fields.size()});
    for (const Field& part : type.fields) add_elements(part, schema);
  } else if (type.is_collection()) {
    const bool is_map = type.is(TypeKind::map);
    schema.push_back(
        {field.name, std::nullopt, Repetition::optional, 1, 0, is_map ? Annotation::map : Annotation::list});
    schema.push_back({is_map ? "key_value" : "list", std::nullopt, Repetition::repeated, is_map ? 2U : 1U});
    if (is_map) schema.emplace_back(scalar_element(type.element->fields[0])).repetition = Repetition::required;
    add_elements(is_map ? type.element->fields[1] : Field{"element", *type.element}, schema);
  } else {
    schema.push_back(scalar_element(field));
  }
}

}  // namespace

Layout::Layout(std::span<const SchemaElement> schema) { root = LayoutBuilder(schema, columns).root(); }

std::vector<SchemaElement> schema_for(const Schema& columns) {
  std::vector<SchemaElement> schema;
  add_elements({"schema", SqlType::row(columns)}, schema);
  schema[0].repetition = Repetition::required;
  return schema;
}

}  // namespace weir::parquet
