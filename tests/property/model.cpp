#include "tests/property/model.h"

#include <algorithm>

namespace weir::model {
namespace {

int64_t round_down(int64_t time, int64_t step) { return time - (time % step + step) % step; }

}  // namespace

Stream::Verdict Stream::add(const Event& event, const std::string& partition) {
  if (!event.time) return Verdict::rejected;
  int64_t& own = partitions_.try_emplace(partition, watermark_).first->second;
  if (rules_.dedup_retention && event.id) {
    if (expiries_.contains(*event.id) && watermark_ < expiries_[*event.id]) return Verdict::duplicate;
    expiries_[*event.id] = std::max(*event.time, watermark_) + *rules_.dedup_retention;
  }
  own = std::max(own, *event.time - rules_.delay);
  int64_t least = after_all;
  for (const auto& [name, watermark] : partitions_) least = std::min(least, watermark);
  watermark_ = std::max(watermark_, least);
  return Verdict::accepted;
}

void Stream::advance(int64_t to) {
  watermark_ = std::max(watermark_, to);
  for (auto& [name, watermark] : partitions_) watermark = std::max(watermark, watermark_);
}

std::optional<int64_t> Group::total() const {
  std::optional<int64_t> sum;
  for (const Event& event : events) {
    if (event.value) sum = sum.value_or(0) + *event.value;
  }
  return sum;
}

Group& View::group(std::optional<int64_t> key, int64_t start, int64_t end) {
  for (Group& group : groups_) {
    if (group.key == key && group.start == start && group.end == end) return group;
  }
  return groups_.emplace_back(Group{key, start, end, {}});
}

std::vector<std::pair<int64_t, int64_t>> View::windows_of(int64_t time) const {
  std::vector<std::pair<int64_t, int64_t>> windows;
  if (query_.kind == Kind::cumulate) {
    const int64_t start = round_down(time, query_.size);
    for (int64_t end = start + query_.size; end > time; end -= query_.slide) windows.emplace_back(start, end);
    return windows;
  }
  for (int64_t start = round_down(time - query_.offset, query_.slide) + query_.offset; start + query_.size > time;
       start -= query_.slide) {
    windows.emplace_back(start, start + query_.size);
  }
  return windows;
}

bool View::has_passed(int64_t watermark, int64_t time) const {
  if (watermark == after_all) return true;
  if (query_.kind == Kind::global) return false;
  return query_.kind == Kind::session ? watermark > time : watermark >= time;
}

bool View::add_to_session(const Event& event, int64_t watermark) {
  Group merged{event.key, *event.time, *event.time + query_.size, {event}};
  std::vector<Group> others;
  std::vector<Group> touched;
  for (const Group& session : groups_) {
    const bool touches =
        session.key == event.key && session.start <= *event.time + query_.size && *event.time <= session.end;
    (touches && !has_passed(watermark, session.end + query_.lateness) ? touched : others).push_back(session);
  }
  for (const Group& session : touched) {
    merged.start = std::min(merged.start, session.start);
    merged.end = std::max(merged.end, session.end);
    merged.events.insert(merged.events.end(), session.events.begin(), session.events.end());
    merged.stays_shown = merged.stays_shown || session.stays_shown || has_passed(watermark, session.end);
  }
  if (has_passed(watermark, merged.end + query_.lateness)) return false;
  groups_ = others;
  groups_.push_back(merged);
  return true;
}

bool View::add(Event event, int64_t watermark) {
  if (query_.left_out && event.value == query_.left_out) return true;
  if (!query_.has_key) event.key.reset();
  if (query_.kind == Kind::session) return add_to_session(event, watermark);
  if (query_.kind == Kind::global || query_.kind == Kind::count) {
    group(event.key, 0, 0).events.push_back(event);
    return true;
  }
  const auto windows = windows_of(*event.time);
  bool counts = windows.empty();
  for (const auto& [start, end] : windows) {
    if (has_passed(watermark, end + query_.lateness)) continue;
    group(event.key, start, end).events.push_back(event);
    counts = true;
  }
  return counts;
}

std::vector<Group> View::count_windows(bool ended) const {
  std::vector<Group> windows;
  for (const Group& all : groups_) {
    for (int64_t number = 1; (number - 1) * query_.slide < std::ssize(all.events); ++number) {
      const int64_t last = std::min(number * query_.slide, std::ssize(all.events));
      const std::vector events(all.events.begin() + std::max<int64_t>(0, last - query_.size),
                               all.events.begin() + last);
      windows.push_back({all.key, number, 0, events, false, ended || last == number * query_.slide});
    }
  }
  return windows;
}

std::vector<Group> View::rows(int64_t watermark) const {
  std::vector<Group> rows = query_.kind == Kind::count ? count_windows(watermark == after_all) : groups_;
  if (query_.kind == Kind::global && !query_.has_key && rows.empty()) rows.emplace_back();
  for (Group& row : rows) {
    if (query_.kind != Kind::count) row.is_final = has_passed(watermark, row.end + query_.lateness);
  }
  std::erase_if(rows, [&](const Group& row) {
    const bool is_closed = query_.kind != Kind::count && (row.stays_shown || has_passed(watermark, row.end));
    const bool is_shown = row.is_final || query_.emit == Emit::changes || (query_.emit == Emit::on_close && is_closed);
    return !is_shown || (query_.least_total && row.total() <= query_.least_total);
  });
  return rows;
}

}  // namespace weir::model
