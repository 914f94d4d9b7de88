#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// One row to insert, as an expression for each leaf of the stream's input. The expressions keep their own types. Their
/// values are later converted like any other input, so the same bad values are refused.
using InsertRow = std::vector<Expr>;

/// Returns the indexes of the input fields that an `INSERT` lists. With no list, it returns all of them except `_op`.
std::vector<size_t> target_fields(const std::vector<ast::Name>& columns, const StreamDefinition& stream);

std::vector<InsertRow> bind_insert(const ast::Insert& insert, const StreamDefinition& stream, const Builtins& builtins,
                                   const Settings& settings);

/// Binds the row that an `INSERT` stores for each row of a query. The query's columns from `first` on go to `fields`.
InsertRow bind_insert_columns(const Shape& rows, size_t first, std::span<const size_t> fields,
                              const StreamDefinition& stream, const Builtins& builtins, const TimeZone& zone,
                              Span span);

/// Binds a constant expression, and converts it to a `TIMESTAMP`.
Expr bind_instant(const ast::Expr& expr, const Builtins& builtins, const Settings& settings);

}  // namespace weir
