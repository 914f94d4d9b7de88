#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace weir::postgres {

/// Runs some work on a thread of its own, in turns with its caller. Only one of the two runs at a time.
class TurnTaker {
 public:
  explicit TurnTaker(std::function<void()> work) : work_(std::move(work)) {}
  /// If the work is paused, its call of `pause` throws. The destructor then waits for the work to end.
  ~TurnTaker();

  /// Runs the work until it pauses or ends, and returns whether it has ended. Rethrows any exception of the work.
  bool resume();
  /// The work calls this to hand control back, until the next `resume`.
  void pause();

 private:
  std::function<void()> work_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_working_ = false;
  bool is_abandoned_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace weir::postgres
