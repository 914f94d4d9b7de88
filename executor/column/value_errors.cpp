#include "executor/column/value_errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "parser/value/text.h"

namespace weir {

void ValueErrors::add(const ValueErrors& other) {
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
}

uint64_t ValueErrors::total() const { return std::accumulate(counts_.begin(), counts_.end(), uint64_t{0}); }

ValueError ValueErrors::any() const {
  const auto place = std::ranges::max_element(counts_) - counts_.begin();
  return place == 0 && counts_[0] > 0 ? ValueError::several_rows : static_cast<ValueError>(place);
}

std::vector<std::string> ValueErrors::notices() const {
  static constexpr std::array causes{"a subquery with several rows", "overflow", "division by zero", "a failed CAST"};
  std::vector<std::string> all;
  for (size_t i = 0; i < causes.size(); ++i) {
    if (counts_[i] != 0)
      all.push_back(fmt::format("{} became NULL because of {}", counted(counts_[i], "value"), causes[i]));
  }
  if (const uint64_t rows = counts_[static_cast<size_t>(ValueError::no_time)]; rows != 0) {
    all.push_back(counted(rows, "row") + " with a NULL time fell in no window");
  }
  return all;
}

}  // namespace weir
