#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "executor/column/batch.h"
#include "executor/connector/kafka/source_settings.h"

namespace weir::kafka {

/// Fetches each partition of a stream's topics into a queue of its own, so that they can be read in any order. For one
/// thread. It cannot be used again after it has thrown a UserError.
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
    /// Whether the broker has reported the end of the partition since the last message.
    bool is_at_end = false;
    Queue queue{};

    bool can_be_read() const { return leader >= 0 && is_in_reach; }
  };

  struct Taken {
    /// The messages must be destroyed before their consumer is.
    std::vector<Message> messages;
    size_t bytes = 0;
    /// Describes offsets that Kafka no longer has. The partition goes on from the first offset that it still has.
    std::optional<std::string> loss;
  };

  /// Goes on from the `stored` offsets. If there are none at all, it starts where the settings say. Otherwise a
  /// partition with no stored offset is read from its beginning.
  Consumer(SourceSettings settings, Offsets stored, const std::stop_token& stop);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  /// References to the partitions stay valid when more are added.
  std::deque<Partition>& partitions() { return partitions_; }

  /// Notices new partitions and failures. To be called often.
  void tend();

  /// Asks each broker where its partitions end, unless it was asked less than `interval` ago. Returns the names of the
  /// partitions that are now known to have no more messages. Silence alone does not prove that, because an unreachable
  /// broker is silent too.
  std::vector<std::string> confirm_quiet(Duration interval);
  /// Whether the partition has unread messages, or may have.
  bool is_behind(Partition& partition) const;

  /// Takes the fetched messages, up to about `most_bytes`. It waits up to `patience` for the first.
  Taken take(Partition& partition, size_t most_bytes, Duration patience);

  /// Waits up to `patience`, but returns early if anything has been fetched since the last call.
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
