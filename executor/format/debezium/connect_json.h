#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "executor/expression/json_values.h"
#include "parser/value/time_zone.h"

namespace weir {

/// Kafka Connect can wrap a value as `{"schema": …, "payload": …}`. The schema says which numbers are dates and times,
/// and which strings are decimals in Base64. For one thread.
class ConnectJson {
 public:
  ConnectJson();
  ~ConnectJson();

  /// The payload, with such values spelt as any JSON would spell them; or `message` itself if it is not wrapped.
  /// `message` must be valid JSON. The result is valid until the next call.
  std::string_view unwrapped(std::string_view message);

 private:
  struct Type;

  void append(std::string_view value, const Type& type);
  bool append_scalar(std::string_view value, const Type& type);

  JsonSplitter splitter_;
  /// Messages mostly repeat the schema of the last.
  std::string schema_;
  std::unique_ptr<Type> type_;
  std::string payload_;
};

}  // namespace weir
