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

  /// Sets the current row's leaves from `object`, which must be padded. It neither accepts nor rejects the row.
  std::optional<Fault> read(std::string_view object);

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace weir
