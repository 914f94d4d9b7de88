#include "parser/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parser/builders.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using syntax::Kind;
using syntax::Node;

ast::FileUse file_use_of(Node statement) {
  ast::FileUse use;
  for (const Node file : statement.descendants(Kind::file)) use.files.push_back(build_file(file));
  for (const Node source : statement.descendants(Kind::source)) {
    if (source.has(Kind::as_of) && !source.has(Kind::window_function)) use.looked_up.push_back(build_source(source));
  }
  const std::vector<Node> items = use.files.empty() ? std::vector<Node>{} : statement.descendants(Kind::item);
  const bool renames =
      std::ranges::any_of(statement.descendants(Kind::source), [](Node source) { return source.has(Kind::names); });
  if (items.empty() || renames || !statement.descendants(Kind::natural).empty() ||
      std::ranges::any_of(items, [](Node item) { return item.has(Kind::star); }))
    return use;
  use.names.emplace();
  for (const Node name : statement.descendants(Kind::name)) use.names->insert(lower_case(name.name().text));
  return use;
}

/// One after the name of a stream or view gets a notice from the planner.
void check_hints(Node statement, const std::set<size_t>& hints) {
  if (hints.empty() || statement.descendants(Kind::file).empty()) return;
  const std::vector<Node> tables = statement.descendants(Kind::table);
  for (auto end = hints.lower_bound(statement.span().begin); end != hints.upper_bound(statement.span().end); ++end) {
    if (std::ranges::any_of(tables, [&](Node table) { return table.span().end == *end; })) continue;
    const size_t start = syntax::hint_after(statement.script(), *end).value();
    throw UserError(ErrorCode::syntax, "OPTIONS must come right after the name of their file", Span{start, start + 3});
  }
}

void check_text(std::string_view script, const Limits& limits) {
  if (script.size() > limits.sql_bytes)
    throw UserError(ErrorCode::limit, over_limit("the SQL text", limits.sql_bytes, "--max-sql-size"));
  for (size_t offset = 0; offset < script.size();) {
    const size_t size = utf8_sequence_size(script.substr(offset));
    if (size == 0 || script[offset] == '\0') {
      throw UserError(ErrorCode::syntax, "the SQL text is not valid UTF-8", Span{offset, offset + 1});
    }
    offset += size;
  }
}

}  // namespace

std::vector<ast::Statement> parse_script(std::string_view script, const Limits& limits) {
  check_text(script, limits);
  const syntax::Tree tree = syntax::recognize(script, limits.sql_nesting);
  std::vector<ast::Statement> statements;
  size_t parameters = 0;
  size_t line = 1;
  size_t counted_to = 0;
  for (const Node node : Node(tree).children()) {
    check_hints(node, tree.hints);
    const std::string_view passed = script.substr(counted_to, node.span().begin - counted_to);
    line += static_cast<size_t>(std::ranges::count(passed, '\n'));
    counted_to = node.span().begin;
    statements.push_back(
        {build_statement(node), node.span(), file_use_of(node), std::exchange(tree.parameters, {}), line});
    const auto* transaction = std::get_if<ast::Transaction>(&statements.back().node);
    const auto is_sink = [](const ast::Statement& each) { return std::holds_alternative<ast::CreateSink>(each.node); };
    const auto is_begin = [](const ast::Statement& each) {
      return std::holds_alternative<ast::Transaction>(each.node);
    };
    parameters += statements.back().parameters.size();
    if (parameters > limits.sql_bytes)
      throw UserError(ErrorCode::limit, "the script has too many parameters", node.span());
    // This END closes one of Flink's statement sets.
    if (transaction != nullptr && transaction->act == ast::Transaction::Act::end && statements.size() > 1 &&
        is_sink(statements.end()[-2]) && std::none_of(statements.begin(), statements.end() - 1, is_begin))
      statements.pop_back();
  }
  return statements;
}

UserError nested_too_deeply(Span span, size_t limit) {
  return {ErrorCode::limit,
          fmt::format("the SQL is nested deeper than the limit of {} levels (--max-sql-nesting)", limit), span};
}

}  // namespace weir
