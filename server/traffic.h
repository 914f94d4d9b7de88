#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <string_view>

namespace weir {

/// Counts live objects, such as open connections. Any thread may use it.
class Census {
 public:
  struct Leave {
    void operator()(Census* census) const { --census->count_; }
  };
  /// A member is counted until it is destroyed.
  using Member = std::unique_ptr<Census, Leave>;

  Member join() {
    ++count_;
    return Member(this);
  }
  size_t count() const { return count_; }

 private:
  std::atomic<size_t> count_ = 0;
};

/// A server's counts of requests and connections, for `/metrics`.
struct Traffic {
  static constexpr std::array bucket_seconds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  struct Requests {
    std::map<unsigned, uint64_t> by_status;
    /// For each of `bucket_seconds`, how many requests took at most that long.
    std::array<uint64_t, bucket_seconds.size()> within{};
    double seconds = 0;
  };

  /// `route` must be a string literal, because the map keeps a view of it.
  void add_request(std::string_view route, unsigned status, std::chrono::duration<double> time) {
    Requests& of_route = requests[route];
    ++of_route.by_status[status];
    of_route.seconds += time.count();
    for (size_t i = 0; i < bucket_seconds.size(); ++i)
      of_route.within[i] += time.count() <= bucket_seconds[i] ? 1U : 0U;
  }

  /// Only the sockets' thread may use `requests`.
  std::map<std::string_view, Requests> requests;
  Census http_connections;
  Census websockets;
  Census postgres_connections;
  Census subscriptions;
};

}  // namespace weir
