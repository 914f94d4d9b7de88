#pragma once

#include <cstddef>
#include <utility>

namespace weir {

/// Starts loading memory that will soon be needed.
inline void prefetch_memory(const void* address) {
  __builtin_prefetch(address);
  // GCC drops calls to a function that does nothing but prefetch.
  asm volatile("");
}

/// Like `prefetch_memory`, for a short loop over many addresses, which must all be valid. A processor drops prefetches
/// when too many are under way, but it overlaps plain loads whose values are not used.
inline void preload_memory(const void* address) { static_cast<void>(*static_cast<const volatile char*>(address)); }

/// Bytes that can grow.
class Block {
 public:
  /// With `own_pages` it takes its memory straight from the system. That is slower, but growing and freeing then leave
  /// no holes in the heap.
  explicit Block(bool own_pages) : own_pages_(own_pages) {}
  Block(Block&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        own_pages_(other.own_pages_) {}
  Block& operator=(Block&& other) noexcept;
  ~Block() { release(); }

  char* data() const { return data_; }

  /// Keeps the contents. The new bytes may hold anything.
  void grow(size_t size);
  void release();

 private:
  bool is_mapped(size_t size) const;

  char* data_ = nullptr;
  size_t size_ = 0;
  bool own_pages_;
};

}  // namespace weir
