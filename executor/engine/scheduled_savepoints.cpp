#include "executor/engine/scheduled_savepoints.h"

#include <spdlog/spdlog.h>

#include "executor/engine/savepoints.h"
#include "executor/storage/savepoint_files.h"
#include "parser/value/timestamp_text.h"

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

/// Whether this server has taken the savepoint, and has gone on from the state in it.
bool is_of_own_history(Core& core, const SavepointPlace& savepoint) {
  const std::optional<SavepointOrigin> origin = origin_of(savepoint);
  return origin && origin->history == core.log->history() && core.coordinator->call([&] {
    return origin->position <= core.registry.position() &&
           core.registry.lineage().includes(origin->run, origin->position);
  });
}

void remove_abandoned(Core& core, const Scheduled& found) {
  constexpr Duration longest_writing = std::chrono::days{7};
  for (const auto& [begun, place] : found.unfinished) {
    const bool is_stale = begun && is_in_s3(place->name()) && core.clock.wall() - *begun > longest_writing;
    if (is_stale || place->is_abandoned(core.log->history())) place->remove();
  }
}

/// Its savepoints would be empty, and `--restore` would take them for the latest.
bool has_new_data_folder(Core& core) {
  return core.log->is_durable() && core.coordinator->call([&] { return core.registry.position() == LogPosition{}; });
}

}  // namespace

Duration prepare_savepoint_folder(Core& core) {
  const std::string& path = core.options.savepoint_folder.value();
  if (!is_in_s3(path)) PathPolicy{std::filesystem::current_path(), {"/"}, core.options.paths.forbidden}.resolve(path);
  const Duration interval = core.options.savepoint_interval;
  try {
    const Scheduled taken = scheduled_in(*savepoint_place(path, core.options, {}));
    if (!taken.whole.empty() && has_new_data_folder(core)) {
      throw UserError(ErrorCode::already_exists,
                      fmt::format("the data folder is new, but '{}' has savepoints of other data", path), {},
                      "remove the data folder and add --restore with that path, or choose another --savepoint-to");
    }
    return taken.whole.empty() ? interval
                               : std::clamp(core.clock.wall() - taken.whole.begin()->first, Duration{}, interval);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::busy) throw;
    spdlog::warn("savepoints will be taken when their place can be reached: {}", error.what());
    return interval;
  }
}

bool take_scheduled_savepoint(Core& core) try {
  constexpr size_t kept = 3;
  if (has_new_data_folder(core)) return false;
  const std::unique_ptr<SavepointPlace> folder =
      savepoint_place(core.options.savepoint_folder.value(), core.options, core.closing.get_token());
  const Scheduled earlier = scheduled_in(*folder);
  remove_abandoned(core, earlier);
  std::string time = iso_timestamp(truncated(core.clock.now().clock, 3), {});
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  take_savepoint(core, *folder->inside(std::string(prefix).append(time)), {});
  for (size_t place = 1; const auto& [taken_at, old] : earlier.whole) {
    if (is_of_own_history(core, *old) && ++place > kept) old->remove();
  }
  return true;
} catch (const std::exception& error) {
  if (!core.closing.stop_requested()) spdlog::warn("a scheduled savepoint failed: {}", error.what());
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
