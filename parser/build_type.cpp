#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "parser/builders.h"
#include "parser/parser.h"
#include "parser/value/decimal.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

struct TypeName {
  std::string_view name;
  TypeKind kind;
};

constexpr auto type_names = std::to_array<TypeName>({
    {"BOOLEAN", TypeKind::boolean},
    {"BOOL", TypeKind::boolean},
    {"TINYINT", TypeKind::tinyint},
    {"SMALLINT", TypeKind::smallint},
    {"INT", TypeKind::integer},
    {"INTEGER", TypeKind::integer},
    {"BIGINT", TypeKind::bigint},
    {"INT2", TypeKind::smallint},
    {"INT4", TypeKind::integer},
    {"INT8", TypeKind::bigint},
    {"FLOAT4", TypeKind::real},
    {"FLOAT8", TypeKind::double_precision},
    {"FLOAT", TypeKind::real},
    {"REAL", TypeKind::real},
    {"DOUBLE", TypeKind::double_precision},
    {"DECIMAL", TypeKind::decimal},
    {"DEC", TypeKind::decimal},
    {"NUMERIC", TypeKind::decimal},
    {"STRING", TypeKind::string},
    {"VARCHAR", TypeKind::string},
    {"TEXT", TypeKind::string},
    {"CHAR", TypeKind::string},
    {"CHARACTER", TypeKind::string},
    {"DATE", TypeKind::date},
    {"TIMESTAMP", TypeKind::timestamp},
    {"TIMESTAMP_LTZ", TypeKind::timestamp},
    {"TIMESTAMPTZ", TypeKind::timestamp},
    {"JSON", TypeKind::json},
    {"JSONB", TypeKind::json},
    {"OID", TypeKind::bigint},
    {"NAME", TypeKind::string},
    {"BPCHAR", TypeKind::string},
});

TypeKind kind_named(const ast::Name& name) {
  std::vector<std::string> known;
  for (const TypeName& candidate : type_names) {
    if (same_name(candidate.name, name.text)) return candidate.kind;
    known.emplace_back(candidate.name);
  }
  for (const std::string_view missing : {"TIME", "BYTES", "BINARY", "VARBINARY", "MULTISET", "INTERVAL", "UUID",
                                         "BYTEA", "BLOB", "SERIAL", "BIGSERIAL"}) {
    if (same_name(missing, name.text)) throw unsupported(fmt::format("the type {}", missing), name.span);
  }
  throw UserError(ErrorCode::unknown_name, "no type " + shown(name.text), name.span, suggestion(name.text, known))
      .with_sql_state("42704");
}

int parameter(Node number, std::string_view what, int least, int most) {
  const ParsedDecimal parsed = parse_decimal(number.text(), 10, 0);
  if (parsed.status == ParsedDecimal::Status::exact && parsed.value >= least && parsed.value <= most) {
    return static_cast<int>(parsed.value);
  }
  throw UserError(ErrorCode::invalid, fmt::format("{} must be from {} to {}", what, least, most), number.span());
}

SqlType build_row_type(Node node) {
  SqlType row{TypeKind::row};
  std::set<std::string> names;
  for (const Node field : node.all(Kind::field)) {
    const ast::Name name = field.get(Kind::name).name();
    if (!names.insert(name.text).second) {
      throw UserError(ErrorCode::already_exists, fmt::format("the field {} is declared twice", shown(name.text)),
                      name.span);
    }
    row.fields.push_back({name.text, build_type(field.get(Kind::type))});
  }
  return row;
}

SqlType build_collection_type(Node node) {
  const std::vector<Node> parts = node.all(Kind::type);
  SqlType first = build_type(parts[0]);
  if (parts.size() == 1) return SqlType::array(std::move(first));
  if (first.is_nested())
    throw UserError(ErrorCode::invalid, "the key of a MAP cannot be a ROW, an ARRAY, a MAP or JSON", parts[0].span());
  return SqlType::map(std::move(first), build_type(parts[1]));
}

size_t depth_of(const SqlType& type) {
  size_t below = type.element ? depth_of(*type.element) : 0;
  for (const Field& field : type.fields) below = std::max(below, depth_of(field.type));
  return below + 1;
}

SqlType build_scalar_type(Node node) {
  SqlType type{kind_named(node.get(Kind::name).name())};
  const std::vector<Node> numbers = node.all(Kind::number);
  size_t allowed = 0;
  if (type.is(TypeKind::decimal)) {
    allowed = 2;
    if (numbers.empty()) return SqlType::decimal(max_decimal_precision, 9);
    type.precision = parameter(numbers[0], "a DECIMAL's precision", 1, max_decimal_precision);
    type.scale = numbers.size() < 2 ? 0 : parameter(numbers[1], "this DECIMAL's scale", 0, type.precision);
  } else if (type.is(TypeKind::timestamp)) {
    allowed = 1;
    type.precision = numbers.empty() ? 6 : std::min(6, parameter(numbers[0], "a TIMESTAMP's precision", 0, 9));
  } else if (type.is(TypeKind::string)) {
    allowed = 1;
  } else if (type.is(TypeKind::real) && !numbers.empty()) {
    allowed = 1;
    if (parameter(numbers[0], "a FLOAT's precision in bits", 1, 53) > 24) type = {TypeKind::double_precision};
  }
  if (numbers.size() > allowed) {
    throw UserError(ErrorCode::invalid, "too many parameters for this type", numbers[allowed].span());
  }
  return type;
}

}  // namespace

bool loses_digits(Node type) {
  const std::optional<Node> digits = type.find(Kind::number);
  return digits && build_scalar_type(type).is(TypeKind::timestamp) &&
         parameter(*digits, "a TIMESTAMP's precision", 0, 9) > 6;
}

SqlType build_type(Node node) {
  SqlType type = node.has(Kind::field)  ? build_row_type(node)
                 : node.has(Kind::type) ? build_collection_type(node)
                                        : build_scalar_type(node);
  const size_t suffixes = node.all(Kind::array).size();
  if (suffixes > 0 && depth_of(type) + suffixes > node.most_nesting())
    throw nested_too_deeply(node.span(), node.most_nesting());
  for (size_t i = 0; i < suffixes; ++i) type = SqlType::array(std::move(type));
  return type;
}

}  // namespace weir::syntax
