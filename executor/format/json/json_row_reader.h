#pragma once

#include "executor/format/row_builder.h"

namespace weir {

/// The general path for JSON: reads one object with simdjson. For one thread.
class JsonRowReader {
 public:
  struct Fault {
    std::string message;
    const char* place = nullptr;
  };

  explicit JsonRowReader(RowBuilder& rows);
  ~JsonRowReader();

  /// Sets the current row's leaves from `object`, which needs no padding. It neither accepts nor rejects the row.
  std::optional<Fault> read(std::string_view object);
  /// Sets only the leaves of one column of the type `ROW`, from the JSON text of its value. The fault has no place.
  std::optional<Fault> read_column(const Field& column, std::string_view value);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace weir
