#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "executor/column/bytes.h"

/// Looks at text several bytes at a time, since fields vary in length and a loop over bytes would mispredict. All of it
/// reads past the end of what it finds, so the text must be padded.
namespace weir {

constexpr uint64_t each_byte(uint8_t byte) { return 0x0101010101010101ULL * byte; }

/// The first byte from `at` on that is `a`, `b` or a control character. If there is none before `end`, it is not before
/// that either.
inline const char* find_stop_by_words(const char* at, const char* end, char a, char b) {
  // The high bit of the first byte that is below `limit` is set; those of later bytes mean nothing.
  const auto below = [](uint64_t word, uint8_t limit) { return (word - each_byte(limit)) & ~word & each_byte(0x80); };
  for (; at < end; at += 8) {
    const auto word = load<uint64_t>(at);
    const uint64_t found = below(word ^ each_byte(static_cast<uint8_t>(a)), 1) |
                           below(word ^ each_byte(static_cast<uint8_t>(b)), 1) | below(word, 0x20);
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  return at;
}

/// The same, with the vectors that every x86-64 has.
inline const char* find_stop(const char* at, const char* end, char a, char b) {
#ifdef __SSE2__
  for (; at < end; at += 16) {
    const auto bytes = load<__m128i>(at);
    const __m128i is_control = _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8(~0x1F)), _mm_setzero_si128());
    const __m128i is_given =
        _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)), _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
    const auto found = static_cast<unsigned>(_mm_movemask_epi8(_mm_or_si128(is_control, is_given)));
    if (found != 0) return at + std::countr_zero(found);
  }
  return at;
#else
  return find_stop_by_words(at, end, a, b);
#endif
}

/// Has the high bit of each byte that is over 9.
constexpr uint64_t bytes_over_nine(uint64_t word) {
  return (((word & each_byte(0x7F)) + each_byte(0x80 - 10)) | word) & each_byte(0x80);
}

/// How many of the eight bytes at `at` are digits before the first that is not.
inline unsigned count_digits(const char* at) {
  return static_cast<unsigned>(std::countr_zero(bytes_over_nine(load<uint64_t>(at) ^ each_byte('0')))) / 8;
}

/// Of the `count` digits at `at`, from 1 to 8.
inline uint64_t value_of_digits(const char* at, unsigned count) {
  uint64_t word = (load<uint64_t>(at) ^ each_byte('0')) << (64 - 8 * count);
  word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FFULL;
  word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFFULL;
  return (word * 10'000 + (word >> 32U)) & 0xFFFFFFFFULL;
}

}  // namespace weir
