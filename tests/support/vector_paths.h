#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace weir::test {

/// Runs a test once for each instruction set that Highway can use on this machine, the plain one included.
class OnEachVectorPath : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

inline auto vector_paths() { return testing::ValuesIn(hwy::SupportedAndGeneratedTargets()); }

}  // namespace weir::test
