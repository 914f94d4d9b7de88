#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "parser/value/decimal.h"

namespace weir {

// Values as bytes that sort as the values do. No value's bytes are the start of another's.

inline constexpr uint64_t top_bit = uint64_t{1} << 63U;

inline void append_big_endian(std::string& out, uint64_t word) {
  word = __builtin_bswap64(word);
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

inline void append_sortable(std::string& out, int64_t value) {
  append_big_endian(out, static_cast<uint64_t>(value) ^ top_bit);
}

inline void append_sortable(std::string& out, Int128 value) {
  append_sortable(out, static_cast<int64_t>(value >> 64U));
  append_big_endian(out, static_cast<uint64_t>(value));
}

inline void append_sortable(std::string& out, double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  append_big_endian(out, std::isnan(value) ? UINT64_MAX : (bits & top_bit) != 0 ? ~bits : bits | top_bit);
}

/// Text ends with two zero bytes. A zero byte inside the text is escaped by a 1 after it.
inline void append_sortable(std::string& out, std::string_view text) {
  for (size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    out.append(text.substr(0, zero + 1)) += '\1';
    text.remove_prefix(zero + 1);
  }
  (out.append(text) += '\0') += '\0';
}

}  // namespace weir
