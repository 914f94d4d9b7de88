#pragma once

#include <atomic>
#include <cstddef>

namespace weir {

/// A number of bytes that connections share. Any thread may use it.
class Allowance {
 public:
  explicit Allowance(size_t bytes) : left_(bytes) {}

  /// The bytes that one connection holds. They return to the allowance when the share is destroyed.
  class Share {
   public:
    explicit Share(Allowance& allowance) : allowance_(allowance) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { resize(0); }

    bool could_be(size_t bytes) const { return bytes <= held_ + allowance_.left_; }

    /// Changes the share to `bytes`. Returns false and changes nothing if too little is left.
    bool resize(size_t bytes) {
      size_t left = allowance_.left_;
      do {
        if (bytes > held_ + left) return false;
      } while (!allowance_.left_.compare_exchange_weak(left, left + held_ - bytes));
      held_ = bytes;
      return true;
    }

   private:
    Allowance& allowance_;
    size_t held_ = 0;
  };

 private:
  std::atomic<size_t> left_;
};

}  // namespace weir
