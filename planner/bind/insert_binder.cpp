#include "planner/bind/insert_binder.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "parser/value/text.h"
#include "planner/bind/expression_binder.h"

namespace weir {
namespace {

/// Writes the leaves of `value` from `leaf` on.
void assign(const Bound& value, const Field& target, const ExpressionBinder& binder, Span span,
            InsertRow::iterator leaf) {
  if (value.type.is(TypeKind::null)) return;
  if (value.type.fields.size() != target.type.fields.size()) {
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("the column {} is {}, but the value is {}", shown(target.name), to_string(target.type),
                                to_string(value.type)),
                    span);
  }
  const bool needs_cast = target.type.is(TypeKind::string) || (target.type.is_temporal() && value.type.is_temporal());
  *leaf++ = needs_cast ? binder.converted(value.leaves[0], target.type) : value.leaves[0];
  for (size_t i = 0; i < target.type.fields.size(); ++i) {
    assign(field_of(value, i), target.type.fields[i], binder, span, leaf);
    leaf += static_cast<ptrdiff_t>(leaf_count(target.type.fields[i].type));
  }
}

}  // namespace

std::vector<size_t> target_fields(const std::vector<ast::Name>& columns, const StreamDefinition& stream) {
  std::vector<size_t> fields(columns.empty() ? positional_fields(stream.input) : 0);
  std::iota(fields.begin(), fields.end(), size_t{0});
  for (const ast::Name& name : columns) {
    const auto field = find_field(stream.input, name.text);
    if (!field && find_field(stream.shape.schema, name.text)) {
      throw UserError(ErrorCode::invalid, fmt::format("the column {} is computed", shown(name.text)), name.span);
    }
    if (!field) {
      throw UserError(ErrorCode::unknown_name, "no column " + shown(name.text) + " in " + stream.name, name.span,
                      suggestion(name.text, names_of(stream.input)));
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
  Shape input;
  for (const Field& field : stream.input) input.add(field);

  std::vector<InsertRow> rows;
  for (const ast::ValuesRow& row : insert.rows) {
    if (row.values.size() != fields.size()) {
      throw UserError(
          ErrorCode::invalid,
          fmt::format("this row has {} for {}", counted(row.values.size(), "value"), counted(fields.size(), "column")),
          row.span);
    }
    InsertRow& leaves = rows.emplace_back(input.leaves.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      assign(binder.bind(row.values[i]), stream.input[fields[i]], binder, row.values[i].span,
             leaves.begin() + static_cast<ptrdiff_t>(input.offsets[fields[i]]));
    }
  }
  return rows;
}

InsertRow bind_insert_columns(const Shape& rows, size_t first, std::span<const size_t> fields,
                              const StreamDefinition& stream, const Builtins& builtins, const TimeZone& zone,
                              Span span) {
  const ExpressionBinder binder(builtins, zone, {rows, ""});
  Shape input;
  for (const Field& field : stream.input) input.add(field);
  InsertRow leaves(input.leaves.size());
  for (const size_t field : fields)
    assign(binder.bind_column(first++, span), stream.input[field], binder, span,
           leaves.begin() + static_cast<ptrdiff_t>(input.offsets[field]));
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
