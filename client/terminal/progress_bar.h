#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace weir::client {

/// One line on standard error, if that is a terminal, for reading that has taken more than a moment. Any thread may
/// call it.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// More bytes are to be read. If how many is unknown, there is a count and no bar.
  void expect(std::optional<uint64_t> bytes);
  void advance(uint64_t bytes) { done_ += bytes; }
  void set_note(std::string note);
  /// The next `expect` begins new work.
  void reset();

  /// Erases the line, and keeps it away for as long as the result lives, so that something else can be printed.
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
