#pragma once

#include "planner/shape/shape.h"

namespace weir::flink {

struct Leaf {
  std::string sql;
  /// Whether Flink treats the leaf as a time attribute, which windows can use.
  bool is_time = false;
};

/// An entry is unset if the plan has pruned the leaf, or if Flink has no such value, as for a row's number.
using Leaves = std::vector<std::optional<Leaf>>;

/// A `SELECT` in the making, with one expression for each leaf of a step.
struct Relation {
  std::string from;
  Leaves leaves;
  std::vector<std::string> where{};
  std::optional<std::vector<std::string>> group_by{};
  std::vector<std::string> having{};
  /// The SQL for the window's start and end. It is set while Flink knows that the rows belong to a window.
  std::optional<std::pair<std::string, std::string>> window{};
  /// Whether some leaves are computed. Their SQL is then too long to repeat, so the next step must read a view.
  bool computes = false;
  /// Whether `from` is a view with these leaves as its columns. None of those is named like a window function's column.
  bool is_view = false;

  std::string select(const std::vector<std::string>& items) const;
};

/// The statements and notices of a job, as they are written.
class Script {
 public:
  void add(std::string statement) { statements.push_back(std::move(statement)); }
  void note(const std::string& notice);

  /// Returns a new, unique name that starts with `owner`.
  std::string new_name(const std::string& owner);

  /// Adds a `CREATE VIEW` for `rows`, unless they are a view already, and returns a relation that reads it. The columns
  /// are named after `fields` where possible.
  Relation sealed(Relation rows, const std::string& owner, const Schema& fields);

  std::vector<std::string> statements;
  std::vector<std::string> notices;

 private:
  size_t names_ = 0;
};

/// Returns the SQL for the column whose leaves start at `first`. For a `ROW`, it builds the row from its leaves.
std::string column_value(const Leaves& leaves, size_t first, const SqlType& type);

/// Appends the leaves of the column `path`. `scalar` writes the SQL for each leaf that is not a `ROW`.
void append_leaves(Leaves& leaves, const std::string& path, const SqlType& type,
                   const std::function<std::string(const std::string&, const SqlType&)>& scalar);

}  // namespace weir::flink
