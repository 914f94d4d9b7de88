#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

/// Owns the text of a column's strings. What it hands out never moves.
class StringArena {
 public:
  std::string_view copy(std::string_view text) {
    if (text.size() > room_) grow(text.size());
    const std::string_view kept(next_, text.size());
    next_ = std::copy(text.begin(), text.end(), next_);
    room_ -= text.size();
    return kept;
  }

  /// For text that is followed by 16 readable bytes, so that a short one is copied with no loop.
  std::string_view copy_padded(std::string_view text) {
    constexpr size_t at_once = 16;
    if (text.size() > at_once || room_ < at_once) return copy(text);
    std::memcpy(next_, text.data(), at_once);
    room_ -= text.size();
    return {std::exchange(next_, next_ + text.size()), text.size()};
  }

  size_t bytes() const { return bytes_; }

 private:
  void grow(size_t needed) {
    room_ = std::max({needed, bytes_, size_t{64}});
    bytes_ += room_;
    next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(room_)).get();
  }

  std::vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  size_t room_ = 0;
  size_t bytes_ = 0;
};

}  // namespace weir
