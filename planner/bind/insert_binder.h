#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

/// One row of `VALUES`, as an expression for each leaf of the stream's input. Types are those written, not yet the
/// columns': values are converted like any other input, so that the same ones are refused.
using InsertRow = std::vector<Expr>;

/// The fields of the stream's input that an `INSERT` lists, or with no list, all.
std::vector<size_t> target_fields(const std::vector<ast::Name>& columns, const StreamDefinition& stream);

std::vector<InsertRow> bind_insert(const ast::Insert& insert, const StreamDefinition& stream, const Builtins& builtins,
                                   const Settings& settings);

/// The same for a query's rows. Its expressions read their leaves, from the column `first` on, which go to `fields`.
InsertRow bind_insert_columns(const Shape& rows, size_t first, std::span<const size_t> fields,
                              const StreamDefinition& stream, const Builtins& builtins, const TimeZone& zone,
                              Span span);

/// A constant expression of the type `TIMESTAMP`.
Expr bind_instant(const ast::Expr& expr, const Builtins& builtins, const Settings& settings);

}  // namespace weir
