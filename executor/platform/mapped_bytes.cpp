#include "executor/platform/mapped_bytes.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace weir {

struct MappedBytes::Guard {
  std::atomic<bool> is_taken = false;
  std::atomic<bool> has_lost_pages = false;
  /// `begin` is set last and cleared first, so the handler never sees half a range.
  std::atomic<char*> begin = nullptr;
  std::atomic<size_t> size = 0;
};

namespace {

// A signal handler can reach nothing but globals.
std::array<MappedBytes::Guard, 64> guards;
struct sigaction earlier_bus_action;

void on_bus_error(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  for (MappedBytes::Guard& guard : guards) {
    char* const begin = guard.begin;
    const size_t size = guard.size;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(fault->si_addr) - reinterpret_cast<uintptr_t>(begin);
    if (begin == nullptr || offset >= size || guard.begin != begin) continue;
    guard.has_lost_pages = true;
    if (mmap(begin, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) return;
  }
  // The fault has another cause, so it gets what it would have got without this handler.
  sigaction(SIGBUS, &earlier_bus_action, nullptr);
  raise(SIGBUS);
}

bool install_bus_handler() {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, &earlier_bus_action) == 0;
}

}  // namespace

std::unique_ptr<MappedBytes> MappedBytes::map(int descriptor, uint64_t offset, size_t size) {
  static const bool has_handler = install_bus_handler();
  if (!has_handler) return nullptr;
  auto* const guard = std::ranges::find_if(guards, [](Guard& each) { return !each.is_taken.exchange(true); });
  if (guard == guards.end()) return nullptr;
  const size_t before = offset % static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* const pages =
      mmap(nullptr, before + size, PROT_READ, MAP_SHARED, descriptor, static_cast<off_t>(offset - before));
  if (pages == MAP_FAILED) {
    guard->is_taken = false;
    return nullptr;
  }
  // Pages that are not cached are then read in large requests, and not one fault at a time.
  madvise(pages, before + size, MADV_SEQUENTIAL);
  guard->has_lost_pages = false;
  guard->size = before + size;
  guard->begin = static_cast<char*>(pages);
  return std::make_unique<MappedBytes>(*guard, std::string_view(static_cast<char*>(pages) + before, size));
}

MappedBytes::~MappedBytes() {
  munmap(guard_.begin.exchange(nullptr), guard_.size);
  guard_.is_taken = false;
}

bool MappedBytes::has_lost_pages() const { return guard_.has_lost_pages; }

}  // namespace weir
