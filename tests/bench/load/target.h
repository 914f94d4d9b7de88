#pragma once

#include <sys/types.h>

#include <chrono>
#include <vector>

#include "tests/bench/load/sockets.h"
#include "tests/support/temp_folder.h"

namespace weir::bench {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Rows carry this, so that whoever gets one knows how long it took.
inline uint64_t micros_now() {
  return static_cast<uint64_t>(Clock::now().time_since_epoch() / std::chrono::microseconds{1});
}

/// In milliseconds.
class Latencies {
 public:
  void add_since(uint64_t micros) { all_.push_back(static_cast<double>(micros_now() - micros) / 1000); }
  size_t size() const { return all_.size(); }
  double percentile(size_t percent);

 private:
  std::vector<double> all_;
};

constexpr const char* signing_key = "a key that only the benchmarks use";

/// The real server, in a process and a folder of its own.
class Target {
 public:
  explicit Target(std::string program, std::string checkpoint_interval = "10s");
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target() { stop(); }

  /// Kills it, and starts it again on another port.
  void restart();

  uint16_t port() const { return port_; }
  const test::TempFolder& folder() const { return folder_; }

  std::string sql(std::string_view script) const;
  /// The column `n` of its last row.
  uint64_t count(std::string_view query) const { return number_after(R"("n":)", sql(query)); }

  double resident_mebibytes() const;
  double cpu_seconds() const;

  /// Of appending a small record to a file on the same disk, and syncing it.
  Latencies time_bare_syncs() const;

 private:
  void start();
  void stop();

  const std::string program_;
  const std::string checkpoint_interval_;
  test::TempFolder folder_;
  pid_t process_ = 0;
  uint16_t port_ = 0;
};

// Each prints its figures, and throws if an answer is wrong.

/// Prints the events a second last, as `rate N`.
void measure_ingest(const std::string& program);
void measure_small_requests(const std::string& program);
void measure_many_views(const std::string& program);
void measure_idle(const std::string& program);
void measure_fan_out(const std::string& program);
void measure_tenants(const std::string& program);
void measure_reconnecting(const std::string& program);
void measure_stalled_subscriber(const std::string& program);

}  // namespace weir::bench
