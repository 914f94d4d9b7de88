#include "executor/recovery/data_folder.h"

#include <fmt/core.h>

#include "executor/recovery/checkpointer.h"
#include "executor/recovery/scheduled_savepoints.h"
#include "executor/storage/commit_codec.h"
#include "executor/storage/restoring.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// Puts a savepoint's records into a new log and store.
class Restorer {
 public:
  Restorer(const fs::path& data_folder, rocksdb::Env* env)
      : log_(open_durable_log(data_folder, env)), store_(open_durable_store(data_folder, env).store) {}

  void add(std::string_view key, std::string_view value) {
    constexpr size_t most_waiting_bytes = size_t{8} << 20U;
    if (key == savepoint_registry_key) {
      registry_ = value;
    } else if (key.starts_with(savepoint_update_prefix)) {
      ByteReader in(key.substr(1));
      const auto stream = in.fixed<StreamId>();
      const auto position = in.fixed<LogPosition>();
      auto [update, clock] = decode_update(value, stream, position);
      last_update_ = std::max(last_update_, position);
      commits_.push_back({position, clock, std::nullopt, {std::move(update)}});
    } else {
      state_.add(StoreBatch::Op::put, key, value);
    }
    waiting_bytes_ += key.size() + value.size();
    if (waiting_bytes_ >= most_waiting_bytes) flush();
  }

  void finish(uint32_t version) {
    ByteReader in(registry_);
    const Commit last{in.fixed<LogPosition>(), in.time(), std::nullopt, {}};
    if (last_update_ > last.position) throw DamagedRecord();
    commits_.push_back(last);
    flush();
    Checkpointer::persist_first(*store_, log_->history(), version, registry_);
  }

 private:
  void flush() {
    log_->append(std::exchange(commits_, {}));
    store_->write({&state_, 1});
    state_ = {};
    waiting_bytes_ = 0;
  }

  std::unique_ptr<Log> log_;
  std::unique_ptr<Store> store_;
  std::string registry_;
  LogPosition last_update_{};
  std::vector<Commit> commits_;
  StoreBatch state_;
  size_t waiting_bytes_ = 0;
};

}  // namespace

void prepare_data_folder(const EngineOptions& options, const std::function<void()>& try_out) try {
  if (!options.data_folder) return;
  if (!options.restore_from) return check_not_half_filled(*options.data_folder, options.disk);
  const fs::path data = *options.data_folder;
  const std::unique_ptr<SavepointPlace> savepoint =
      or_latest_inside(savepoint_place(*options.restore_from, options, {}));
  const SavepointManifest manifest = check_savepoint(*savepoint);
  fill_data_folder(data, options.disk, [&] {
    std::optional<Restorer> restorer(std::in_place, data, options.disk);
    read_savepoint(*savepoint, [&](std::string_view key, std::string_view value) { restorer->add(key, value); });
    restorer->finish(manifest.version);
    restorer.reset();
    try_out();
  });
} catch (const DamagedRecord& damage) {
  throw UserError(ErrorCode::storage,
                  fmt::format("the savepoint in '{}' cannot be used: {}", *options.restore_from, damage.what()));
}

}  // namespace weir
