#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "executor/column/bytes.h"

/// Looks at text several bytes at a time, since fields vary in length and a loop over bytes would mispredict. All of it
/// reads past the end of what it finds, so the text must be padded.
namespace weir {

constexpr uint64_t each_byte(uint8_t byte) { return 0x0101010101010101ULL * byte; }

/// Returns the first byte from `at` on that is `a`, `b` or a control character. If there is none before `end`, the
/// result is at or after `end`.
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

/// Like `find_stop_by_words`, but uses SSE2, which every x86-64 has.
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

/// Returns a word in which the high bit is set in each byte that is over 9.
constexpr uint64_t bytes_over_nine(uint64_t word) {
  return (((word & each_byte(0x7F)) + each_byte(0x80 - 10)) | word) & each_byte(0x80);
}

/// How many of the eight bytes at `at` are digits before the first that is not.
inline unsigned count_digits(const char* at) {
  return static_cast<unsigned>(std::countr_zero(bytes_over_nine(load<uint64_t>(at) ^ each_byte('0')))) / 8;
}

/// The number that eight digits spell, each a byte from 0 to 9, with the first in the lowest byte.
constexpr uint64_t value_of_eight_by_words(uint64_t digits) {
  const uint64_t pairs = (digits * (10 << 8 | 1)) >> 8U & 0x00FF00FF00FF00FFULL;
  const uint64_t fours = (pairs * (100 << 16 | 1)) >> 16U & 0x0000FFFF0000FFFFULL;
  return (fours * (10'000ULL << 32U | 1U)) >> 32U;
}

/// Returns the number that the `count` digits at `at` spell, where `count` is 1 to 8. The vector unit is otherwise idle
/// while values are parsed, so it does the sums.
inline uint64_t value_of_digits(const char* at, unsigned count) {
  const uint64_t digits = (load<uint64_t>(at) ^ each_byte('0')) << (64 - 8 * count);
#ifdef __SSE2__
  const __m128i bytes = _mm_cvtsi64_si128(static_cast<int64_t>(digits));
  const __m128i pairs = _mm_srli_epi16(_mm_mullo_epi16(bytes, _mm_set1_epi16(10 << 8 | 1)), 8);
  const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
  const __m128i eight = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10'000));
  return static_cast<uint32_t>(_mm_cvtsi128_si32(eight));
#else
  return value_of_eight_by_words(digits);
#endif
}

/// A text that is compared with many places in padded input. It refers to bytes that it does not own.
class ExpectedText {
 public:
  ExpectedText() = default;
  explicit ExpectedText(std::string_view text)
      : text_(text), start_(load<Start>(text.data())), ignored_(~0U << std::min(text.size(), sizeof(Start))) {}

  size_t size() const { return text_.size(); }

  bool is_at(const char* at) const {
#ifdef __SSE2__
    const __m128i equal = _mm_cmpeq_epi8(load<__m128i>(at), std::bit_cast<__m128i>(start_));
    if ((static_cast<unsigned>(_mm_movemask_epi8(equal)) | ignored_) != ~0U) return false;
    if (text_.size() <= sizeof(Start)) return true;
#endif
    return same_bytes(at, text_.data(), text_.size());
  }

 private:
  using Start [[gnu::vector_size(16)]] = char;

  std::string_view text_;
  [[maybe_unused]] Start start_{};
  /// Has a bit for each byte that is beyond the text or beyond `start_`.
  [[maybe_unused]] unsigned ignored_ = 0;
};

}  // namespace weir
