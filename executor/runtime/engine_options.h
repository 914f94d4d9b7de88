#pragma once

#include "executor/column/batch.h"
#include "executor/platform/clock.h"
#include "executor/platform/file_system.h"
#include "executor/platform/path_policy.h"
#include "executor/storage/savepoint_place.h"
#include "parser/limits.h"

namespace rocksdb {
class Env;
}

namespace weir {

/// The limits that all tokens with one scope share. Each limit has a command-line flag.
struct ScopeLimits {
  /// The time limit of one statement, and of one step of a subscription's query.
  Duration time = std::chrono::seconds{10};
  size_t memory_bytes = size_t{128} << 20U;
  size_t requests = 16;
  size_t subscriptions = 1000;
  size_t rows_a_second = 10'000;

  /// The largest request body. Decoded rows may take eight times as much memory as their text.
  size_t body_bytes() const { return memory_bytes / 8; }
};

struct EngineOptions {
  /// Without a data folder, nothing is kept on disk.
  std::optional<std::filesystem::path> data_folder{};
  /// 0 means one thread for each core.
  size_t threads = 0;
  size_t batch_rows = max_batch_rows;
  /// The budget for all memory that grows with data. State beyond it goes to disk. 0 means half of the memory that the
  /// process may use.
  size_t memory_bytes = 0;
  Duration checkpoint_interval = std::chrono::seconds{10};
  bool checkpoints_on_closing = true;
  /// The `'state-limit'` of views that set none of their own.
  uint64_t state_limit = uint64_t{32} << 30U;
  Limits limits{};
  ScopeLimits scope_limits{};
  /// How long a request waits for views that have fallen behind.
  Duration timeout = std::chrono::seconds{75};
  /// How long a view whose state is on disk waits for a disk that is failing, before it stops until a restart.
  Duration disk_patience = std::chrono::minutes{1};
  /// A savepoint to restore into the data folder, which must be empty. It is a folder or `s3://…`.
  std::optional<std::string> restore_from{};
  /// Where to keep the latest few scheduled savepoints: a folder or `s3://…`.
  std::optional<std::string> savepoint_folder{};
  Duration savepoint_interval = std::chrono::hours{1};
  /// Whether sinks and followed sources are held, so that a copy of a server changes nothing outside.
  bool is_drill = false;
  /// If not empty, it overrides `AWS_ENDPOINT_URL`.
  std::string s3_endpoint{};
  PathPolicy paths{std::filesystem::current_path()};

  std::shared_ptr<const Clock> clock = std::make_shared<SystemClock>();
  std::shared_ptr<FileSystem> files = local_file_system();
  /// The file system under the data folder, if not the real one. It must outlive the engine.
  rocksdb::Env* disk = nullptr;
};

}  // namespace weir
