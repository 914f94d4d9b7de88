#include "executor/operator/timed_rows.h"

namespace weir {
namespace {

// A row's key in its map is its time, a zero, and its record. So a time and a one come after all rows of that time.
using TimePrefix = std::array<char, sizeof(Instant) + 1>;
constexpr uint64_t time_sign_bit = uint64_t{1} << 63U;

TimePrefix prefix_for(Instant time, bool is_after) {
  TimePrefix prefix{};
  store(prefix.data(), __builtin_bswap64(static_cast<uint64_t>(micros_of(time)) ^ time_sign_bit));
  prefix.back() = is_after ? 1 : 0;
  return prefix;
}

std::string_view as_text(const TimePrefix& prefix) { return {prefix.data(), prefix.size()}; }

std::pair<Instant, std::string_view> time_and_record(std::string_view stored) {
  ByteReader in(stored);
  const uint64_t bits = unsorted(in.raw(sizeof(TimePrefix)).data());
  return {instant_at(static_cast<int64_t>(bits ^ time_sign_bit)), in.rest()};
}

TimedRows::Item timed_item(std::string_view stored, std::string_view value) {
  const auto [time, record] = time_and_record(stored);
  ByteReader in(value);
  const auto count = in.fixed<uint32_t>();
  return {time, record, count, in.rest()};
}

/// Many short strings in one.
class Strings {
 public:
  void add(std::string_view first, std::string_view second = {}) {
    ends_.push_back(bytes_.append(first).append(second).size());
  }
  size_t bytes() const { return bytes_.size(); }

  std::vector<std::string_view> all() const {
    std::vector<std::string_view> views;
    views.reserve(ends_.size());
    for (size_t begin = 0; const size_t end : ends_) views.emplace_back(&bytes_[begin], end - begin), begin = end;
    return views;
  }

 private:
  std::string bytes_;
  std::vector<size_t> ends_;
};

}  // namespace

void TimedRows::change(std::string_view key, std::span<const NetChange> changes, const Noter& noter) {
  Strings stored;
  for (const NetChange& change : changes) stored.add(as_text(prefix_for(change.time, false)), change.record);
  const std::vector<std::string_view> keys = stored.all();
  std::string value;
  maps_.update(key, keys, [&](size_t i, std::optional<std::string_view> old) -> std::optional<std::string_view> {
    const Item before = old ? timed_item(keys[i], *old) : Item{};
    const int64_t count = before.count + changes[i].count;
    if (count < 0) throw std::logic_error("a step lost a row that it lacks");
    append_bytes(value.erase(), static_cast<uint32_t>(count));
    if (noter) value += noter(changes[i], before.note);
    return count > 0 ? std::optional<std::string_view>{value} : std::nullopt;
  });
}

void TimedRows::ascend(std::string_view key, Instant from, const Visitor& visit) {
  maps_.ascend(key, as_text(prefix_for(from, false)),
               [&visit](std::string_view stored, std::string_view value) { return visit(timed_item(stored, value)); });
}

void TimedRows::erase_while(std::string_view key, const Visitor& takes) {
  constexpr size_t most_bytes = size_t{1} << 20U;
  for (bool has_more = true; has_more;) {
    Strings taken;
    maps_.ascend(key, "", [&](std::string_view stored, std::string_view value) {
      if (!takes(timed_item(stored, value))) return false;
      taken.add(stored);
      return taken.bytes() < most_bytes;
    });
    maps_.update(key, taken.all(),
                 [](size_t /*index*/, std::optional<std::string_view> /*value*/) { return std::nullopt; });
    has_more = taken.bytes() >= most_bytes;
  }
}

TimedRows::Latest TimedRows::latest_at(std::string_view key, Instant time) {
  const auto [before, bound] = maps_.gap_at(key, as_text(prefix_for(time, true)));
  Latest latest;
  if (before) std::tie(latest.from, latest.record) = time_and_record(*before);
  if (bound) latest.until = time_and_record(*bound).first;
  return latest;
}

}  // namespace weir
