#pragma once

#include <cstdint>
#include <vector>

namespace weir {

/// A Bloom filter over the hashes of keys. Each key sets four bits of one word, so a test misses the cache only once.
/// When it is full it has a byte for each key, and wrongly claims about 3% of other keys.
class KeyFilter {
 public:
  explicit KeyFilter(size_t capacity) : words_(capacity / sizeof(uint64_t) + 1) {}

  size_t bytes() const { return words_.size() * sizeof(uint64_t); }

  bool may_have(uint32_t hash) const { return (~words_[word_of(hash)] & bits_of(hash)) == 0; }
  void add(uint32_t hash) { words_[word_of(hash)] |= bits_of(hash); }

 private:
  size_t word_of(uint32_t hash) const { return (uint64_t{hash} * words_.size()) >> 32U; }

  static uint64_t bits_of(uint32_t hash) {
    const uint64_t mixed = hash * 0x9E3779B97F4A7C15ULL;
    const auto bit = [mixed](unsigned shift) { return uint64_t{1} << (mixed >> shift & 63U); };
    return bit(40) | bit(46) | bit(52) | bit(58);
  }

  std::vector<uint64_t> words_;
};

}  // namespace weir
