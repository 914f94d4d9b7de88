#pragma once

#include <chrono>
#include <thread>

namespace weir::test {

/// Far longer than anything takes; only a failing test waits it out.
inline constexpr std::chrono::seconds patience{30};

/// Waits for another thread to make `is_true` so.
template <class Condition>
bool eventually(Condition is_true) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!is_true()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return true;
}

}  // namespace weir::test
