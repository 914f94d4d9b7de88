#include "planner/bind/insert_binder.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "parser/value/text.h"
#include "planner/bind/expression_binder.h"
#include "planner/bind/parameters.h"

namespace weir {
namespace {

/// `type` with the names of the fields of `target`, which they meet by position. Nothing if the two differ in form.
std::optional<SqlType> named_like(SqlType type, const SqlType& target) {
  if (!type.is_nested() || type.is(TypeKind::json) || target.is(TypeKind::json) || target.is(TypeKind::string))
    return type;
  if (type.kind != target.kind || type.fields.size() != target.fields.size()) return std::nullopt;
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const std::optional<SqlType> field = named_like(type.fields[i].type, target.fields[i].type);
    if (!field) return std::nullopt;
    type.fields[i] = {target.fields[i].name, *field};
  }
  const std::optional<SqlType> element = type.element ? named_like(*type.element, *target.element) : SqlType{};
  if (element && type.element) type.element = std::make_shared<const SqlType>(*element);
  return element ? std::optional{type} : std::nullopt;
}

/// A nested value is stored by way of its JSON text, in which fields go by name.
Bound spelt_for(Bound value, const SqlType& target, const ExpressionBinder& binder, Span span) {
  const bool is_text = value.type.is(TypeKind::string) || value.type.is(TypeKind::json);
  const bool takes_any = target.is(TypeKind::json) || target.is(TypeKind::string);
  if (is_text ? target.is(TypeKind::row) : takes_any) return binder.cast_to(std::move(value), target, false, span);
  if (is_text || value.type.is(TypeKind::row) || (!value.type.is_collection() && !target.is_collection())) return value;
  const std::optional<SqlType> named = value.type.is_collection() ? named_like(value.type, target) : std::nullopt;
  return binder.cast_to(std::move(value), named.value_or(target), false, span);
}

/// Writes the leaves of `given` from `leaf` on.
void assign(const Bound& given, const Field& target, const ExpressionBinder& binder, Span span,
            InsertRow::iterator leaf) {
  if (given.type.is(TypeKind::null)) return;
  const Bound value = spelt_for(given, target.type, binder, span);
  if (value.type.fields.size() != target.type.fields.size()) {
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("the column {} is {}, but the value is {}", shown(target.name), to_string(target.type),
                                to_string(value.type)),
                    span);
  }
  const bool needs_cast = target.type.is_temporal() && value.type.is_temporal();
  *leaf++ = needs_cast ? binder.converted(value.leaves[0], target.type) : value.leaves[0];
  for (size_t i = 0; i < target.type.fields.size(); ++i) {
    assign(field_of(value, i), target.type.fields[i], binder, span, leaf);
    leaf += static_cast<ptrdiff_t>(leaf_count(target.type.fields[i].type));
  }
}

}  // namespace

std::vector<size_t> target_fields(const std::vector<ast::Name>& columns, const StreamDefinition& stream) {
  std::vector<size_t> fields(columns.empty() ? stream.positional_fields() : 0);
  std::iota(fields.begin(), fields.end(), size_t{0});
  for (const ast::Name& name : columns) {
    const auto field = find_field(stream.input, name.text);
    if (!field && find_field(stream.shape.schema, name.text)) {
      throw UserError(ErrorCode::invalid, fmt::format("the column {} is computed", shown(name.text)), name.span);
    }
    if (!field) {
      throw UserError(ErrorCode::unknown_name, "no column " + shown(name.text) + " in " + stream.name, name.span,
                      suggestion(name.text, names_of(stream.input)))
          .with_sql_state("42703");
    }
    if (std::ranges::find(fields, *field) != fields.end()) {
      throw UserError(ErrorCode::invalid, fmt::format("the column {} is listed twice", shown(name.text)), name.span);
    }
    fields.push_back(*field);
  }
  return fields;
}

std::vector<InsertRow> bind_insert(const ast::Insert& insert, const StreamDefinition& stream, const Builtins& builtins,
                                   const Settings& settings) {
  const Shape nothing;
  const ExpressionBinder binder(builtins, settings.zone, {nothing, ""}, {settings.now});
  const std::vector<size_t> fields = target_fields(insert.columns, stream);
  const std::vector<size_t> offsets = offsets_of(stream.input);

  const size_t width = leaf_count(stream.input);
  std::vector<InsertRow> rows;
  for (const ast::ValuesRow& row : insert.rows) {
    if (row.values.size() != fields.size()) {
      throw UserError(
          ErrorCode::invalid,
          fmt::format("this row has {} for {}", counted(row.values.size(), "value"), counted(fields.size(), "column")),
          row.span);
    }
    InsertRow& leaves = rows.emplace_back(width);
    for (size_t i = 0; i < fields.size(); ++i) {
      assume_type(row.values[i], stream.input[fields[i]].type);
      assign(binder.bind(row.values[i]), stream.input[fields[i]], binder, row.values[i].span,
             leaves.begin() + static_cast<ptrdiff_t>(offsets[fields[i]]));
    }
  }
  return rows;
}

InsertRow bind_insert_columns(const Shape& rows, size_t first, std::span<const size_t> fields,
                              const StreamDefinition& stream, const Builtins& builtins, const TimeZone& zone,
                              Span span) {
  const ExpressionBinder binder(builtins, zone, {rows, ""});
  const std::vector<size_t> offsets = offsets_of(stream.input);
  InsertRow leaves(leaf_count(stream.input));
  for (const size_t field : fields)
    assign(binder.bind_column(first++, span), stream.input[field], binder, span,
           leaves.begin() + static_cast<ptrdiff_t>(offsets[field]));
  return leaves;
}

Expr bind_instant(const ast::Expr& expr, const Builtins& builtins, const Settings& settings) {
  const Shape nothing;
  const ExpressionBinder binder(builtins, settings.zone, {nothing, ""}, {settings.now});
  Expr bound = binder.bind_scalar(expr);
  if (!bound.type.is_temporal() && !bound.type.is(TypeKind::string)) {
    throw UserError(ErrorCode::type_mismatch, "expected a TIMESTAMP, not " + to_string(bound.type), expr.span);
  }
  return binder.converted(std::move(bound), SqlType::timestamp(6));
}

}  // namespace weir
