#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/expression_binder.h"
#include "planner/bind/function_binder.h"
#include "planner/bind/stream_options.h"

namespace weir {
namespace {

bool is_proctime(const ast::Expr& expr) {
  const auto* call = std::get_if<ast::Call>(&expr.node);
  return call != nullptr && reads_clock(call->name.text) && !same_name(call->name.text, "CURRENT_DATE") &&
         call->arguments.empty() && !call->star;
}

Shape bind_input(const ast::CreateStream& create, StreamDefinition& stream) {
  Shape input;
  std::set<std::string> names;
  for (const ast::ColumnDefinition& column : create.columns) {
    if (!names.insert(column.name.text).second) {
      throw UserError(ErrorCode::already_exists,
                      fmt::format("the column {} is declared twice", shown(column.name.text)), column.name.span);
    }
    const auto* type = std::get_if<SqlType>(&column.definition);
    if (type == nullptr || column.metadata) continue;
    const size_t leaf = input.add({column.name.text, *type});
    if (column.not_null) stream.not_null.push_back(leaf);
  }
  if (input.schema.empty())
    throw UserError(ErrorCode::invalid, "a stream needs a column that is not computed", create.name.span);
  if (!create.primary_key.empty()) {
    if (std::ranges::any_of(input.schema, [](const Field& field) { return same_name(field.name, op_field); }))
      throw UserError(ErrorCode::invalid, "in a table, the name _op is for rows that delete", create.name.span);
    input.add({std::string(op_field), {TypeKind::string}});
  }
  stream.input = input.schema;
  return input;
}

Bound bind_metadata(const ast::ColumnDefinition& column, const ExpressionBinder& binder, StreamDefinition& stream) {
  const ast::Name& key = column.metadata.value();
  const Options options(stream.statement.options, column.name.span);
  const ConnectorSignature* source =
      binder.builtins().connector(options.text("connector", ""), ConnectorSignature::Role::source);
  if (source == nullptr || source->metadata.empty())
    throw UserError(ErrorCode::invalid, "a METADATA column needs a stream that reads Kafka or files", key.span);
  const std::optional<size_t> offered = find_field(source->metadata, key.text);
  if (!offered)
    throw UserError(ErrorCode::unknown_name,
                    fmt::format("the connector '{}' has no metadata {}", source->name, shown(key.text)), key.span,
                    suggestion(key.text, names_of(source->metadata)));
  const Field& field = source->metadata[*offered];
  if (!find_field(stream.metadata, field.name)) stream.metadata.push_back(field);
  const auto index = static_cast<int64_t>(find_field(stream.metadata, field.name).value());
  return binder.cast_to(Bound::scalar(Expr::call(std::string(metadata_function), {bigint_constant(index)}, field.type)),
                        std::get<SqlType>(column.definition), false, column.name.span);
}

/// Lets computed columns read those of `METADATA`.
ExpressionBinder with_metadata(const ast::CreateStream& create, const ExpressionBinder& binder,
                               StreamDefinition& stream) {
  return binder.with_hook([&create, binder, &stream](const ast::Expr& expr) -> std::optional<Bound> {
    const ast::Name* name = bare_name(expr);
    if (name == nullptr || binder.knows(expr)) return std::nullopt;
    const auto column = std::ranges::find_if(create.columns, [name](const ast::ColumnDefinition& each) {
      return each.metadata && same_name(each.name.text, name->text);
    });
    return column != create.columns.end() ? std::optional{bind_metadata(*column, binder, stream)} : std::nullopt;
  });
}

void bind_columns(const ast::CreateStream& create, const ExpressionBinder& binder, StreamDefinition& stream) {
  Schema schema;
  // It comes first, so that it keeps its place in the log when columns are added.
  if (!create.primary_key.empty()) {
    schema.push_back(stream.input.back());
    stream.columns.emplace_back(binder.bind_column(stream.input.size() - 1, {}).leaves[0]);
  }
  size_t next_input = 0;
  for (const ast::ColumnDefinition& column : create.columns) {
    const auto* computed = std::get_if<ast::Expr>(&column.definition);
    if (computed != nullptr && is_proctime(*computed)) {
      schema.push_back({column.name.text, SqlType::timestamp(3)});
      stream.columns.emplace_back();
      continue;
    }
    const Bound bound = computed != nullptr ? with_metadata(create, binder, stream).bind(*computed)
                        : column.metadata   ? bind_metadata(column, binder, stream)
                                            : binder.bind_column(next_input++, column.name.span);
    schema.push_back({column.name.text, bound.type});
    stream.columns.insert(stream.columns.end(), bound.leaves.begin(), bound.leaves.end());
  }
  stream.shape = numbered_rows(schema);
  for (size_t leaf = 0; leaf < stream.columns.size(); ++leaf) {
    if (!stream.columns[leaf]) stream.shape.traits[leaf].basis = TimeBasis::processing;
  }
}

/// A table's own columns `_op`, which is computed, and `__deleted` can delete too.
void bind_deleting_columns(const ExpressionBinder& binder, StreamDefinition& stream) {
  const Shape& shape = stream.shape;
  Expr& op = stream.columns[StreamDefinition::op_leaf].value();
  for (size_t column = 1; column < shape.schema.size(); ++column) {
    const auto& [name, type] = shape.schema[column];
    const std::optional<Expr>& value = stream.columns[shape.offsets[column]];
    const bool can_delete = same_name(name, op_field) || same_name(name, deleted_field);
    if (!can_delete || !value || (!type.is(TypeKind::string) && !type.is(TypeKind::boolean))) continue;
    const Expr text = Expr::call("LOWER", {binder.converted(*value, op.type)}, op.type);
    const Expr deletes = predicate("=", {text, Expr::constant(same_name(name, op_field) ? "delete" : "true", op.type)});
    op = Expr::call("CASE", {deletes, Expr::constant("delete", op.type), op}, op.type);
  }
}

void bind_key(const ast::CreateStream& create, const ExpressionBinder& binder, StreamDefinition& stream) {
  stream.shape.schema.erase(stream.shape.schema.begin());
  stream.shape.offsets.erase(stream.shape.offsets.begin());
  const bool is_nullable = Options(create.options, create.name.span).flag(StreamDefinition::nullable_key_option);
  for (const ast::Name& name : create.primary_key) {
    const size_t leaf = binder.bind_scalar({ast::Reference{{name}}, name.span}).column;
    const std::optional<Expr>& source = stream.columns[leaf];
    if (!source || std::ranges::count(stream.key, leaf) > 0)
      throw UserError(ErrorCode::invalid, "a PRIMARY KEY cannot have a PROCTIME() column, or any twice", name.span);
    if (source->is_column() && !is_nullable) stream.not_null.push_back(source->column);
    stream.key.push_back(leaf);
  }
}

void bind_watermark(const ast::Watermark& watermark, const ExpressionBinder& binder, StreamDefinition& stream) {
  const Expr column = binder.bind_scalar({ast::Reference{{watermark.column}}, watermark.column.span});
  const Expr value = with_fixed_days(binder.bind_scalar(watermark.expr));
  // Flink's way to stamp generated rows. Their windows close by the clock.
  if (column.is_column() && !stream.columns[column.column]) return;
  for (const Expr* expr : {&column, &value}) {
    if (!expr->type.is(TypeKind::timestamp)) {
      throw UserError(ErrorCode::type_mismatch, "a WATERMARK needs a TIMESTAMP, not " + to_string(expr->type),
                      expr->span, "a TIMESTAMP column also reads epoch numbers");
    }
    for_each_column(*expr, [&](size_t leaf) {
      if (!stream.columns[leaf])
        throw UserError(ErrorCode::invalid, "a PROCTIME() column needs no WATERMARK", expr->span);
    });
  }
  stream.shape.traits[column.column].basis = TimeBasis::event;
  stream.event_time = {column.column, value};
}

/// Rows that differ only in their nanoseconds would become one.
void check_keys_are_exact(const ast::CreateStream& create, const StreamDefinition& stream) {
  std::vector<size_t> leaves = stream.key;
  if (stream.dedup) leaves.insert(leaves.end(), stream.dedup->key.begin(), stream.dedup->key.end());
  const auto check = [&](const Field& leaf) {
    const auto column = std::ranges::find_if(create.columns, [&](const ast::ColumnDefinition& each) {
      return each.loses_digits && (leaf.name == each.name.text || leaf.name.starts_with(each.name.text + '.'));
    });
    const auto is_time = [](const SqlType& type) { return type.is(TypeKind::timestamp); };
    if (column == create.columns.end() || leaf.type.is(TypeKind::row) || !any_type(leaf.type, is_time)) return;
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} cannot be in a key, because a TIMESTAMP keeps only microseconds", shown(leaf.name)),
                    column->name.span,
                    "send the nanoseconds since 1970 as a BIGINT, or declare or CAST it as TIMESTAMP(6)");
  };
  const Schema input = leaves_of(stream.input);
  for (const size_t leaf : leaves) {
    check(stream.shape.leaves[leaf]);
    for_each_column(stream.columns[leaf].value(), [&](size_t source) { check(input[source]); });
  }
}

}  // namespace

