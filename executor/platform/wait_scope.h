#pragma once

#include <stop_token>
#include <utility>

namespace weir {

/// Names the stop token that ends this thread's waits for outside services, for as long as the scope lives. It serves
/// code that is given no token, such as a read of a file in S3. A `WorkerPool` runs tasks in their caller's scope.
class WaitScope {
 public:
  explicit WaitScope(std::stop_token stop) : outer_(std::exchange(current, std::move(stop))) {}
  WaitScope(const WaitScope&) = delete;
  WaitScope& operator=(const WaitScope&) = delete;
  ~WaitScope() { current = std::move(outer_); }

  /// Returns the token of the innermost scope. Outside any scope, it returns a token that never stops.
  static std::stop_token token() { return current; }

 private:
  static inline thread_local std::stop_token current;

  std::stop_token outer_;
};

}  // namespace weir
