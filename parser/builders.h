#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parser/ast.h"
#include "parser/syntax_tree.h"

/// These functions turn the nodes of a `Tree` into the structs of ast.h. They are private to the parser.
/// An argument called `node` is the node to convert. One called `parent` has the nodes to convert as its children.
namespace weir::syntax {

decltype(ast::Statement::node) build_statement(Node node);
ast::Expr build_expression(Node node);
std::vector<ast::Expr> build_expressions(Node parent);
ast::Expr build_call(Node node);
/// Wraps `call` in an expression whose height is one more than that of its tallest part.
ast::Expr make_call(ast::Call call, Span span);
/// Completes `subquery` with the query that is a child of `parent`.
ast::Expr build_subquery(Node parent, ast::Subquery subquery, Span span);
/// Reads an `E'…'` string.
std::string unescaped_text(Node node);
std::vector<ast::OrderItem> build_order_items(Node parent);
ast::Over build_over(Node node);
std::vector<ast::Name> build_names(Node parent);
std::vector<ast::ValuesRow> build_values(Node parent);
SqlType build_type(Node node);
/// Whether `type` is a `TIMESTAMP` with more fraction digits than Weir keeps.
bool loses_digits(Node type);
ast::QueryPtr build_query(Node node);
/// Builds the query of a view or a `WITH` entry. If column names follow the name, it renames the columns.
ast::QueryPtr build_renamed_query(Node parent);
/// Builds the query of an `INSERT`, and moves into it any `WITH` that stands before the `INSERT`.
ast::QueryPtr build_inserted_query(Node insert);
/// Builds a `VALUES` list as a query.
ast::Query build_values_query(Node parent);
ast::Match build_match(Node node);
/// Builds `ARRAY(query)` as a subquery that uses `ARRAY_AGG`.
ast::Expr build_array_query(Node node);
/// Turns each `UNNEST`, `GENERATE_SUBSCRIPTS` or `_PG_EXPANDARRAY` in a `SELECT` list into a column of an `UNNEST` in
/// `FROM`.
void move_unnests_to_from(ast::Query& query, std::string_view script);
/// Builds a statement about transactions, PostgreSQL's settings or prepared statements. Returns nothing for any other.
std::optional<decltype(ast::Statement::node)> build_session_statement(Node node);
/// Fills in `query.from` and `query.joins`.
void add_sources(Node from, ast::Query& query);
std::optional<ast::Name> alias_of(Node parent);
/// Builds the expression of a clause such as `WHERE`. Returns nothing if `parent` has no child of that kind.
std::optional<ast::Expr> clause_of(Node parent, Kind kind);
ast::TableSource build_source(Node parent);
ast::FileName build_file(Node node);
ast::Option build_option(Node node);
std::vector<ast::Option> build_options(Node parent);

}  // namespace weir::syntax
