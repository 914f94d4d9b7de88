#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "parser/user_error.h"

namespace weir::postgres {

template <class T>
void append_number(std::string& out, T value) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::ranges::reverse(bytes);
  out.append(bytes.data(), bytes.size());
}

/// Overwrites the four bytes at `at`.
inline void put_size(std::string& out, size_t at, size_t size) {
  const uint32_t word = __builtin_bswap32(static_cast<uint32_t>(size));
  std::ranges::copy(std::bit_cast<std::array<char, sizeof word>>(word), out.begin() + static_cast<ptrdiff_t>(at));
}

inline UserError protocol_violation(const std::string& message) {
  return UserError(ErrorCode::invalid, message).with_sql_state("08P01");
}

/// Takes the fields of a message off its front. It throws a UserError rather than read past the end.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) throw protocol_violation("a message of PostgreSQL's protocol ends too soon");
    rest_.remove_prefix(count);
    return {rest_.data() - count, count};
  }

  template <class T>
  T number() {
    std::array<char, sizeof(T)> reversed{};
    std::ranges::reverse_copy(bytes(sizeof(T)), reversed.begin());
    return std::bit_cast<T>(reversed);
  }

  /// Takes a string that ends with a zero byte.
  std::string_view text() {
    const std::string_view text = bytes(rest_.find('\0'));
    bytes(1);
    return text;
  }

  /// Takes a value that has its size before it. The size -1 means NULL.
  std::optional<std::string_view> value() {
    const auto size = number<int32_t>();
    return size == -1 ? std::nullopt : std::optional{bytes(static_cast<uint32_t>(size))};
  }

 private:
  std::string_view rest_;
};

/// Binary dates and times count from the year 2000.
inline constexpr int64_t days_before_2000 = 10'957;

}  // namespace weir::postgres
