#pragma once

#include "executor/engine/engine.h"
#include "tests/support/manual_clock.h"
#include "tests/support/temp_folder.h"

namespace weir::test {

using Lines = std::vector<std::string>;

Lines sorted(Lines lines);

/// All that a script gave. Rows are CSV lines, and changes are JSON.
struct Answer {
  Lines rows;
  Lines notices;
  std::optional<UserError> error;
};

struct Rig {
  size_t threads = 2;
  size_t batch_rows = max_batch_rows;
  bool is_durable = false;
  rocksdb::Env* disk = nullptr;
  size_t memory_bytes = size_t{1} << 30U;
  Limits limits{};
  uint64_t state_limit = EngineOptions{}.state_limit;
  Duration timeout = EngineOptions{}.timeout;

  /// Stopping takes no checkpoint, so that a restart is like one after a crash.
  EngineOptions options(const TempFolder& folder, std::shared_ptr<const Clock> clock) const;
};

/// An engine with a folder and a clock of its own, whose calls wait for their answers.
class TestEngine {
 public:
  explicit TestEngine(Rig rig = {});

  /// A `SET` lasts for later calls.
  Answer run(const std::string& sql, bool changelog = false);

  /// The rows of a script that must succeed.
  Lines query(const std::string& sql);
  /// The error of a script that must fail, as a user would see it.
  std::string error_of(const std::string& sql);

  /// Throws a UserError if the request is refused.
  IngestReply send(const std::string& stream, std::string body, std::string partition = std::string(default_partition));
  IngestReply send(IngestRequest request);
  std::shared_ptr<Subscription> subscribe(SubscribeRequest request);

  /// Until every sink has caught up.
  void wait_for_sinks();

  void stop() { engine_.reset(); }
  void restart();
  /// For the next restart.
  Rig& rig() { return rig_; }
  /// Throws its data folder away, and starts from a savepoint in its folder.
  void restore(const std::string& savepoint, size_t threads = 2);

  Engine& engine() { return *engine_; }
  ManualClock& clock() { return *clock_; }
  const TempFolder& folder() const { return folder_; }

 private:
  Rig rig_;
  TempFolder folder_;
  std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  Settings settings_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace weir::test
