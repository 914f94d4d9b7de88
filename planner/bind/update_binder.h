#pragma once

#include <utility>

#include "planner/catalog/definitions.h"

namespace weir {

/// The query that reads what an `UPDATE` or a `DELETE` writes. Its columns are the input fields of each row that goes,
/// if any do, and then those of each row that comes, if any do. With both, a last column counts the rows that would
/// have the new row's key.
struct UpdateQuery {
  ast::Query query;
  bool removes_rows = false;
  bool adds_rows = false;
};

/// Throws a UserError if `table` cannot take the statement.
UpdateQuery spell_as_query(const ast::Update& update, const StreamDefinition& table);

/// The `CREATE TABLE` that holds the rows of `CREATE TABLE … AS`, and its text.
std::pair<ast::CreateStream, std::string> table_for(const ast::CreateTableAs& create, const Schema& columns);

}  // namespace weir
