#pragma once

#include "executor/format/decoded_rows.h"
#include "executor/platform/task_runner.h"

namespace weir {

/// Rows that come one by one, as from a broker. Each is read as it would be alone: as JSON unless the format is given,
/// and as CSV by position.
class Messages {
 public:
  /// Errors give `number` as the message's line. A message with no value becomes a delete, whose key the caller fills
  /// in. In a stream with no key, it is a bad row.
  void add(uint64_t number, std::optional<std::string_view> value);

  size_t size() const { return messages_.size(); }

  /// Bad rows are skipped. The origins refer into this object, which takes no more messages.
  DecodedRows decode(const InputSchema& schema, TaskRunner& runner);

 private:
  struct Message {
    uint64_t number;
    size_t begin;
    size_t size;
    bool has_value;
  };

  class Decoder;

  /// Each value, and a line end.
  std::string text_;
  std::vector<Message> messages_;
};

}  // namespace weir
