#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

/// While it lives, its listener is told of the text that this thread adds to any column or table. The listener may
/// throw to stop the allocation. A short expression can ask for gigabytes, so checking its result would be too late.
class TextWatch {
 public:
  /// Gets the bytes that are about to be allocated, and the total that their column will then have. It may be empty.
  using Listener = std::function<void(size_t bytes, size_t column_bytes)>;

  explicit TextWatch(Listener listener) : listener_(std::move(listener)), outer_(std::exchange(current, this)) {}
  TextWatch(const TextWatch&) = delete;
  TextWatch& operator=(const TextWatch&) = delete;
  ~TextWatch() { current = outer_; }

  static void tell(size_t bytes, size_t column_bytes) {
    if (current != nullptr && current->listener_) current->listener_(bytes, column_bytes);
  }

 private:
  static inline thread_local TextWatch* current = nullptr;
  Listener listener_;
  TextWatch* outer_;
};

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
