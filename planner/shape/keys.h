#pragma once

#include "planner/catalog/definitions.h"

/// What tells rows apart for a reader that has only their columns, such as an outside table.
namespace weir {

struct ShownKey {
  std::vector<size_t> leaves;
  /// The name of a part that is not selected, if there is one.
  std::string missing;
};

/// The window's bounds and the rest of the key.
ShownKey shown_key(const Shape& shape);

/// The columns that hold those leaves, as in `SinkDefinition::key`. Throws if the rows can change and part is missing.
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
