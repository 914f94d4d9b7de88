#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

namespace weir::test {

/// The first `usual` seeds, or `WEIR_SEED_FACTOR` times as many.
inline auto seeds(uint64_t usual) {
  const char* factor = std::getenv("WEIR_SEED_FACTOR");
  return testing::Range<uint64_t>(0, usual * (factor != nullptr ? std::stoul(factor) : 1));
}

}  // namespace weir::test
