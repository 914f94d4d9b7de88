#pragma once

#include <functional>

#include "executor/state/scratch_pages.h"

namespace weir {

/// Sorts rows that do not fit in memory. They are written to disk in sorted runs, which are merged when they are read.
class SortedRuns {
 public:
  /// Gets a row's key and values, and returns whether to go on.
  using Visitor = std::function<bool(std::string_view key, std::string_view values)>;

  explicit SortedRuns(std::shared_ptr<ScratchFile> file) : file_(std::move(file)) {}

  /// `fill` gives the rows of a new run to its argument, in the order of their keys. `yield` is called now and then.
  void add(const std::function<void(const Visitor&)>& fill, const std::function<void()>& yield);
  /// Gives all rows in the order of their keys, and forgets them. Rows with equal keys keep their order.
  void read(const Visitor& visit) { merge_from(0, visit); }

 private:
  struct Run {
    std::unique_ptr<ScratchPages> pages;
    /// How often its rows have been merged.
    size_t level;
  };

  Run write_run(const std::function<void(const Visitor&)>& fill, size_t level) const;
  void merge_from(size_t first, const Visitor& visit);

  std::shared_ptr<ScratchFile> file_;
  /// The oldest run comes first.
  std::vector<Run> runs_;
};

}  // namespace weir
