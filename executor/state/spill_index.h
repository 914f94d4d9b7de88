#pragma once

#include <functional>
#include <optional>

#include "executor/state/key_filter.h"
#include "executor/state/state_store.h"

namespace weir {

/// Where a spilled record lies, and the hash of its key.
struct SpillPlace {
  uint32_t hash;
  uint32_t segment;
  /// Its number among the records of that segment, and its first byte there.
  uint32_t record;
  uint32_t offset;
};

/// Finds spilled records by hash. It lies on disk itself, as a few sorted runs, each less than half as long as the one
/// before. Memory holds the first hash of each page, and a filter for each run if there is room for one. The index is
/// not told when a record goes, so its owner must check each place that it finds.
class SpillIndex {
 public:
  using Test = std::function<bool(const SpillPlace&)>;

  explicit SpillIndex(StateStore& store) : store_(store) {}

  /// `is_live` tells which earlier places are still needed, and `live_count` how many. If this throws, the index is
  /// unchanged.
  void add(std::vector<SpillPlace> places, const Test& is_live, size_t live_count);
  /// Calls `accepts` for places with this hash until it returns true, and returns whether it did.
  bool find(uint32_t hash, const Test& accepts) const;
  void clear() { runs_.clear(); }

 private:
  static constexpr size_t page_places = 64;

  struct Run {
    Run(StateStore& store, size_t most_places);

    void append(std::span<const SpillPlace> more);
    /// Reads as many pages as fit in `room`, from the page `first` on.
    std::span<const SpillPlace> read(size_t first, std::span<SpillPlace> room) const;
    size_t size() const { return places.size() / sizeof(SpillPlace); }

    ScratchBytes places;
    /// These two have an item for every page.
    std::vector<uint32_t> first_hashes;
    std::vector<uint32_t> checksums;
    std::optional<KeyFilter> filter;
    PinnedBytes memory;
  };
  class Cursor;

  StateStore& store_;
  std::vector<std::unique_ptr<Run>> runs_;
};

}  // namespace weir
