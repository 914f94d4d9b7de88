#pragma once

#include <fmt/core.h>

#include <random>
#include <string>

namespace weir {

/// Sixteen hexadecimal digits.
inline std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace weir
