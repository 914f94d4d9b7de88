#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace weir {

/// While a watch lives, its listener is told of the text that this thread adds to any column or table. The listener may
/// throw to stop the allocation. A short expression can ask for gigabytes, so checking its result would be too late.
class TextWatch {
 public:
  /// Gets the bytes that are about to be allocated, and the total that their column will then have. An empty listener
  /// suspends the outer watch.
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

}  // namespace weir
