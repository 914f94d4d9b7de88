// Keeps the targets working between runs of the fuzzer: each gets its seeds, whole and with a few slips.

#include <gtest/gtest.h>

#include <random>

#include "tests/fuzz/targets.h"

namespace weir::fuzz {
namespace {

TEST(FuzzTargets, TakeTheirSeeds) {
  std::mt19937 random(1);
  for (const auto& [name, target] : targets()) {
    const std::vector<std::string> seeds = target.seeds();
    ASSERT_FALSE(seeds.empty()) << name;
    for (std::string input : seeds) {
      for (int slips = 0; slips < 3 && !input.empty(); ++slips) {
        EXPECT_NO_THROW(target.run(input)) << name << ": " << input;
        input.erase(random() % input.size(), 1);
      }
    }
  }
}

}  // namespace
}  // namespace weir::fuzz
