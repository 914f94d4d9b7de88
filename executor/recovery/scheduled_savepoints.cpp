#include "executor/recovery/scheduled_savepoints.h"

#include <spdlog/spdlog.h>

namespace weir {
namespace {

constexpr std::string_view prefix = "scheduled-";

struct Scheduled {
  /// The latest first.
  std::map<Instant, std::unique_ptr<SavepointPlace>, std::greater<>> whole;
  /// Those that are being written, or that a crash has cut short. Only those in S3 have a time.
  std::vector<std::pair<std::optional<Instant>, std::unique_ptr<SavepointPlace>>> unfinished;
};

Scheduled scheduled_in(const SavepointPlace& folder) {
  Scheduled found;
  for (const std::string& name : folder.children()) {
    const std::optional<Instant> time =
        name.starts_with(prefix) ? parse_timestamp(name.substr(prefix.size()), {}) : std::nullopt;
    std::unique_ptr<SavepointPlace> place = folder.inside(name);
    if (time && has_savepoint(*place)) {
      found.whole.emplace(*time, std::move(place));
    } else if (time || name.starts_with('.' + std::string(prefix))) {
      found.unfinished.emplace_back(time, std::move(place));
    }
  }
  return found;
}

/// Nothing if its manifest does not say, or is damaged.
std::optional<SavepointOrigin> origin_of(const SavepointPlace& savepoint) try {
  return read_manifest(savepoint).origin;
} catch (const UserError& error) {
  if (error.code() != ErrorCode::storage) throw;
  return std::nullopt;
}

std::string history_in(const SavepointPlace& savepoint) {
  return origin_of(savepoint).value_or(SavepointOrigin{}).history;
}

void remove_abandoned(const Scheduled& found, Instant now, const std::string& history) {
  constexpr Duration longest_writing = std::chrono::days{7};
  for (const auto& [begun, place] : found.unfinished) {
    const bool is_stale = begun && is_in_s3(place->name()) && now - *begun > longest_writing;
    if (is_stale || place->is_abandoned(history)) place->remove();
  }
}

}  // namespace

/// Whether this server has taken the savepoint, and has gone on from the state in it.
bool ScheduledSavepoints::is_of_own_history(const SavepointPlace& savepoint) {
  const std::optional<SavepointOrigin> origin = origin_of(savepoint);
  return origin && origin->history == log_.history() && registry_.call([&] {
    return origin->position <= registry_.position() && registry_.lineage().includes(origin->run, origin->position);
  });
}

/// Its savepoints would be empty, and `--restore` would take them for the latest.
bool ScheduledSavepoints::has_new_data_folder() {
  return log_.is_durable() && registry_.call([&] { return registry_.position() == LogPosition{}; });
}

Duration ScheduledSavepoints::prepare_folder() {
  const std::string& path = options_.savepoint_folder.value();
  if (!is_in_s3(path)) PathPolicy{std::filesystem::current_path(), {"/"}, options_.paths.forbidden}.resolve(path);
  const Duration interval = options_.savepoint_interval;
  try {
    const Scheduled taken = scheduled_in(*savepoint_place(path, options_, {}));
    if (!taken.whole.empty() && has_new_data_folder()) {
      throw UserError(ErrorCode::already_exists,
                      fmt::format("the data folder is new, but '{}' has savepoints of other data", path), {},
                      "remove the data folder and add --restore with that path, or choose another --savepoint-to");
    }
    if (taken.whole.empty()) return interval;
    latest_ = taken.whole.begin()->first;
    return std::clamp(clock_.wall() - latest_.load(), Duration{}, interval);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::busy) throw;
    spdlog::warn("savepoints will be taken when their place can be reached: {}", error.what());
    return interval;
  }
}

bool ScheduledSavepoints::take() try {
  constexpr size_t kept = 3;
  if (has_new_data_folder()) return false;
  const std::unique_ptr<SavepointPlace> folder =
      savepoint_place(options_.savepoint_folder.value(), options_, closing_.token());
  const Scheduled earlier = scheduled_in(*folder);
  remove_abandoned(earlier, clock_.wall(), log_.history());
  const Instant begun = truncated(clock_.now().clock, 3);
  std::string time = iso_timestamp(begun, {});
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  writer_.write(*folder->inside(std::string(prefix).append(time)), closing_);
  latest_ = begun;
  for (size_t place = 1; const auto& [taken_at, old] : earlier.whole) {
    if (is_of_own_history(*old) && ++place > kept) old->remove();
  }
  return true;
} catch (const std::exception& error) {
  if (!closing_.is_cancelled()) spdlog::warn("a scheduled savepoint failed: {}", error.what());
  return false;
}

std::unique_ptr<SavepointPlace> or_latest_inside(std::unique_ptr<SavepointPlace> place) {
  if (has_savepoint(*place) || (!is_in_s3(place->name()) && !std::filesystem::is_directory(place->name())))
    return place;
  Scheduled found = scheduled_in(*place);
  if (found.whole.empty()) return place;
  const SavepointPlace& latest = *found.whole.begin()->second;
  spdlog::info("restoring '{}'", printable(latest.name()));
  const auto other = std::ranges::find_if(
      found.whole, [history = history_in(latest)](const auto& each) { return history_in(*each.second) != history; });
  if (other != found.whole.end())
    spdlog::warn("'{}' comes from another data folder. To restore that one, name it", printable(other->second->name()));
  return std::move(found.whole.begin()->second);
}

}  // namespace weir
