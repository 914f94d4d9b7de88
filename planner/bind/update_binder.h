#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// The query that computes what an `UPDATE` or a `DELETE` writes. With `removes_rows`, its first columns are the input
/// fields of the old row. With `adds_rows`, the fields of the new row follow. With both, a last column counts the rows
/// that would have the new row's key.
struct UpdateQuery {
  ast::Query query;
  bool removes_rows = false;
  bool adds_rows = false;
};

/// Throws a UserError if `table` cannot take the statement.
UpdateQuery spell_as_query(const ast::Update& update, const StreamDefinition& table);

}  // namespace weir
