#pragma once

#include <cmath>
#include <span>
#include <variant>

#include "executor/column/string_arena.h"
#include "parser/value/value.h"

namespace weir {

/// An index into a batch's columns.
using Row = uint32_t;
using Rows = std::span<const Row>;

/// A typed array with a null mask. It is filled by one thread, then shared as `ColumnPtr` and never changed.
class Column {
 public:
  /// Makes a column of `size` zeros, none of them NULL.
  Column(Storage storage, size_t size);

  Storage storage() const { return static_cast<Storage>(values_.index()); }
  size_t size() const { return size_; }
  size_t bytes() const;
  void resize(size_t size);

  template <class T>
  const T* values() const {
    return std::get<std::vector<T>>(values_).data();
  }
  template <class T>
  T* values() {
    return std::get<std::vector<T>>(values_).data();
  }

  /// Calls `visitor` with a pointer to the values.
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return with_storage(storage(), [&]<class T>(T) { return visitor(values<T>()); });
  }

  bool may_have_nulls() const { return !nulls_.empty(); }
  bool is_null(Row row) const { return may_have_nulls() && nulls_[row] != 0; }
  bool is_true(Row row) const { return !is_null(row) && values<int64_t>()[row] != 0; }

  /// Returns one byte for each row, which is not zero for NULL. The mask is allocated on first use.
  uint8_t* null_mask() {
    nulls_.resize(size_);
    return nulls_.data();
  }
  void set_null(Row row) { null_mask()[row] = 1; }
  void drop_mask_if_unused();

  /// Returns `value`. A string's text is first copied into this column.
  template <class T>
  T keep(T value) {
    if constexpr (std::is_same_v<T, std::string_view>) return arena_.copy(value);
    return value;
  }

  /// Like `keep`, for text that is followed by 16 readable bytes.
  std::string_view keep_padded(std::string_view text) { return arena_.copy_padded(text); }

  /// Leaves the null mask as it is.
  template <class T>
  void set(Row row, T value) {
    values<T>()[row] = keep(value);
  }

  /// Gives a row a string of `size` bytes, and returns them for the caller to fill.
  std::span<char> allocate_text(Row row, size_t size) {
    const std::span<char> text = arena_.allocate(size);
    values<std::string_view>()[row] = {text.data(), size};
    return text;
  }

  /// Use these two only for constants and messages. A `Value` is too slow for loops over rows.
  Value value_at(Row row) const;
  void fill(Rows rows, const Value& value);

  /// Copies `rows` of `source` to the same rows here.
  void copy_from(const Column& source, Rows rows);
  /// Copies `rows` of `source` to consecutive rows here.
  void gather_from(const Column& source, Rows rows, Row first);

  /// Lets this column's strings refer to those of `lender`, which it then keeps alive.
  void borrow_from(std::shared_ptr<const Column> lender) {
    if (lenders_.empty() || lenders_.back() != lender) lenders_.push_back(std::move(lender));
  }

 private:
  std::variant<std::vector<int64_t>, std::vector<double>, std::vector<Int128>, std::vector<std::string_view>> values_;
  std::vector<uint8_t> nulls_;
  StringArena arena_;
  std::vector<std::shared_ptr<const Column>> lenders_;
  size_t size_ = 0;
};

using ColumnPtr = std::shared_ptr<const Column>;

inline ColumnPtr share(Column column) { return std::make_shared<const Column>(std::move(column)); }

ColumnPtr gather(const Column& source, Rows rows);
/// Like `gather`, but the strings refer to those of `source` and are not copied. Use it for rows that repeat.
ColumnPtr gather_borrowing(const ColumnPtr& source, Rows rows);
ColumnPtr null_column(Storage storage, size_t size);

/// The order of sorts, `MIN` and `MAX`. NaN is the greatest double, and -0.0 is below 0.0, so that order never matters.
template <class T>
bool sorts_before(T a, T b) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    if (a == b) return std::signbit(a) && !std::signbit(b);
  }
  return a < b;
}

}  // namespace weir
