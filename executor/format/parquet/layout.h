#pragma once

#include "executor/format/parquet/metadata.h"
#include "parser/value/sql_type.h"

namespace weir::parquet {

/// A column of the file, which holds one scalar of the schema for all rows.
struct StoredColumn {
  SchemaElement element;
  /// For errors.
  std::string path;
  SqlType type;
  /// The name of its type, if Weir lacks that.
  std::string lacking;
  /// The greatest levels that its entries can have.
  uint8_t definition = 0;
  uint8_t repetition = 0;
};

/// A value of the schema, in Weir's terms. Parquet gives each entry of a column two levels. Its definition level counts
/// the optional and repeated values on its path that are there. Its repetition level says which array it is a further
/// element of, and is 0 for a row's first.
struct Node {
  Field field;
  /// The definition level from which it is not NULL. An array or a map has elements from the next.
  uint8_t definition = 0;
  /// The repetition level of an array's elements after its first.
  uint8_t repetition = 0;
  /// The stored columns inside it.
  size_t first_column = 0;
  size_t end_column = 0;
  /// A row's fields, or the element of an array or a map.
  std::vector<Node> parts{};
};

struct Layout {
  /// Throws `BrokenBytes`.
  explicit Layout(std::span<const SchemaElement> schema);

  /// A `ROW` of all columns.
  Node root;
  std::vector<StoredColumn> columns;
};

/// The schema that Weir writes for these columns.
std::vector<SchemaElement> schema_for(const Schema& columns);

}  // namespace weir::parquet
