#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "executor/column/text_watch.h"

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

  /// Returns room for `size` bytes, which the caller fills.
  std::span<char> allocate(size_t size) {
    if (size > room_) grow(size);
    room_ -= size;
    return {std::exchange(next_, next_ + size), size};
  }

  size_t bytes() const { return bytes_; }

 private:
  [[gnu::noinline]] void grow(size_t needed) {
    const size_t room = std::max({needed, bytes_, size_t{64}});
    TextWatch::tell(room, bytes_ + room);
    room_ = room;
    bytes_ += room_;
    next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(room_)).get();
  }

  std::vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  size_t room_ = 0;
  size_t bytes_ = 0;
};

}  // namespace weir
