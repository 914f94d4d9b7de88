#pragma once

#include "planner/catalog/definitions.h"

/// The key of some rows for a reader that sees only their visible columns, such as an outside table.
namespace weir {

struct ShownKey {
  std::vector<size_t> leaves;
  /// The name of a part of the key that is not selected. Empty if all parts are.
  std::string missing;
};

/// Returns the window's selected bounds, followed by the rest of the key.
ShownKey shown_key(const Shape& shape);

/// Returns the columns that hold the leaves of `shown_key`, for `SinkDefinition::key`. If part of the key is not
/// selected, it throws a UserError for rows that can change, and returns no columns for others.
std::vector<size_t> key_columns(const Shape& shape, const ast::Name& owner);

/// The leaf by which rows age, if it is selected.
std::optional<size_t> visible_time(const Shape& shape);

/// A table's `PRIMARY KEY` as leaves of its input. Empty if it has none, or if part of it is computed.
std::vector<size_t> input_key(const StreamDefinition& table);

/// The fields of a table's input that its `PRIMARY KEY` is made from.
std::vector<size_t> key_fields(const StreamDefinition& table);

/// Whether no two of the rows can agree in all of these leaves.
bool tells_rows_apart(const Shape& rows, const std::vector<size_t>& leaves);

}  // namespace weir
