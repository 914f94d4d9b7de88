#pragma once

#include "executor/format/row_writer.h"

namespace weir::postgres {

/// Spells values as PostgreSQL does, in the types that `oid_of` gives. The batches' first leaves must be those of the
/// schema. Threads can share it.
class ValueWriter {
 public:
  ValueWriter(const Schema& schema, const TimeZone& zone)
      : schema_(schema), leaves_(offsets_of(schema)), zone_(zone), json_(schema, zone) {}

  size_t columns() const { return schema_.size(); }
  bool is_null(const Batch& batch, Row row, size_t column) const {
    return batch.columns[leaves_[column]]->is_null(row);
  }

  // The value must not be NULL.
  void append_text(std::string& out, const Batch& batch, Row row, size_t column) const;
  void append_binary(std::string& out, const Batch& batch, Row row, size_t column) const;

 private:
  Schema schema_;
  std::vector<size_t> leaves_;
  TimeZone zone_;
  RowWriter json_;
};

/// Appends `text` as an element of an array, with quotes if it needs them.
void append_array_element(std::string& out, std::string_view text);

}  // namespace weir::postgres
