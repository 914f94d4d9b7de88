#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "parser/value/instant.h"

namespace weir {

/// A thread that calls a `Tick` every 50 ms while time matters, and at least once a second otherwise.
class Ticker {
 public:
  /// Returns how long the next tick can wait, if nothing else happens.
  using Tick = std::function<Duration()>;

  void start(Tick tick);
  void stop() { thread_ = {}; }

  /// Cuts a long wait short, because something has happened. It is quick, and any thread may call it.
  void poke();

 private:
  std::mutex mutex_;
  std::condition_variable_any poked_;
  std::atomic<bool> is_poked_ = false;
  std::jthread thread_;
};

}  // namespace weir
