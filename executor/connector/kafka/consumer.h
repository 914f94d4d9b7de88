#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "executor/column/batch.h"
#include "executor/connector/kafka/source_settings.h"

namespace weir::kafka {

/// Fetches each partition of a stream's topics into a queue of its own, so that they can be read in any order. For one
/// thread. After it has thrown a UserError it is of no more use.
class Consumer {
 public:
  struct Partition {
    PartitionId id;
    /// The first offset that has not been taken.
    int64_t next = 0;
    /// The offset after the last, as far as is known.
    int64_t end = 0;
    /// The id of its broker, or -1.
    int32_t leader = -1;
    /// Whether that broker answered when it was last asked.
    bool is_in_reach = true;
    /// Whether the broker has said so since the last message.
    bool is_at_end = false;
    Queue queue{};

    bool can_be_read() const { return leader >= 0 && is_in_reach; }
  };

  struct Taken {
    /// They must be destroyed before their consumer is.
    std::vector<Message> messages;
    size_t bytes = 0;
    /// Says which offsets are gone. The partition goes on with the first that is there.
    std::optional<std::string> loss;
  };

  /// It goes on from `stored`. With none at all, it starts where the settings say; other partitions are read whole.
  Consumer(SourceSettings settings, Offsets stored, const std::stop_token& stop);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  /// They stay in their places.
  std::deque<Partition>& partitions() { return partitions_; }

  /// Notices new partitions and failures. To be called often.
  void tend();

  /// Asks each broker where its partitions end, unless it was asked less than `interval` ago. Returns the names of the
  /// partitions that are now known to have no more messages. Silence alone does not show that, since it is also all
  /// that a broker out of reach gives.
  std::vector<std::string> confirm_quiet(Duration interval);
  /// Whether it has messages waiting, or may have.
  bool is_behind(Partition& partition) const;

  /// What has been fetched, up to about `most_bytes`. It waits for the first as long as `patience`.
  Taken take(Partition& partition, size_t most_bytes, Duration patience);

  /// Returns early if anything has been fetched since the last call.
  void await_messages(Duration patience);

  /// Tells the group, now and then and without waiting, how far each partition has been taken.
  void commit();

 private:
  Leaders look_for_partitions();
  void add_partitions(const Leaders& found);
  std::string pass_gap(Partition& partition);

  SourceSettings settings_;
  Offsets stored_;
  std::stop_token stop_;

  std::mutex mutex_;
  std::condition_variable_any fetched_;
  bool has_fetched_ = false;

  std::optional<Client> client_;
  std::deque<Partition> partitions_;
  std::chrono::steady_clock::time_point last_look_;
  /// By broker, when it was last asked where its partitions end.
  std::map<int32_t, std::chrono::steady_clock::time_point> last_probes_;
  std::chrono::steady_clock::time_point last_commit_;
  Offsets committed_;
};

}  // namespace weir::kafka
