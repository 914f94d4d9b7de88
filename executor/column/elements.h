#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "executor/column/batch.h"
#include "parser/value/nested.h"

namespace weir {

// Moves values between columns and the bytes of arrays and maps.

/// Reads one row of some leaves as a `NestedCursor` reads an element.
class LeafCursor {
 public:
  LeafCursor(std::span<const ColumnPtr> leaves, Row row) : leaves_(leaves), row_(row) {}

  /// Returns false for NULL, and then passes over all the leaves that a value of `type` has.
  bool is_there(const SqlType& type) {
    const bool is_null = leaves_[next_]->is_null(row_);
    if (is_null || type.is(TypeKind::row)) next_ += is_null ? leaf_count(type) : 1;
    return !is_null;
  }

  template <class T>
  T take(const SqlType& /*type*/) {
    return leaves_[next_++]->values<T>()[row_];
  }

 private:
  std::span<const ColumnPtr> leaves_;
  Row row_;
  size_t next_ = 0;
};

/// These two let a template ask either kind of cursor whether its next value is not NULL.
inline bool is_next_there(LeafCursor& in, const SqlType& type) { return in.is_there(type); }
inline bool is_next_there(NestedCursor& in, const SqlType& /*type*/) { return in.is_there(); }

/// Appends the next value of `in` as an element.
void append_element(std::string& out, LeafCursor& in, const SqlType& type);

/// Decodes the next element into one row of `leaves`. It skips the leaves whose pointer is null.
void take_element(NestedCursor& in, const SqlType& type, std::span<Column* const> leaves, Row row);

/// A batch of elements, with one element in each row.
struct Elements {
  /// The leaves of the element's type.
  Batch batch;
  /// For each element, the row that its array is in, and its place in the array, counted from 1.
  std::vector<Row> sources{};
  std::vector<int64_t> numbers{};
};

struct ElementRequest {
  /// For each leaf of the element's type, whether to decode it.
  std::vector<bool> wanted;
  size_t batch_rows = max_batch_rows;
  /// Whether an empty or NULL array gives one NULL element, whose number is 0.
  bool pads = false;
};

/// Hands over the elements of the arrays or maps in `rows`, in order and a batch at a time.
void for_each_element(const Column& values, const SqlType& type, Rows rows, const ElementRequest& request,
                      const std::function<void(Elements&)>& take);

}  // namespace weir