StreamDefinition bind_stream(const ast::CreateStream& create, const Catalog& catalog, const Settings& settings) {
  StreamDefinition stream;
  stream.name = create.name.text;
  stream.zone = settings.zone;
  stream.statement = create;
  const Shape input = bind_input(create, stream);
  bind_columns(create, with_built_ins_only(catalog, settings.zone, {input, stream.name}), stream);
  const ExpressionBinder columns = with_built_ins_only(catalog, settings.zone, {stream.shape, stream.name});
  // In dialect 1, they are columns like any other.
  if (!create.primary_key.empty() && catalog.builtins().dialect > 1) bind_deleting_columns(columns, stream);
  if (!create.primary_key.empty()) bind_key(create, columns, stream);
  if (create.watermark) bind_watermark(*create.watermark, columns, stream);
  bind_stream_options({create.options, create.name.span}, catalog.builtins(), stream);
  if (create.says_table && !create.watermark && stream.key.empty() && stream.connector.empty() &&
      !stream.options.has("retention"))
    stream.retention = forever;
  check_keys_are_exact(create, stream);
  return stream;
}

StreamDefinition bind_alteration(const ast::AlterStream& alter, const StreamDefinition& stream,
                                 const Catalog& catalog) {
  ast::CreateStream create = stream.statement;
  for (const ast::ColumnDefinition& column : alter.columns) {
    // A stored view may spell the old column in the new one's way, and would then read that.
    if (find_field(stream.shape.schema, column.name.text))
      throw UserError(ErrorCode::already_exists,
                      fmt::format("the stream already has a column that is called {}", shown(column.name.text)),
                      column.name.span);
    create.columns.push_back(column);
  }
  // All but the new parts were written in another script.
  create.name.span = alter.name.span;
  for (ast::ColumnDefinition& column : std::span(create.columns).first(stream.statement.columns.size()))
    column.name.span = alter.name.span;
  for (ast::Option& option : create.options) option.key.span = option.value.span = alter.name.span;

  const Options changes(alter.options, alter.name.span);
  std::vector<std::string> alterable = alterable_option_names();
  if (const ConnectorSignature* source =
          catalog.builtins().connector(stream.connector, ConnectorSignature::Role::source))
    alterable.insert(alterable.end(), source->alterable.begin(), source->alterable.end());
  for (const ast::Option& option : alter.options) {
    const bool is_own = std::ranges::count(alterable, lower_case(option.key.text)) > 0;
    if (same_name(option.key.text, "connector") || (!is_own && stream.options.has(option.key.text)))
      throw UserError(ErrorCode::invalid, "where a stream's rows come from cannot be altered", option.key.span);
  }
  changes.check_known(alterable);
  std::erase_if(create.options, [&](const ast::Option& option) { return changes.has(option.key.text); });
  create.options.insert(create.options.end(), alter.options.begin(), alter.options.end());
  StreamDefinition altered = bind_stream(create, catalog, {stream.zone});
  if (altered.text.is_change_feed != stream.text.is_change_feed)
    throw UserError(ErrorCode::invalid, "a table cannot be altered to or from one of Debezium's formats",
                    alter.name.span, "create a new table");
  return altered;
}

}  // namespace weir
