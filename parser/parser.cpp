#include "parser/parser.h"

#include <fmt/core.h>

#include "parser/syntax_tree.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using syntax::Kind;
using syntax::Node;

ast::Name name_in(Node node) { return node.get(Kind::name).name(); }

ast::Option build_option(Node node) {
  const std::vector<Node> strings = node.children();
  return {strings[0].name(), strings[1].name()};
}

ast::Creation build_creation(Node node) {
  ast::Creation creation{name_in(node), node.has(Kind::condition), {}};
  for (const Node option : node.all(Kind::option)) creation.options.push_back(build_option(option));
  return creation;
}

ast::CreateStream build_create_stream(Node node) {
  ast::CreateStream create{build_creation(node), {}, {}};
  for (const Node column : node.all(Kind::column)) {
    if (const auto type = column.find(Kind::type)) {
      create.columns.push_back({name_in(column), build_type(*type), column.has(Kind::not_null)});
    } else {
      create.columns.push_back({name_in(column), build_expression(column.get(Kind::expression))});
    }
  }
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

ast::Insert build_insert(Node node) {
  const std::vector<Node> names = node.all(Kind::name);
  ast::Insert insert{names[0].name(), {}, {}};
  for (size_t i = 1; i < names.size(); ++i) insert.columns.push_back(names[i].name());
  for (const Node row : node.all(Kind::values_row)) insert.rows.push_back({build_expressions(row), row.span()});
  return insert;
}

ast::ObjectKind object_kind(Node node) {
  const std::string word = node.words();
  if (word.starts_with("VIEW")) return ast::ObjectKind::view;
  return word.starts_with("SINK") ? ast::ObjectKind::sink : ast::ObjectKind::stream;
}

decltype(ast::Statement::node) build_statement(Node node) {
  switch (node.kind()) {
    case Kind::create_stream:
      return build_create_stream(node);
    case Kind::create_view:
      return ast::CreateView{build_creation(node), node.has(Kind::materialized), build_query(node.get(Kind::query))};
    case Kind::create_sink:
      return ast::CreateSink{build_creation(node), build_source(node)};
    case Kind::insert:
      return build_insert(node);
    case Kind::explain:
      return ast::Explain{build_source(node)};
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
    case Kind::set:
      return node.has(Kind::option) ? ast::Set{build_option(node.get(Kind::option))} : ast::Set{};
    default:
      return ast::Select{build_query(node)};
  }
}

void check_text(std::string_view script) {
  if (script.size() > max_sql_bytes) {
    throw UserError(ErrorCode::limit, fmt::format("the SQL text is over the limit of {} MiB", max_sql_bytes >> 20U));
  }
  for (size_t offset = 0; offset < script.size();) {
    const size_t size = utf8_sequence_size(script.substr(offset));
    if (size == 0 || script[offset] == '\0') {
      throw UserError(ErrorCode::syntax, "the SQL text is not valid UTF-8", Span{offset, offset + 1});
    }
    offset += size;
  }
}

}  // namespace

std::vector<ast::Statement> parse_script(std::string_view script) {
  check_text(script);
  const std::vector<syntax::Entry> entries = syntax::recognize(script);
  std::vector<ast::Statement> statements;
  for (const Node node : Node(script, entries.data()).children())
    statements.push_back({build_statement(node), node.span()});
  return statements;
}

UserError nested_too_deeply(Span span) {
  return {ErrorCode::limit, fmt::format("the SQL is nested deeper than the limit of {} levels", max_sql_nesting), span};
}

}  // namespace weir
