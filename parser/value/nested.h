#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "parser/value/damaged_record.h"
#include "parser/value/ordered_bytes.h"
#include "parser/value/sql_type.h"

namespace weir {

// An array or a map is one string of bytes. Equal values have equal bytes, and the bytes sort as the values do, so
// keys, state and the log treat them as text. The log and checkpoints store these bytes.
//
// An array is its elements and then `end_mark`. An element is `null_mark`, or `value_mark` and its value: a scalar as
// in ordered_bytes.h, an array as it is, or a ROW as one element for each field. A map is an array of rows of a key and
// a value, in the order of the keys, which all differ and are never NULL.

inline constexpr char end_mark = 0;
inline constexpr char value_mark = 1;
inline constexpr char null_mark = 2;

/// Appends an element that is neither NULL nor a `ROW`.
template <class T>
void append_element(std::string& out, T value, const SqlType& type) {
  out += value_mark;
  if constexpr (std::is_same_v<T, std::string_view>) {
    type.is_collection() ? void(out.append(value)) : append_sortable(out, value);
  } else {
    // This makes -0.0 the same as 0.0.
    append_sortable(out, value + T{});
  }
}

/// Ends the map whose entries stand in `out` from `start` on, and sorts them. If a key repeats, its last entry stays.
/// Entries with a NULL key are dropped.
void finish_map(std::string& out, size_t start, const SqlType& map);

/// Reads the bytes of an array or a map from the front. It throws `DamagedRecord` rather than read past their end.
class NestedCursor {
 public:
  explicit NestedCursor(std::string_view bytes) : rest_(bytes) {}

  bool is_empty() const { return rest_.empty(); }
  bool is_at_null() const { return !rest_.starts_with(value_mark); }

  /// Whether another element follows. If none does, this consumes the end mark.
  bool has_next() {
    if (rest_.empty()) throw DamagedRecord();
    if (rest_[0] != end_mark) return true;
    rest_.remove_prefix(1);
    return false;
  }

  /// Consumes an element's mark, and returns false for NULL. After true, the caller must `take` the value, or for a
  /// `ROW` call this again for each field.
  bool is_there() { return *take_bytes(1) == value_mark; }

  /// Consumes a value. A returned string is valid until the next call.
  template <class T>
  T take(const SqlType& type) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return type.is_collection() ? take_collection(type) : take_text();
    } else if constexpr (std::is_same_v<T, double>) {
      const uint64_t bits = take_word();
      return std::bit_cast<double>((bits & top_bit) != 0 ? bits ^ top_bit : ~bits);
    } else if constexpr (std::is_same_v<T, Int128>) {
      const auto high = static_cast<__uint128_t>(take_word() ^ top_bit) << 64U;
      return static_cast<Int128>(high | take_word());
    } else {
      return static_cast<int64_t>(take_word() ^ top_bit);
    }
  }

  /// Consumes a whole element, and returns its bytes, including its mark.
  std::string_view take_element(const SqlType& type);

 private:
  const char* take_bytes(size_t count) {
    if (count > rest_.size()) throw DamagedRecord();
    rest_.remove_prefix(count);
    return rest_.data() - count;
  }

  uint64_t take_word() {
    uint64_t word = 0;
    std::memcpy(&word, take_bytes(sizeof word), sizeof word);
    return __builtin_bswap64(word);
  }

  std::string_view take_text() {
    size_t size = 0;
    for (const size_t few = std::min<size_t>(rest_.size(), 12); size < few && rest_[size] != 0;) ++size;
    const bool is_short = size + 2 <= rest_.size() && rest_[size] == 0 && rest_[size + 1] == 0;
    return is_short ? std::string_view(take_bytes(size + 2), size) : take_any_text();
  }

  std::string_view take_any_text();
  std::string_view take_collection(const SqlType& type);

  std::string_view rest_;
  std::string text_;
};

/// Replaces `elements` with the bytes of each element of an array or a map.
void split_elements(std::string_view bytes, const SqlType& type, std::vector<std::string_view>& elements);

}  // namespace weir
