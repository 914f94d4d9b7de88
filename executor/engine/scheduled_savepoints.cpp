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
  /// Those that a crash has cut short.
  std::vector<std::unique_ptr<SavepointPlace>> broken;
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
      found.broken.push_back(std::move(place));
    }
  }
  return found;
}

/// Its savepoints would be empty, and would push out those of the data that is gone.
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
      throw UserError(
          ErrorCode::already_exists,
          fmt::format("the data folder is new, but '{}' has savepoints, which this server's would replace", path), {},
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
  for (const std::unique_ptr<SavepointPlace>& broken : earlier.broken) broken->remove();
  std::string time = iso_timestamp(truncated(core.clock.now().clock, 3), {});
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  take_savepoint(core, *folder->inside(std::string(prefix).append(time)), {});
  for (size_t place = 1; const auto& [taken_at, old] : earlier.whole) {
    if (++place > kept) old->remove();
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
  spdlog::info("restoring '{}'", printable(found.whole.begin()->second->name()));
  return std::move(found.whole.begin()->second);
}

}  // namespace weir
