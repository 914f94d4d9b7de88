#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "parser/ast.h"
#include "parser/limits.h"

/// The tree that the grammar recognises, before operator precedence is applied. It is private to the parser.
namespace weir::syntax {

enum class Kind : uint8_t {
  script,
  name,
  string,
  escaped_string,
  dollar_string,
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
  /// The end offset of each token that is followed by a hint which the grammar has not consumed.
  std::set<size_t> hints{};
  /// The parameters of the statement that is being built.
  mutable std::vector<std::shared_ptr<ast::Parameter>> parameters{};
};

/// Runs the grammar. Throws a UserError that says what was expected at the furthest point reached.
Tree recognize(std::string_view script, size_t most_nesting = Limits::most_nesting);

/// Returns the offset of a `/*+ OPTIONS` hint, if only spaces stand between `offset` and the hint.
std::optional<size_t> hint_after(std::string_view script, size_t offset);

/// A view of one entry.
class Node {
 public:
  /// Makes a view of the tree's root.
  explicit Node(const Tree& tree) : Node(tree, tree.entries.data()) {}
  Node(const Tree& tree, const Entry* entry) : tree_(&tree), entry_(entry) {}

  std::string_view script() const { return tree_->script; }
  size_t most_nesting() const { return tree_->most_nesting; }

  Kind kind() const { return entry_->kind; }
  Span span() const { return entry_->span; }
  std::string_view text() const { return script().substr(span().begin, span().end - span().begin); }

  std::vector<Node> children() const;
  std::vector<Node> all(Kind kind) const;
  /// Returns the nodes of that kind at any depth below this one.
  std::vector<Node> descendants(Kind kind) const;
  std::optional<Node> find(Kind kind) const;
  bool has(Kind kind) const { return find(kind).has_value(); }
  /// Returns a child that the grammar guarantees to be there.
  Node get(Kind kind) const;

  /// Returns the shared object for a parameter node such as `$1`.
  std::shared_ptr<ast::Parameter> parameter() const;
  /// The text of a name or string, without its quotes.
  ast::Name name() const;
  /// Returns the keywords among the node's children, in capitals and one space apart.
  std::string words() const;

 private:
  const Tree* tree_;
  const Entry* entry_;
};

}  // namespace weir::syntax
