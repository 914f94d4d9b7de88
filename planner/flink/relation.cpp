#include "planner/flink/relation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "parser/value/text.h"
#include "planner/flink/spelling.h"

namespace weir::flink {

std::string Relation::select(const std::vector<std::string>& items) const {
  std::string sql = "SELECT\n  " + (items.empty() ? "1 AS `one`" : joined(items, ",\n  ")) + "\nFROM " + from;
  if (!where.empty()) sql += "\nWHERE " + joined(where, " AND ");
  if (group_by && !group_by->empty()) sql += "\nGROUP BY " + joined(*group_by, ", ");
  if (!having.empty()) sql += "\nHAVING " + joined(having, " AND ");
  return sql;
}

void Script::note(const std::string& notice) {
  if (std::ranges::count(notices, notice) == 0) notices.push_back(notice);
}

std::string Script::new_name(const std::string& owner) { return name(fmt::format("{}${}", owner, ++names_)); }

Relation Script::sealed(Relation rows, const std::string& owner, const Schema& fields) {
  if (rows.is_view) return rows;
  std::vector<std::string> items;
  std::map<std::string, std::string> columns;
  std::set<std::string> taken{"window_start", "window_end", "window_time"};
  const auto add_column = [&](std::string& sql, std::string wanted) {
    if (!columns.contains(sql)) {
      if (!is_plain_name(wanted) || !taken.insert(lower_case(wanted)).second)
        wanted = fmt::format("{}${}", is_plain_name(wanted) ? wanted : "c", items.size());
      columns[sql] = name(wanted);
      items.push_back(sql == name(wanted) ? sql : sql + " AS " + name(wanted));
    }
    sql = columns[sql];
  };
  for (size_t i = 0; i < rows.leaves.size(); ++i) {
    if (rows.leaves[i]) add_column(rows.leaves[i]->sql, i < fields.size() ? fields[i].name : "");
  }
  if (rows.window) {
    add_column(rows.window->first, "window_start");
    add_column(rows.window->second, "window_end");
  }
  Relation view{.from = new_name(owner), .leaves = rows.leaves, .window = rows.window, .is_view = true};
  add(fmt::format("CREATE VIEW {} AS {}", view.from, rows.select(items)));
  return view;
}

std::string column_value(const Leaves& leaves, size_t first, const SqlType& type) {
  if (!leaves.at(first)) throw cannot("showing the number of a row in its stream");
  if (!type.is(TypeKind::row)) return leaves[first]->sql;
  std::vector<std::string> fields;
  for (size_t leaf = first + 1; const Field& field : type.fields) {
    fields.push_back(column_value(leaves, leaf, field.type));
    leaf += leaf_count(field.type);
  }
  return fmt::format("CASE WHEN {} THEN {} END", leaves[first]->sql, cast("ROW(" + joined(fields, ", ") + ')', type));
}

void append_leaves(Leaves& leaves, const std::string& path, const SqlType& type,
                   const std::function<std::string(const std::string&, const SqlType&)>& scalar) {
  leaves.emplace_back(
      Leaf{type.is(TypeKind::row) ? fmt::format("CASE WHEN {} IS NOT NULL THEN TRUE END", path) : scalar(path, type)});
  for (const Field& field : type.fields) append_leaves(leaves, path + '.' + name(field.name), field.type, scalar);
}

}  // namespace weir::flink
