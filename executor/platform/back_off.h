#pragma once

#include <algorithm>

#include "parser/value/instant.h"

namespace weir {

/// Returns how long to wait after so many failures in a row: 50 ms after the first, and twice as long each time up to
/// 3.2 s.
inline Duration back_off(size_t failures) {
  return std::chrono::milliseconds{25} * (1U << std::min<size_t>(failures, 7));
}

}  // namespace weir
