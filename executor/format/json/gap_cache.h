#pragma once

#include "executor/format/json/json_keys.h"

namespace weir {

/// Remembers the gaps that `JsonMatcher` has parsed, by the hash of their text, so that it need not parse them again. A
/// gap is the text between two values, such as `,"price":`. A new gap replaces any other that has its slot.
class GapCache {
 public:
  /// Says where a gap stands. It is the address of the `opening` or the `end` of a `JsonKeys::Object`.
  using Place = const void*;

  struct Entry : JsonKeys::Gap {
    Place place = nullptr;
  };

  /// All gaps lie in `piece`, which must be padded.
  explicit GapCache(std::string_view piece)
      : end_(piece.end()), slots_(std::min(std::bit_ceil(piece.size() / 64 + 1), most_slots)) {}

  /// Returns the known gap that starts at `at`, or null. `at` may be null too.
  const Entry* find(Place place, const char* at) {
    if (at == nullptr || at >= end_) return nullptr;
    const Entry& gap = slot_for(place, at);
    const bool is_same = gap.place == place && gap.text.size() <= static_cast<size_t>(end_ - at) && gap.text.is_at(at);
    return is_same ? &gap : nullptr;
  }

  /// Remembers that `text` leads to the key `next`.
  const Entry& add(Place place, std::string_view text, JsonKeys::Key* next) {
    return slot_for(place, text.data()) = {{ExpectedText(text), next}, place};
  }

 private:
  static constexpr size_t most_slots = 512;

  Entry& slot_for(Place place, const char* at) {
    // A gap goes at least to the colon after its key or to a closing brace, and a space may follow.
    auto size = static_cast<size_t>(find_stop(at, at + 1, ':', '}') - at);
    size += static_cast<size_t>(at[size] == ':') & static_cast<size_t>(at[size + 1] == ' ');
    static constexpr std::string_view ones = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    static constexpr auto mask = [] {
      std::array<char, 2 * ones.size()> bytes{};
      std::ranges::copy(ones, bytes.begin());
      return bytes;
    }();
    const char* const kept = &mask[ones.size() - size];
    const std::array words{(load<uint64_t>(at) & load<uint64_t>(kept)) + reinterpret_cast<uintptr_t>(place),
                           load<uint64_t>(at + 8) & load<uint64_t>(kept + 8)};
    return slots_[hash_bytes({reinterpret_cast<const char*>(words.data()), sizeof words}) & (slots_.size() - 1)];
  }

  const char* end_;
  std::vector<Entry> slots_;
};

}  // namespace weir
