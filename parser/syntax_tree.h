#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "parser/ast.h"
#include "parser/limits.h"

/// What the grammar recognised, before precedence is applied. Private to the parser.
namespace weir::syntax {

enum class Kind : uint8_t {
  script,
  name,
  string,
  escaped_string,
  number,
  word,
  type,
  field,
  // An expression is a flat list of operands and operators.
  expression,
  prefix,
  infix,
  is_test,
  in_list,
  cast_suffix,
  at_zone,
  negated,
  null,
  boolean,
  date,
  timestamp,
  interval,
  reference,
  call,
  cast,
  case_of,
  when,
  otherwise,
  parenthesized,
  subquery,
  scaled_interval,
  all,
  within_group,
  null_suffix,
  null_treatment,
  distinct,
  star,
  filter,
  separator,
  clock,
  over,
  frame,
  frame_bound,
  array,
  subscript,
  on_null,
  parameter,
  array_query,
  // Queries
  query,
  select,
  values,
  set_operator,
  distinct_on,
  named_query,
  item,
  alias,
  from,
  source,
  join,
  on,
  as_of,
  natural,
  asof,
  match,
  measures,
  definitions,
  match_skip,
  pattern,
  pattern_sequence,
  pattern_term,
  quantifier,
  joined_tables,
  unnest,
  names,
  table,
  file,
  late,
  window_function,
  partition_by,
  descriptor,
  where,
  group_by,
  grouping_sets,
  fill,
  having,
  named_window,
  qualify,
  lateness,
  emit,
  order_item,
  descending,
  nulls,
  limit,
  offset,
  // Statements
  create_stream,
  create_view,
  create_sink,
  create_aggregate,
  create_function,
  fields,
  primary_key,
  alter,
  alter_sink,
  overwrite,
  replace,
  materialized,
  condition,
  column,
  not_null,
  watermark,
  option,
  insert,
  insert_query,
  update,
  assignment,
  summarize,
  values_row,
  explain,
  analyze,
  subscribe,
  advance,
  show,
  show_functions,
  show_create,
  describe,
  drop,
  cascade,
  set,
  checkpoint,
  cancel,
  savepoint,
  copy,
  metadata,
  client_copy,
  transaction,
  client_setting,
  show_setting,
  deallocate,
};

/// Nodes lie in one array, each before its descendants.
struct Entry {
  Kind kind;
  Span span;
  size_t descendants = 0;
};

struct Tree {
  std::string_view script;
  size_t most_nesting = 0;
  std::vector<Entry> entries{};
  /// The ends of the tokens that a hint follows, where the grammar has not taken it.
  std::set<size_t> hints{};
  /// Those of the statement that is being built.
  mutable std::vector<std::shared_ptr<ast::Parameter>> parameters{};
};

/// Runs the grammar. Throws a UserError that says what was expected at the furthest point reached.
Tree recognize(std::string_view script, size_t most_nesting = Limits::most_nesting);

/// Where a `/*+ OPTIONS` starts, if only spaces stand between `offset` and it.
std::optional<size_t> hint_after(std::string_view script, size_t offset);

/// A view of one entry.
class Node {
 public:
  /// The root.
  explicit Node(const Tree& tree) : Node(tree, tree.entries.data()) {}
  Node(const Tree& tree, const Entry* entry) : tree_(&tree), entry_(entry) {}

  std::string_view script() const { return tree_->script; }
  size_t most_nesting() const { return tree_->most_nesting; }

  Kind kind() const { return entry_->kind; }
  Span span() const { return entry_->span; }
  std::string_view text() const { return script().substr(span().begin, span().end - span().begin); }

  std::vector<Node> children() const;
  std::vector<Node> all(Kind kind) const;
  /// At any depth.
  std::vector<Node> descendants(Kind kind) const;
  std::optional<Node> find(Kind kind) const;
  bool has(Kind kind) const { return find(kind).has_value(); }
  /// A child that the grammar guarantees.
  Node get(Kind kind) const;

  /// What a `$1` stands for.
  std::shared_ptr<ast::Parameter> parameter() const;
  /// The text of a name or string, without its quotes.
  ast::Name name() const;
  /// The keywords inside, in capitals and one space apart.
  std::string words() const;

 private:
  const Tree* tree_;
  const Entry* entry_;
};

ast::Expr build_expression(Node node);
std::vector<ast::Expr> build_expressions(Node parent);
ast::Expr build_call(Node node);
/// Its height is one more than that of all its parts.
ast::Expr make_call(ast::Call call, Span span);
/// `parent` holds the query.
ast::Expr build_subquery(Node parent, ast::Subquery subquery, Span span);
/// Reads an `E'…'` string.
std::string unescaped_text(Node node);
std::vector<ast::OrderItem> build_order_items(Node parent);
ast::Over build_over(Node node);
std::vector<ast::Name> build_names(Node parent);
std::vector<ast::ValuesRow> build_values(Node parent);
SqlType build_type(Node node);
/// Whether it is a `TIMESTAMP` with more digits of a second than Weir keeps.
bool loses_digits(Node type);
ast::QueryPtr build_query(Node node);
/// The query of a view or of a `WITH` entry, with the columns' names that may follow its own.
ast::QueryPtr build_renamed_query(Node parent);
/// `VALUES` as a query.
ast::Query build_values_query(Node parent);
ast::Match build_match(Node node);
/// `ARRAY(query)`, as a subquery that aggregates.
ast::Expr build_array_query(Node node);
/// Turns each `UNNEST` in the list of a `SELECT`, and its kin, into a column of an `UNNEST` in `FROM`.
void move_unnests_to_from(ast::Query& query, std::string_view script);
/// One of those that are about a client's session, or nothing.
std::optional<decltype(ast::Statement::node)> build_session_statement(Node node);
/// Fills in the `from` and the `joins`.
void add_sources(Node from, ast::Query& query);
std::optional<ast::Name> alias_of(Node parent);
/// The expression in the child of this kind, if there is one.
std::optional<ast::Expr> clause_of(Node parent, Kind kind);
ast::TableSource build_source(Node parent);
ast::FileName build_file(Node node);
ast::Option build_option(Node node);
std::vector<ast::Option> build_options(Node parent);

}  // namespace weir::syntax
