#pragma once

#include <fmt/core.h>

#include <random>
#include <string>

namespace weir {

/// Returns sixteen random hexadecimal digits.
inline std::string random_name() {
  // Making a device takes far longer than reading it.
  thread_local std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace weir
