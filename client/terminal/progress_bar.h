#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace weir::client {

/// Shows the progress of reading on standard error, if that is a terminal. It appears only after half a second. Any
/// thread may call it.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Adds `bytes` to the expected total. If the size is unknown, only a count is shown and no bar.
  void expect(std::optional<uint64_t> bytes);
  void advance(uint64_t bytes) { done_ += bytes; }
  void set_note(std::string note);
  /// Erases the line and clears the counts. The next `expect` begins new work.
  void reset();

  /// Erases the line, and keeps it hidden while the returned lock is held, so that something else can be printed.
  std::unique_lock<std::mutex> hide();

 private:
  void draw();

  std::mutex mutex_;
  std::optional<std::chrono::steady_clock::time_point> start_;
  std::optional<uint64_t> total_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::string note_;
  bool is_shown_ = false;
  std::jthread painter_;
};

}  // namespace weir::client
