#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <string_view>

namespace weir {

/// How many of something there are. Any thread may use it.
class Census {
 public:
  struct Leave {
    void operator()(Census* census) const { --census->count_; }
  };
  /// Counts for as long as it lives.
  using Member = std::unique_ptr<Census, Leave>;

  Member join() {
    ++count_;
    return Member(this);
  }
  size_t count() const { return count_; }

 private:
  std::atomic<size_t> count_ = 0;
};

/// What a server's sockets have carried.
struct Traffic {
  static constexpr std::array bucket_seconds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  struct Requests {
    std::map<unsigned, uint64_t> by_status;
    /// How many took at most each of `bucket_seconds`.
    std::array<uint64_t, bucket_seconds.size()> within{};
    double seconds = 0;
  };

  /// `route` must be a literal.
  void add_request(std::string_view route, unsigned status, std::chrono::duration<double> time) {
    Requests& of_route = requests[route];
    ++of_route.by_status[status];
    of_route.seconds += time.count();
    for (size_t i = 0; i < bucket_seconds.size(); ++i)
      of_route.within[i] += time.count() <= bucket_seconds[i] ? 1U : 0U;
  }

  /// These belong to the sockets' thread.
  std::map<std::string_view, Requests> requests;
  Census http_connections;
  Census websockets;
  Census postgres_connections;
  Census subscriptions;
};

}  // namespace weir
