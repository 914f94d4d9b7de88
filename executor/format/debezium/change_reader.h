#pragma once

#include "executor/format/debezium/connect_json.h"
#include "executor/format/field_index.h"
#include "executor/format/json/json_row_reader.h"

namespace weir {

/// Turns Debezium's change events, as JSON, into the rows of a keyed table. For one thread.
class ChangeReader {
 public:
  explicit ChangeReader(RowBuilder& rows);

  /// Accepts the rows that one event gives, or rejects it. Its text must be padded.
  void read(RowOrigin event);

 private:
  using Fault = JsonRowReader::Fault;

  void read_event(RowOrigin event);
  void add_row(RowOrigin event, std::string_view object);
  std::string with_unchanged_values(std::string_view before, std::string_view after);
  /// By field, the JSON of its value in a row, or nothing.
  std::vector<std::string_view> values_in(std::string_view row);
  std::string deletion_of(const std::vector<std::string_view>& values) const;

  RowBuilder& rows_;
  const InputSchema& schema_;
  FieldIndex by_name_;
  JsonRowReader reader_;
  ConnectJson connect_;
  JsonSplitter splitter_;
};

}  // namespace weir
