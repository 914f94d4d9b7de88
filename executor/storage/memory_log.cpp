#include <map>
#include <mutex>

#include "executor/platform/random_name.h"
#include "executor/storage/log.h"

namespace weir {
namespace {

/// Keeps rows for later queries, and nothing for a restart.
class MemoryLog final : public Log {
 public:
  const std::string& history() const override { return history_; }
  bool is_durable() const override { return false; }

  void append(std::span<const Commit> commits) override {
    const std::lock_guard lock(mutex_);
    for (const Commit& commit : commits) {
      for (const StreamUpdate& update : commit.updates)
        updates_.emplace(std::pair{update.stream, commit.position}, std::pair{update, commit.clock});
    }
  }

  void reopen() override {}

  void trim(const LogNeeds& needs) override {
    const std::lock_guard lock(mutex_);
    for (auto at = updates_.begin(); at != updates_.end();) {
      const StreamId stream = at->first.first;
      updates_.erase(at, updates_.lower_bound({stream, needs.first_of(stream)}));
      at = updates_.upper_bound({stream, LogPosition{UINT64_MAX}});
    }
  }

  uint64_t free_bytes() const override { return UINT64_MAX; }

  void replay(LogPosition /*after*/, const std::function<void(const Commit&)>& /*visit*/) const override {}

  std::vector<ViewStop> stops(LogPosition /*after*/) const override { return {}; }

  void read(StreamId stream, LogPosition first, LogPosition last, const UpdateVisitor& visit) const override {
    std::unique_lock lock(mutex_);
    for (auto at = updates_.lower_bound({stream, first}); at != updates_.end() && at->first <= std::pair{stream, last};
         ++at) {
      // Entries that are needed never move or change, so only the steps between them need the lock.
      lock.unlock();
      if (!visit(at->second.first, at->first.second, at->second.second)) return;
      lock.lock();
    }
  }

 private:
  std::string history_ = random_name();
  mutable std::mutex mutex_;
  std::map<std::pair<StreamId, LogPosition>, std::pair<StreamUpdate, Instant>> updates_;
};

}  // namespace

std::unique_ptr<Log> make_memory_log() { return std::make_unique<MemoryLog>(); }

}  // namespace weir
