#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace weir {

static_assert(std::endian::native == std::endian::little, "the stored formats are little-endian");

/// Reads and writes at any alignment.
template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
void append_bytes(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// XXH3, whose values are the same on every machine and in every release.
inline uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

/// Compares short texts, where a call to `memcmp` would cost more than the comparison.
inline bool same_bytes(const char* a, const char* b, size_t size) {
  if (size < 8) {
    for (size_t i = 0; i < size; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
  for (size_t i = 0; i + 8 < size; i += 8) {
    if (load<uint64_t>(a + i) != load<uint64_t>(b + i)) return false;
  }
  return load<uint64_t>(a + size - 8) == load<uint64_t>(b + size - 8);
}

/// Copies a short text, where a call to `memcpy` would cost more than the copy.
inline void copy_bytes(char* to, std::string_view from) {
  const size_t size = from.size();
  const auto copy_both_ends = [&]<class Word>(Word) {
    store(to, load<Word>(from.data()));
    store(to + size - sizeof(Word), load<Word>(from.data() + size - sizeof(Word)));
  };
  if (size > 32) {
    std::memcpy(to, from.data(), size);
  } else if (size > 16) {
    copy_both_ends(std::array<uint64_t, 2>{});
  } else if (size >= 8) {
    copy_both_ends(uint64_t{});
  } else if (size >= 4) {
    copy_both_ends(uint32_t{});
  } else if (size >= 2) {
    copy_both_ends(uint16_t{});
  } else if (size == 1) {
    *to = from[0];
  }
}

/// State is split by key into this many groups, whatever the number of threads.
inline constexpr size_t key_group_count = 32;

enum class KeyGroup : uint8_t {};

/// Takes the hash's high bits; tables use the low ones.
constexpr KeyGroup key_group_of(uint64_t hash) { return static_cast<KeyGroup>(hash >> 59U); }

}  // namespace weir
