#pragma once

#include <numeric>

#include "executor/connector/postgres/remote_table.h"
#include "executor/format/postgres/cell_rows.h"

namespace weir::postgres {

/// Reads all rows of a table as those of a stream. The connection must outlive it.
class TableCopy {
 public:
  /// See `RemoteTable::copy_sql` for `only`.
  TableCopy(Connection& connection, const RemoteTable& table, const StreamDefinition& stream, const InputSchema& schema,
            bool only)
      : connection_(connection), decoder_(schema, first_fields(stream), {}) {
    std::vector<const RemoteColumn*> columns = table.columns_for(stream);
    const std::vector<size_t> leaves = offsets_of(schema.fields);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!schema.wanted[leaves[i]] && !schema.fields[i].type.is(TypeKind::row)) columns[i] = nullptr;
    }
    connection.run(table.copy_sql(columns, only));
  }

  /// Returns the indexes of the stream's `own_fields`.
  static std::vector<size_t> first_fields(const StreamDefinition& stream) {
    std::vector<size_t> fields(own_fields(stream).size());
    std::iota(fields.begin(), fields.end(), size_t{0});
    return fields;
  }

  /// Returns nothing at the end.
  std::optional<DecodedRows> read(TaskRunner& runner) {
    if (has_ended_) return std::nullopt;
    for (bool is_full = false; !is_full && !has_ended_;) {
      const std::optional<std::string_view> row = connection_.read_copy();
      has_ended_ = !row;
      is_full = decoder_.add(row.value_or(""));
      bytes_ += row.value_or("").size();
    }
    return decoder_.decode(has_ended_, runner);
  }

  /// The size of the text that has been read so far.
  size_t bytes() const { return bytes_; }

 private:
  Connection& connection_;
  CopyDecoder decoder_;
  size_t bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace weir::postgres
