#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "parser/user_error.h"
#include "parser/value/size_text.h"

namespace weir {

/// Half of the machine's memory, or of its container's.
size_t default_memory_bytes();

/// The one budget that `--memory` sets. State and working memory both count against it. Working memory is what cannot
/// go to disk: rows between operators, pages, replies and queues. It may take half of the budget, and state makes room
/// for it by spilling. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t bytes) : bytes_(bytes) {}
  /// Makes an account for a query or a scope. It shares the budget of `whole`, and also counts the memory that is taken
  /// through it.
  explicit MemoryBudget(std::shared_ptr<MemoryBudget> whole) : bytes_(whole->bytes_), whole_(std::move(whole)) {}

  size_t bytes() const { return bytes_; }
  size_t used_bytes() const {
    return whole().state_bytes_.load(std::memory_order_relaxed) +
           std::min(whole().working_bytes_.load(std::memory_order_relaxed), bytes_ / 2);
  }
  size_t own_bytes() const { return state_bytes_ + working_bytes_; }
  void recount_state(size_t before, size_t now) { add(&MemoryBudget::state_bytes_, now - before); }

  /// Whether this much more working memory would fit.
  bool has_room_for(size_t more) const {
    // Under a very small budget, nothing could run otherwise.
    constexpr size_t least_bytes = size_t{32} << 20U;
    return whole().working_bytes_.load(std::memory_order_relaxed) + more <= std::max(bytes_ / 2, least_bytes);
  }
  /// The error for a query that needs more than it can have.
  UserError exceeded(std::string_view what) const {
    return {ErrorCode::limit,
            fmt::format("{} would not fit in the memory limit of {} (--memory)", what, size_text(bytes_))};
  }

 private:
  friend class Reservation;

  const MemoryBudget& whole() const { return whole_ ? whole_->whole() : *this; }
  void add(std::atomic<size_t> MemoryBudget::*count, size_t bytes) {
    (this->*count).fetch_add(bytes, std::memory_order_relaxed);
    if (whole_) whole_->add(count, bytes);
  }

  size_t bytes_;
  std::shared_ptr<MemoryBudget> whole_;
  std::atomic<size_t> state_bytes_ = 0;
  std::atomic<size_t> working_bytes_ = 0;
};

/// Working memory that one owner holds, until the reservation is destroyed. With no budget, any size fits.
class Reservation {
 public:
  explicit Reservation(std::shared_ptr<MemoryBudget> budget = nullptr) : budget_(std::move(budget)) {}
  Reservation(Reservation&& other) noexcept
      : budget_(std::move(other.budget_)), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Reservation() { resize(0); }

  size_t bytes() const { return bytes_; }
  /// Resizes even if the budget has no room. Use it for memory that is already allocated.
  void resize(size_t bytes) {
    if (budget_ && bytes != bytes_) budget_->add(&MemoryBudget::working_bytes_, bytes - bytes_);
    bytes_ = bytes;
  }
  /// Returns false, and keeps the old size, if the new size does not fit.
  bool try_resize(size_t bytes) {
    if (budget_ && bytes > bytes_ && !budget_->has_room_for(bytes - bytes_)) return false;
    resize(bytes);
    return true;
  }

 private:
  std::shared_ptr<MemoryBudget> budget_;
  size_t bytes_ = 0;
};

}  // namespace weir
