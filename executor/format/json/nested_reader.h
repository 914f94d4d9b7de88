#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "executor/format/row_builder.h"

namespace weir {

/// Reads JSON text as a value of an `ARRAY`, a `MAP` or `JSON`. The scalars inside are read as columns of their types
/// are, and keys match fields as they match columns. For one thread.
class NestedReader {
 public:
  /// Both must outlive it.
  NestedReader(const SqlType& type, const InputSchema& schema);
  ~NestedReader();

  /// Reads the value at `at`, in padded text. Returns its end, or null if it is no value of the type.
  const char* take(const char* at, const char* end, size_t depth);
  /// Reads a whole text, which needs no padding. Returns false if it is no value of the type.
  bool read(std::string_view text);

  /// Returns the bytes of the value that was read last, or nothing for NULL.
  std::optional<std::string_view> value() const;
  /// Returns why the last read failed, as the rest of a sentence that starts with the whole value.
  const std::string& fault() const { return fault_; }

 private:
  struct Node;

  const char* take_value(Node& node, const char* at, size_t depth);
  const char* take_scalar(Node& node, const char* at, size_t depth);
  bool put_scalar(Node& node, std::string_view text);
  const char* take_member(Node& row, const char* at, size_t depth);
  const char* take_key(const char* at, std::string_view& key);
  const char* take_flat_row(Node& row, const char* at, size_t depth);
  const char* take_row(Node& row, const char* at, size_t depth);
  template <class TakePart>
  const char* take_parts(const char* at, char closing, TakePart take_part);
  const char* refuse(const Node& node, const char* at);

  const InputSchema& schema_;
  std::unique_ptr<Node> root_;
  const char* end_ = nullptr;
  std::string bytes_;
  std::string fault_;
  /// Scratch space.
  std::string padded_;
  std::string text_;
};

}  // namespace weir
