#pragma once

#include "executor/format/json/json_layout.h"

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

  /// The layout of the object that was just read without fault, unless it is one that no layout can decode.
  std::optional<JsonLayout> layout() const;

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace weir
