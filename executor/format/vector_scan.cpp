#include "executor/format/vector_scan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <string>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/format/vector_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weir::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t block_bytes = 64;
using Bytes = hn::CappedTag<uint8_t, block_bytes>;

HWY_INLINE auto load_bytes(const char* at) { return hn::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(at)); }

/// Returns a bit for each of the 64 bytes at `at` whose bits under `Mask` are one of `Wanted`.
template <uint8_t Mask, char... Wanted>
HWY_INLINE uint64_t masked_places_of(const char* at) {
  uint64_t places = 0;
  HWY_UNROLL(4)
  for (size_t first = 0; first < block_bytes; first += hn::Lanes(Bytes())) {
    const auto bytes = hn::And(load_bytes(at + first), hn::Set(Bytes(), Mask));
    auto found = hn::FirstN(Bytes(), 0);
    ((found = hn::Or(found, hn::Eq(bytes, hn::Set(Bytes(), static_cast<uint8_t>(Wanted))))), ...);
    uint64_t bits = 0;
    hn::StoreMaskBits(Bytes(), found, reinterpret_cast<uint8_t*>(&bits));
    places |= bits << first;
  }
  return places;
}

template <char... Wanted>
HWY_INLINE uint64_t places_of(const char* at) {
  return masked_places_of<0xFF, Wanted...>(at);
}

StringEnd find_string_end_by_vectors(const char* at, const char* end) {
  constexpr uint64_t even = 0x5555555555555555ULL;
  bool has_escapes = false;
  for (uint64_t first_is_escaped = 0; at < end; at += block_bytes) {
    // Every second byte is escaped from the start of a run of backslashes to just after it. Adding a run's first bit
    // carries through the run, which turns the pattern round for the runs that start at an odd place.
    const uint64_t backslashes = places_of<'\\'>(at) & ~first_is_escaped;
    const uint64_t after_backslash = backslashes << 1U | first_is_escaped;
    const uint64_t even_runs = backslashes + (backslashes & ~after_backslash & ~even);
    const uint64_t escaped = (even ^ even_runs << 1U) & after_backslash;
    first_is_escaped = static_cast<uint64_t>(even_runs < backslashes);
    const uint64_t stops = (places_of<'"'>(at) & ~escaped) | masked_places_of<0xE0, 0>(at);
    has_escapes |= (backslashes & (stops ^ (stops - 1))) != 0;
    if (stops != 0) return {at + std::countr_zero(stops), has_escapes};
  }
  return {at, has_escapes};
}

LineIndex index_lines_by_vectors(std::string_view text) {
  constexpr size_t bytes_at_once = 64 * block_bytes;
  LineIndex index;
  std::array<const char*, bytes_at_once + 1> found;
  auto all_bits = hn::Zero(Bytes());
  for (; text.size() >= block_bytes;
       text.remove_prefix(std::min(text.size() / block_bytes * block_bytes, bytes_at_once))) {
    const char** next = found.data();
    const char* const last = text.begin() + std::min(text.size(), bytes_at_once) - block_bytes;
    for (const char* at = text.begin(); at <= last; at += block_bytes) {
      __builtin_prefetch(at + 16 * block_bytes);
      HWY_UNROLL(4)
      for (size_t first = 0; first < block_bytes; first += hn::Lanes(Bytes()))
        all_bits = hn::Or(all_bits, load_bytes(at + first));
      // Whether a block has a line end cannot be predicted, so the first two are written without asking.
      uint64_t places = places_of<'\n'>(at);
      const auto write_next = [&] {
        *next = at + std::countr_zero(places);
        next += static_cast<size_t>(places != 0);
        places &= places - 1;
      };
      write_next();
      do {
        write_next();
      } while (places != 0);
    }
    index.ends.insert(index.ends.end(), found.data(), next);
  }
  index.is_ascii = hn::AllFalse(Bytes(), hn::TestBit(all_bits, hn::Set(Bytes(), 0x80)));
  for (const char& byte : text) {
    if (byte == '\n') index.ends.push_back(&byte);
    index.is_ascii = index.is_ascii && static_cast<uint8_t>(byte) < 0x80;
  }
  return index;
}

size_t find_closing_bracket_by_vectors(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  size_t escaped = std::string_view::npos;
  for (size_t block = 0; block < text.size(); block += block_bytes) {
    for (uint64_t places = places_of<'"', '\\', '{', '[', '}', ']'>(&text[block]); places != 0; places &= places - 1) {
      const size_t at = block + static_cast<size_t>(std::countr_zero(places));
      if (at >= text.size() || at == escaped) continue;
      const char sign = text[at];
      if (sign == '"') {
        in_string = !in_string;
      } else if (in_string) {
        escaped = sign == '\\' ? at + 1 : escaped;
      } else if (sign == '{' || sign == '[') {
        ++depth;
      } else if (sign != '\\' && --depth == 0) {
        return at + 1;
      }
    }
  }
  return std::string_view::npos;
}

}  // namespace
}  // namespace weir::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weir {
namespace {

/// `WEIR_VECTORS` names the widest instruction set to use, so that the tests can run on each.
[[gnu::constructor]] void limit_vectors() {
  const char* const wanted = std::getenv("WEIR_VECTORS");
  if (wanted == nullptr) return;
  std::string error = "error: on this machine, WEIR_VECTORS must be one of these:";
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    // Wider sets have lower bits.
    if (std::string_view(hwy::TargetName(target)) == wanted) return hwy::DisableTargets(target - 1);
    error.append(" ").append(hwy::TargetName(target));
  }
  static_cast<void>(std::fprintf(stderr, "%s\n", error.c_str()));
  std::_Exit(1);
}

}  // namespace

HWY_EXPORT(find_string_end_by_vectors);
HWY_EXPORT(index_lines_by_vectors);
HWY_EXPORT(find_closing_bracket_by_vectors);

LineIndex index_lines(std::string_view text) { return HWY_DYNAMIC_DISPATCH(index_lines_by_vectors)(text); }

StringEnd find_string_end(const char* at, const char* end) {
  return HWY_DYNAMIC_DISPATCH(find_string_end_by_vectors)(at, end);
}

size_t find_closing_bracket(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(find_closing_bracket_by_vectors)(text);
}

}  // namespace weir
#endif
