#include "executor/state/spill_index.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace weir {
namespace {

std::string_view bytes_of_places(std::span<const SpillPlace> places) {
  return {reinterpret_cast<const char*>(places.data()), places.size_bytes()};
}

uint32_t checksum_of_places(std::span<const SpillPlace> places) {
  return static_cast<uint32_t>(hash_bytes(bytes_of_places(places)));
}

/// Hashes are spread evenly, so one pass by their high bits leaves little to be put right.
std::vector<SpillPlace> sorted_by_hash(std::span<const SpillPlace> places) {
  const auto bucket_of = [&](const SpillPlace& place) { return (uint64_t{place.hash} * places.size()) >> 32U; };
  std::vector<uint32_t> starts(places.size() + 1);
  for (const SpillPlace& place : places) ++starts[bucket_of(place) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<SpillPlace> sorted(places.size());
  for (const SpillPlace& place : places) sorted[starts[bucket_of(place)]++] = place;
  for (size_t bucket = 0, first = 0; bucket < places.size(); first = starts[bucket++]) {
    if (starts[bucket] > first + 1)
      std::ranges::sort(std::span(sorted).subspan(first, starts[bucket] - first), {}, &SpillPlace::hash);
  }
  return sorted;
}

}  // namespace

SpillIndex::Run::Run(StateStore& store, size_t most_places) : places(store.scratch()), memory(store) {
  first_hashes.reserve(most_places / page_places + 1);
  checksums.reserve(first_hashes.capacity());
  if (most_places <= store.room_for_a_filter()) filter.emplace(most_places);
  memory.resize(sizeof(Run) + 2 * sizeof(uint32_t) * checksums.capacity() + (filter ? filter->bytes() : 0));
}

/// Only the last call may end with a page that is not full.
void SpillIndex::Run::append(std::span<const SpillPlace> more) {
  places.append(bytes_of_places(more));
  for (size_t first = 0; first < more.size(); first += page_places) {
    first_hashes.push_back(more[first].hash);
    checksums.push_back(checksum_of_places(more.subspan(first, std::min(page_places, more.size() - first))));
  }
  for (size_t i = 0; filter && i < more.size(); ++i) filter->add(more[i].hash);
}

std::span<const SpillPlace> SpillIndex::Run::read(size_t first, std::span<SpillPlace> room) const {
  room = room.first(std::min(room.size(), size() - first * page_places));
  places.read(first * page_places * sizeof(SpillPlace), {reinterpret_cast<char*>(room.data()), room.size_bytes()});
  for (size_t at = 0; at < room.size(); at += page_places) {
    if (checksum_of_places(room.subspan(at, std::min(page_places, room.size() - at))) != checksums[first++])
      throw places.file().damage();
  }
  return room;
}

/// Goes through the places of a run that are still needed, or through new places.
class SpillIndex::Cursor {
 public:
  explicit Cursor(std::vector<SpillPlace> places) : places_(std::move(places)) {}
  Cursor(const Run& run, const Test& is_live) : run_(&run), is_live_(&is_live) { refill(); }

  /// After the last place, this is greater than any hash.
  uint64_t hash() const { return next_ < places_.size() ? places_[next_].hash : UINT64_MAX; }
  SpillPlace take() {
    const SpillPlace place = places_[next_++];
    if (next_ == places_.size()) refill();
    return place;
  }

 private:
  void refill() {
    constexpr size_t pages_at_once = 32;
    for (; run_ != nullptr && next_ == places_.size() && page_ < run_->checksums.size(); page_ += pages_at_once) {
      places_.resize(std::min(pages_at_once * page_places, run_->size()));
      places_.resize(run_->read(page_, places_).size());
      std::erase_if(places_, [this](const SpillPlace& place) { return !(*is_live_)(place); });
      next_ = 0;
    }
  }

  const Run* run_ = nullptr;
  const Test* is_live_ = nullptr;
  size_t page_ = 0;
  std::vector<SpillPlace> places_;
  size_t next_ = 0;
};

void SpillIndex::add(std::vector<SpillPlace> places, const Test& is_live, size_t live_count) {
  constexpr size_t places_at_once = 64 * page_places;
  size_t known = 0;
  for (const std::unique_ptr<Run>& run : runs_) known += run->size();
  std::vector<Cursor> inputs{Cursor(sorted_by_hash(places))};
  size_t count = places.size();
  size_t kept = runs_.size();
  for (; kept > 0 && (runs_[kept - 1]->size() <= 2 * count || known > 3 * live_count); --kept) {
    count += runs_[kept - 1]->size();
    inputs.emplace_back(*runs_[kept - 1], is_live);
  }
  auto merged = std::make_unique<Run>(store_, std::min(count, live_count + places.size()));
  for (places.clear();;) {
    Cursor& least = *std::ranges::min_element(inputs, {}, &Cursor::hash);
    if (least.hash() == UINT64_MAX) break;
    places.push_back(least.take());
    if (places.size() < places_at_once) continue;
    merged->append(places);
    places.clear();
  }
  merged->append(places);
  runs_.resize(kept);
  runs_.push_back(std::move(merged));
}

bool SpillIndex::find(uint32_t hash, const Test& accepts) const {
  for (size_t newest = runs_.size(); newest-- > 0;) {
    const Run& run = *runs_[newest];
    if (run.filter && !run.filter->may_have(hash)) continue;
    const std::vector<uint32_t>& firsts = run.first_hashes;
    // The places with one hash can begin in the page before the first that begins with it.
    auto page = std::max<size_t>(static_cast<size_t>(std::ranges::lower_bound(firsts, hash) - firsts.begin()), 1) - 1;
    for (std::array<SpillPlace, page_places> room; page < firsts.size() && firsts[page] <= hash; ++page) {
      const auto found = std::ranges::equal_range(run.read(page, room), hash, {}, &SpillPlace::hash);
      if (std::ranges::any_of(found, std::cref(accepts))) return true;
    }
  }
  return false;
}

}  // namespace weir
