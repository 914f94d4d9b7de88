#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "parser/value/instant.h"

namespace weir {

/// A thread that has the clock looked at: often while that matters, and seldom while nothing happens.
class Ticker {
 public:
  /// Returns how long the clock can be left alone, if nothing else happens.
  using Tick = std::function<Duration()>;

  void start(Tick tick);
  void stop() { thread_ = {}; }

  /// Something has happened. Any thread may call it, and it is quick.
  void poke();

 private:
  std::mutex mutex_;
  std::condition_variable_any poked_;
  std::atomic<bool> is_poked_ = false;
  std::jthread thread_;
};

}  // namespace weir
