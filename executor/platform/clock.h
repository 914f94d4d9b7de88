#pragma once

#include "parser/value/instant.h"

namespace weir {

/// The time that results depend on. Any thread may call it.
class Clock {
 public:
  virtual ~Clock() = default;

  /// The wall clock, which can jump either way.
  virtual Instant now() const = 0;

  /// Time that has really passed since some fixed moment of this process.
  virtual Duration elapsed() const = 0;
};

class SystemClock final : public Clock {
 public:
  Instant now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

  Duration elapsed() const override {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  }
};

}  // namespace weir
