#include "executor/operator/sorted_runs.h"

#include <algorithm>

namespace weir {
namespace {

/// The next row of one run.
struct RunHead {
  /// Returns false after the run's last row.
  bool advance() {
    if (rest.rest().empty()) rest = ByteReader(pages->next_page());
    if (rest.rest().empty()) return false;
    key = rest.text();
    values = rest.text();
    return true;
  }
  bool operator>(const RunHead& other) const { return std::tie(key, age) > std::tie(other.key, other.age); }

  ScratchPages* pages;
  size_t age;
  ByteReader rest{{}};
  std::string_view key{};
  std::string_view values{};
};

}  // namespace

SortedRuns::Run SortedRuns::write_run(const std::function<void(const Visitor&)>& fill, size_t level) const {
  constexpr size_t page_bytes = size_t{32} << 10U;
  Run run{std::make_unique<ScratchPages>(file_, page_bytes), level};
  fill([&pages = *run.pages](std::string_view key, std::string_view values) {
    pages.out().text(key);
    pages.out().text(values);
    pages.end_record();
    return true;
  });
  run.pages->finish();
  return run;
}

void SortedRuns::add(const std::function<void(const Visitor&)>& fill, const std::function<void()>& yield) {
  // Reading needs a page of each run in memory, so this many runs of one level become one.
  constexpr size_t most_alike = 64;
  runs_.push_back(write_run(fill, 0));
  while (runs_.size() >= most_alike && runs_[runs_.size() - most_alike].level == runs_.back().level) {
    const auto merge = [&](const Visitor& write) {
      merge_from(runs_.size() - most_alike, [&, rows = uint8_t{0}](auto key, auto values) mutable {
        if (++rows == 0) yield();
        return write(key, values);
      });
    };
    Run merged = write_run(merge, runs_.back().level + 1);
    runs_.push_back(std::move(merged));
  }
}

void SortedRuns::merge_from(size_t first, const Visitor& visit) {
  std::vector<RunHead> heads;
  for (size_t age = first; age < runs_.size(); ++age) {
    if (RunHead head{runs_[age].pages.get(), age}; head.advance()) heads.push_back(head);
  }
  std::make_heap(heads.begin(), heads.end(), std::greater{});
  while (!heads.empty() && visit(heads.front().key, heads.front().values)) {
    std::pop_heap(heads.begin(), heads.end(), std::greater{});
    heads.back().advance() ? std::push_heap(heads.begin(), heads.end(), std::greater{}) : heads.pop_back();
  }
  runs_.resize(first);
}

}  // namespace weir
