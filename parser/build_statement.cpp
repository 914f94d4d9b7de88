#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

ast::Name name_in(Node node) { return node.get(Kind::name).name(); }

ast::Creation build_creation(Node node) {
  if (node.has(Kind::condition) && node.has(Kind::replace))
    throw UserError(ErrorCode::invalid, "OR REPLACE and IF NOT EXISTS contradict each other",
                    node.get(Kind::condition).span());
  std::vector<ast::Option> options = build_options(node);
  for (const Node partitions : node.all(Kind::partition_by)) {
    std::vector<std::string> names;
    for (const Node name : partitions.children()) names.push_back(name.name().text);
    options.push_back(
        {{std::string(ast::partition_option), partitions.span()}, {joined(names, ";"), partitions.span()}});
  }
  return {name_in(node), node.has(Kind::condition), node.has(Kind::replace), std::move(options)};
}

std::vector<ast::ColumnDefinition> build_columns(Node node) {
  std::vector<ast::ColumnDefinition> columns;
  for (const Node column : node.all(Kind::column)) {
    if (const auto type = column.find(Kind::type)) {
      columns.push_back({name_in(column), build_type(*type), column.has(Kind::not_null)});
    } else {
      columns.push_back({name_in(column), build_expression(column.get(Kind::expression))});
    }
    columns.back().loses_digits = std::ranges::any_of(column.descendants(Kind::type), loses_digits);
    if (const auto metadata = column.find(Kind::metadata)) {
      if (!column.has(Kind::type))
        throw UserError(ErrorCode::syntax, "a METADATA column needs a type", metadata->span());
      columns.back().metadata = metadata->has(Kind::string) ? metadata->get(Kind::string).name() : name_in(column);
    }
  }
  return columns;
}

std::vector<ast::Name> build_primary_key(Node node) {
  const std::vector<Node> keys = node.descendants(Kind::primary_key);
  if (keys.empty()) return {};
  if (keys.size() > 1) throw UserError(ErrorCode::invalid, "a table has only one PRIMARY KEY", keys[1].span());
  for (const Node column : node.all(Kind::column)) {
    if (column.has(Kind::primary_key)) return {name_in(column)};
  }
  if (!keys[0].has(Kind::names))
    throw UserError(ErrorCode::syntax, "PRIMARY KEY needs its columns, in brackets", keys[0].span());
  return build_names(keys[0]);
}

ast::CreateStream build_create_stream(Node node) {
  ast::CreateStream create{
      build_creation(node), build_columns(node), {}, build_primary_key(node), node.words() == "TABLE"};
  for (const Node watermark : node.all(Kind::watermark)) {
    const Node column = watermark.get(Kind::reference);
    if (create.watermark) throw UserError(ErrorCode::invalid, "a stream has only one WATERMARK", watermark.span());
    if (column.children().size() > 1) {
      throw unsupported("a WATERMARK on a nested field", column.span(),
                        fmt::format("declare a column such as: ts AS {}", column.text()));
    }
    create.watermark = {name_in(column), build_expression(watermark.get(Kind::expression))};
  }
  return create;
}

ast::CreateAggregate build_create_aggregate(Node node) {
  const std::vector<Node> fields = node.all(Kind::fields);
  const std::vector<ast::ValuesRow> steps = build_values(node);
  return {build_creation(node),
          build_columns(fields[0]),
          build_columns(fields[1]),
          steps[0],
          steps[1],
          steps[2],
          build_expression(node.get(Kind::expression))};
}

ast::CreateSink build_insert_query(Node node) {
  const ast::Name table = name_in(node);
  const ast::Option choice{{std::string(ast::existing_rows_option), table.span},
                           {node.has(Kind::overwrite) ? "delete" : "keep", table.span}};
  return {{{"insert_into_" + table.text, table.span}, false, false, {choice}},
          build_inserted_query(node),
          table,
          build_names(node)};
}

ast::CreateFunction build_create_function(Node node) {
  const std::optional<Node> parameters = node.find(Kind::fields);
  return {build_creation(node), parameters ? build_columns(*parameters) : std::vector<ast::ColumnDefinition>{},
          build_type(node.get(Kind::type)), build_expression(node.get(Kind::expression))};
}

ast::Update build_update(Node node) {
  ast::Update update{name_in(node), alias_of(node), {}, clause_of(node, Kind::where)};
  for (const Node assignment : node.all(Kind::assignment))
    update.assignments.push_back({name_in(assignment), build_expression(assignment.get(Kind::expression))});
  return update;
}

/// For a file, an option that is spelt as in PostgreSQL gets its name in Weir.
ast::Option build_copy_option(Node node, bool is_for_file) {
  static const std::map<std::string, std::string> names{{"COMPRESSION", "parquet.compression"},
                                                        {"DELIMITER", "csv.field-delimiter"},
                                                        {"ENCODING", "encoding"},
                                                        {"ESCAPE", "csv.escape-character"},
                                                        {"FORMAT", "format"},
                                                        {"HEADER", "csv.header"},
                                                        {"NULL", "null-values"},
                                                        {"QUOTE", "csv.quote-character"}};
  const std::vector<Node> parts = node.children();
  ast::Option option{parts[0].name(), parts.size() > 1 ? parts[1].name() : ast::Name{"true", node.span()}};
  if (node.has(Kind::escaped_string)) option.value.text = unescaped_text(parts[1]);
  if (parts.size() == 1 && !same_name(option.key.text, "HEADER") && !same_name(option.key.text, "FREEZE"))
    option = {{"format", node.span()}, option.key};
  const auto known = names.find(upper_case(option.key.text));
  if (known != names.end() && is_for_file) option.key.text = known->second;
  return option;
}

