#pragma once

#include "planner/shape/shape.h"

namespace weir::flink {

struct Leaf {
  std::string sql;
  /// Whether Flink knows it as a time that windows can follow.
  bool is_time = false;
};

/// Unset where the plan has left one out, or Flink has none, as for a row's number.
using Leaves = std::vector<std::optional<Leaf>>;

/// A `SELECT` in the making, with one expression for each leaf of a step.
struct Relation {
  std::string from;
  Leaves leaves;
  std::vector<std::string> where{};
  std::optional<std::vector<std::string>> group_by{};
  std::vector<std::string> having{};
  /// Its start and end, while Flink knows the rows to be those of a window.
  std::optional<std::pair<std::string, std::string>> window{};
  /// Whether its leaves are too long to repeat.
  bool computes = false;
  /// Whether `from` is a view that has its leaves as columns, and none that a window function would add.
  bool is_view = false;

  std::string select(const std::vector<std::string>& items) const;
};

/// The statements and notices of a job, as they are written.
class Script {
 public:
  void add(std::string statement) { statements.push_back(std::move(statement)); }
  void note(const std::string& notice);

  /// A name that nothing else has, for something that belongs to `owner`.
  std::string new_name(const std::string& owner);

  /// Makes it a view, unless it is one, and gives the plain reading of that. Columns are named after `fields`, if any.
  Relation sealed(Relation rows, const std::string& owner, const Schema& fields);

  std::vector<std::string> statements;
  std::vector<std::string> notices;

 private:
  size_t names_ = 0;
};

/// The value of a column whose leaves start at `first`: that leaf, or else a `ROW` of those after it.
std::string column_value(const Leaves& leaves, size_t first, const SqlType& type);

/// The reverse: appends the leaves of the column `path`. `scalar` spells each that is no `ROW`.
void append_leaves(Leaves& leaves, const std::string& path, const SqlType& type,
                   const std::function<std::string(const std::string&, const SqlType&)>& scalar);

}  // namespace weir::flink
