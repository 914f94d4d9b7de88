#pragma once

#include "planner/bind/over_binder.h"
#include "planner/bind/select_list.h"
#include "planner/bind/subquery_binder.h"

namespace weir {

/// One `WITH` entry, linked to the earlier entries that it can see.
struct NamedQueries {
  const ast::NamedQuery& latest;
  const NamedQueries* earlier;
  /// The query around the one that has the `WITH`, if any.
  const OuterQuery* outer;
};

/// Turns a query into a tree of operations. Private to the planner. What stands in `FROM` is in
/// source_binder.cpp, table_binder.cpp, unnest_binder.cpp, lookup_binder.cpp and as_of_binder.cpp. The
/// bodies of functions are in function_binder.cpp.
class QueryBinder {
 public:
  QueryBinder(QueryContext& context, const Catalog& catalog, TimeZone zone);

  LogicalNode bind(const ast::Query& query, Timing timing, size_t next_named = 0) const;
  /// Binds the body of a function that is being created, and notes all that it reads.
  Expr bind_new_function(const ast::CreateFunction& create) const;

 private:
  const Limits& limits() const { return context_.catalog.limits(); }
  QueryBinder deeper(const NamedQueries* named) const;
  /// `rows` must outlive the result.
  ExpressionBinder binder_for(const Shape& rows, const std::string& table = {},
                              SubqueryBinder* subqueries = nullptr) const;
  /// Returns a hook that notes each call of a user's function, and binds nothing.
  ExpressionBinder::Hook noting_calls() const;
  SubqueryBinder subqueries_under(Timing timing) const;
  /// Whether the query ends, and `condition` would follow the clock if the query were a view.
  bool tests_fixed_clock(const std::optional<ast::Expr>& condition) const;
  /// Sets `LogicalNode::has_passed_clock_test` for rows that `condition` has just filtered, if it is such a test.
  void note_clock_test(const std::optional<ast::Expr>& condition, LogicalNode& rows) const;

  LogicalNode bind_select(const ast::Query& query, Timing timing, Timing lent, LogicalNode node) const;
  LogicalNode distinct(LogicalNode input, const SelectList& list, Span span, Timing timing) const;
  LogicalNode picked(LogicalNode input, const ast::Query& query, const SelectList& list, Timing timing) const;
  LogicalNode sorted(LogicalNode input, const ast::Query& query, const std::vector<SortKey>& order) const;

  static std::string alias_of(const ast::From& from);
  LogicalNode bind_sources(const ast::Query& query, Timing timing) const;
  LogicalNode bind_tables(const ast::Query& query, Timing timing, bool names_tables) const;
  LogicalNode bind_series(const ast::Call& call, const ast::From& from, Timing timing) const;
  /// Whether `from` is a `generate_series` that reads a column of `rows`.
  bool is_series_over(const ast::From& from, const Shape& rows) const;
  LogicalNode join_series(LogicalNode left, const ast::Join& join, Timing timing) const;
  LogicalNode bind_unnest(LogicalNode left, const ast::From& from, bool preserves) const;
  LogicalNode join_unnest(LogicalNode left, const ast::Join& join, Timing timing) const;
  LogicalNode bind_join(LogicalNode left, const ast::Join& join, Timing timing) const;
  void add_conditions(LogicalNode& node, const ast::Join& join, SubqueryBinder* subqueries = nullptr) const;
  LogicalNode bind_asof(LogicalNode left, LogicalNode right, const ast::Join& join, Timing timing) const;
  LogicalNode bind_system_time(LogicalNode left, const ast::Join& join, Timing timing) const;
  LogicalNode bind_versions(LogicalNode left, Expr time, const ast::Join& join, Timing timing) const;
  CatalogEntryPtr table_of(const ast::Join& join) const;
  LogicalNode bind_lookup(LogicalNode left, const ast::Join& join) const;
  LogicalNode looked_up_table(const ast::Join& join, Lookup& lookup) const;
  void join_using(LogicalNode& node, ast::JoinKind kind, const std::vector<ast::Name>& names) const;
  LogicalNode bind_from(const ast::From& from, Timing timing) const;
  LogicalNode assign_windows(LogicalNode input, const ast::WindowFunction& function, const std::string& table,
                             Timing timing) const;
  LogicalNode bind_table(const ast::TableName& table, Timing timing) const;
  LogicalNode bind_entry(const CatalogEntryPtr& entry, const ast::TableName& table, Timing timing) const;
  LogicalNode scan_stream(const CatalogEntryPtr& entry, Span span) const;
  LogicalNode expand(const CatalogEntry& view, const ast::Name& name, Timing timing) const;
  Expr bind_body(const ast::CreateFunction& create, SubqueryBinder& subqueries) const;
  Expr expand_function(const ast::Name& name, const SubqueryBinder& caller, Timing timing) const;
  Shape as_read(Shape shape) const;
  CatalogEntryPtr noted(CatalogEntryPtr entry) const;

  QueryContext& context_;
  const Catalog& catalog_;
  /// The built-in functions, together with the user's functions and aggregates in `catalog_`.
  std::shared_ptr<const Builtins> builtins_;
  TimeZone zone_;
  const NamedQueries* named_ = nullptr;
  /// Set inside a subquery of an expression.
  OuterQuery* outer_ = nullptr;
  size_t depth_ = 0;
};

}  // namespace weir
