#include "executor/state/block.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace weir {

bool Block::is_mapped(size_t size) const { return own_pages_ && size >= size_t{4} << 10U; }

Block& Block::operator=(Block&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(own_pages_, other.own_pages_);
  return *this;
}

void Block::grow(size_t size) {
  const bool moves_to_pages = is_mapped(size) && !is_mapped(size_);
  const auto try_to_grow = [&] {
    return moves_to_pages    ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
           : is_mapped(size) ? mremap(data_, size_, size, MREMAP_MAYMOVE)
                             : std::realloc(data_, size);
  };
  void* grown = try_to_grow();
  // It waits for memory as `new` would.
  for (; grown == nullptr || grown == MAP_FAILED; grown = try_to_grow()) {
    const std::new_handler handler = std::get_new_handler();
    handler != nullptr ? handler() : throw std::bad_alloc();
  }
  if (moves_to_pages) {
    std::copy_n(data_, size_, static_cast<char*>(grown));
    release();
  }
  data_ = static_cast<char*>(grown);
  size_ = size;
}

void Block::release() {
  if (is_mapped(size_)) {
    munmap(data_, size_);
  } else {
    std::free(data_);
  }
  data_ = nullptr;
  size_ = 0;
}

}  // namespace weir