/// `SELECT columns FROM source`.
ast::TableSource with_only(const std::vector<ast::Name>& columns, ast::TableSource source, Span span) {
  if (columns.empty()) return source;
  const auto query = std::make_shared<ast::Query>();
  for (const ast::Name& name : columns)
    query->items.push_back({ast::Expr{ast::Reference{{name}}, name.span}, std::nullopt, false, name.span});
  query->from = {std::move(source), std::nullopt, std::nullopt};
  query->span = span;
  return query;
}

decltype(ast::Statement::node) build_copy(Node node) {
  const std::optional<Node> path = node.find(Kind::string);
  const std::optional<Node> subscribe = node.find(Kind::subscribe);
  const std::vector<ast::Name> columns = build_names(node);
  std::vector<ast::Option> options;
  for (const Node option : node.all(Kind::option)) options.push_back(build_copy_option(option, path.has_value()));
  ast::TableSource source = build_source(subscribe.value_or(node));
  if (subscribe && path)
    throw UserError(ErrorCode::syntax, "a subscription can be copied only TO STDOUT", path->span());
  if (node.words() == "TO") {
    source = with_only(columns, std::move(source), node.span());
    if (path) return ast::CopyTo{std::move(source), {path->name(), std::move(options)}};
    return ast::CopyOut{std::move(source), std::move(options),
                        subscribe ? std::optional{subscribe->span()} : std::nullopt};
  }
  const auto* stream = std::get_if<ast::TableName>(&source);
  if (stream == nullptr || stream->late)
    throw UserError(ErrorCode::syntax, "COPY … FROM needs the name of a stream or a table", node.children()[0].span());
  if (!path) return ast::CopyIn{stream->name, columns, std::move(options)};
  if (!columns.empty())
    throw unsupported("a list of columns in COPY from a file", columns[0].span, "a header can name them");
  return ast::CopyFrom{stream->name, {path->name(), std::move(options)}};
}

ast::ObjectKind object_kind(Node node) {
  const std::string word = node.words();
  if (word.starts_with("AGGREGATE")) return ast::ObjectKind::aggregate;
  if (word.starts_with("FUNCTION")) return ast::ObjectKind::function;
  if (word.starts_with("VIEW")) return ast::ObjectKind::view;
  return word.starts_with("SINK") ? ast::ObjectKind::sink : ast::ObjectKind::stream;
}

}  // namespace

decltype(ast::Statement::node) build_statement(Node node) {
  if (auto statement = build_session_statement(node)) return std::move(*statement);
  switch (node.kind()) {
    case Kind::create_stream:
      if (const auto query = node.find(Kind::query))
        return ast::CreateTableAs{build_create_stream(node), build_query(*query)};
      return build_create_stream(node);
    case Kind::create_function:
      return build_create_function(node);
    case Kind::update:
      return build_update(node);
    case Kind::copy:
      return build_copy(node);
    case Kind::summarize:
      return ast::Summarize{build_source(node)};
    case Kind::create_view:
      return ast::CreateView{build_creation(node), node.has(Kind::materialized), build_renamed_query(node)};
    case Kind::create_sink:
      return ast::CreateSink{build_creation(node), build_source(node)};
    case Kind::create_aggregate:
      return build_create_aggregate(node);
    case Kind::alter:
      if (const auto key = node.descendants(Kind::primary_key); !key.empty())
        throw unsupported("adding a PRIMARY KEY", key[0].span());
      return ast::AlterStream{name_in(node), build_columns(node), build_options(node)};
    case Kind::alter_sink:
      return ast::AlterSink{name_in(node), build_options(node)};
    case Kind::savepoint:
      return ast::Savepoint{node.get(Kind::string).name()};
    case Kind::insert:
      if (!node.descendants(Kind::subquery).empty())
        return ast::InsertQuery{name_in(node), build_names(node),
                                std::make_shared<const ast::Query>(build_values_query(node))};
      return ast::Insert{name_in(node), build_names(node), build_values(node)};
    case Kind::insert_query:
      return build_insert_query(node);
    case Kind::show_functions:
      return ast::ShowFunctions{};
    case Kind::explain:
      return ast::Explain{build_source(node), node.has(Kind::analyze)};
    case Kind::subscribe:
      return ast::Subscribe{build_source(node)};
    case Kind::advance:
      return ast::AdvanceWatermark{name_in(node), build_expression(node.get(Kind::expression))};
    case Kind::show:
      return ast::Show{object_kind(node)};
    case Kind::show_create:
      return ast::ShowCreate{name_in(node)};
    case Kind::describe:
      return ast::Describe{build_source(node)};
    case Kind::drop:
      return ast::Drop{object_kind(node), name_in(node), node.has(Kind::condition), node.has(Kind::cascade)};
    case Kind::checkpoint:
      return ast::Checkpoint{};
    case Kind::cancel:
      return ast::Cancel{{std::string(node.get(Kind::number).text()), node.get(Kind::number).span()}};
    case Kind::set:
      return node.has(Kind::option) ? ast::Set{build_option(node.get(Kind::option))} : ast::Set{};
    default:
      return ast::Select{build_query(node)};
  }
}

}  // namespace weir::syntax
