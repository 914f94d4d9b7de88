#include "executor/recovery/recovery.h"

#include <spdlog/spdlog.h>

#include "parser/value/interval_text.h"

namespace weir {
namespace {

void restore_checkpoint(const StoredCheckpoint& checkpoint,
                        const std::function<std::vector<std::string>()>& restore) try {
  for (const std::string& note : restore()) spdlog::warn("upgrade: {}", note);
} catch (const DamagedRecord&) {
  throw UserError(ErrorCode::storage, fmt::format("the checkpoint in '{}' is damaged", checkpoint.folder.string()));
} catch (UserError& error) {
  error.add_context(fmt::format("cannot use the checkpoint in '{}'", checkpoint.folder.string()));
  throw;
}

void resume(const RunningObject& object) {
  if (object.sink) object.sink->start(Mandate::none, object.sink->result().sequence());
  if (const std::optional<std::string> hold = object.view ? object.view->hold_reason() : object.entry->fault) {
    spdlog::warn("{} is held, because {}. {}", describe(*object.entry), *hold,
                 object.view ? "Its rows can be read and its input is kept, until you replace it or drop it"
                             : "Replace it or drop it");
  }
}

}  // namespace

void Recovery::run(const StoredCheckpoint& checkpoint, const std::function<std::vector<std::string>()>& restore,
                   Duration patience) {
  const auto recover = [&] {
    registry_.lineage().begin(log_.history(), {});
    if (checkpoint.id != 0) restore_checkpoint(checkpoint, restore);
    applier_.replay();
    registry_.lineage().begin(Lineage::new_run_name(log_.history()), next(registry_.position()));
    if (registry_.clock() != start_of_time) clock_.resume_from(registry_.clock());
    committer_.resume_at(registry_.position());
    std::ranges::for_each(registry_.objects(), resume);
  };
  std::future<void> recovered = std::async(std::launch::async, [&] { committer_.pause(recover, {}); });
  const UserError too_slow(
      ErrorCode::busy,
      fmt::format(
          "it took longer than {} (--timeout) to replay one commit; drop it, or start the server with a longer timeout",
          to_string(patience)));
  const auto is_meant = [](const CatalogEntry& view) {
    spdlog::warn("{} takes too long to replay, and is stopped until the next start", describe(view));
    return true;
  };
  while (recovered.wait_for(std::chrono::milliseconds{200}) == std::future_status::timeout)
    registry_.interrupt(patience, is_meant, too_slow);
  recovered.get();
}

}  // namespace weir
