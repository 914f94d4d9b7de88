#pragma once

#include <deque>
#include <string>
#include <vector>

#include "executor/format/typed/meanings.h"

namespace weir {

struct AvroType {
  /// A `choice` is a union. A `recursion` is a record that is named inside itself.
  enum class Kind : uint8_t {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    string,
    fixed,
    enumeration,
    array,
    map,
    record,
    choice,
    recursion
  };

  Kind kind = Kind::null;
  Meaning meaning{};
  /// The size of a `fixed`, in bytes.
  size_t size = 0;
  /// A record's fields, or an enumeration's symbols.
  std::vector<std::string> names{};
  /// The types of a record's fields, of a choice's branches, or of the elements; or the record of a recursion.
  std::vector<const AvroType*> parts{};

  /// Weir's nearest type. A choice among several types besides `null` is `JSON`, and so is a recursion.
  SqlType type{};
  /// The name of its type, if Weir lacks that.
  std::string lacking{};
  /// How many types and levels it has when all names are spelt out.
  size_t weight = 1;
  size_t height = 1;
  /// Whether it is a choice between `null` and one other type.
  bool is_optional = false;

  bool is(Kind other) const { return kind == other; }
};

/// A writer's schema. Threads can share it.
class AvroSchema {
 public:
  /// Throws `BrokenBytes`.
  explicit AvroSchema(std::string_view json);
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;

  const AvroType& root() const { return *root_; }

 private:
  std::deque<AvroType> types_;
  const AvroType* root_ = nullptr;
};

}  // namespace weir
