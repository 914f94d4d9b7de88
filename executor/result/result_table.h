#pragma once

#include "executor/column/batch_builder.h"
#include "executor/result/change_queue.h"
#include "executor/state/state_space.h"
#include "planner/shape.h"

namespace weir {

/// The rows of a result by key. It nets each epoch's additions and retractions into at most one change a key, and
/// hands those to its readers. For one thread.
class ResultTable {
 public:
  struct Options {
    size_t batch_rows = max_batch_rows;
    /// Changes to rows of open windows are held back, and published at most this often.
    Duration publish_every{};
    /// If not, a row is forgotten once it has been published as final.
    bool keeps_final_rows = true;
  };

  /// Gives batches one after another, on any one thread. It may read the disk, and throw a UserError.
  using RowSource = std::function<std::optional<Batch>()>;

  ResultTable(const Shape& shape, Options options, const StateHome& home);

  /// Starts an epoch.
  void begin(LogPosition position) { position_ = position; }
  void apply(std::span<const Batch> batches);

  /// Keeps within the memory budget. If an epoch's changes are too many to hold, its readers fall behind.
  void relieve();

  /// Ends an epoch. With `everything`, nothing is held back.
  void publish(Frontier time, bool everything);

  /// When held changes are due, by the recorded clock.
  Instant next_publishing() const { return pending_.empty() ? end_of_time : held_until_; }

  /// The present rows, with changes that are held back. A stream's rows come in their order.
  RowSource rows();

  /// Gives `reader` a snapshot, and then every change. A reader that has the rows as they were at `since` gets only
  /// what it missed, unless that includes an erasure.
  void follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since = {});

  /// Ends all readers, also those that come later.
  void close(const UserError& error);

  /// How many changes it has published.
  uint64_t sequence() const { return sequence_; }

  StateSpace& state() { return state_; }
  /// What is not in `state`.
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  /// `retracted` stands for a row that is not there.
  struct Marks {
    RowState present;
    RowState published;
    bool is_pending;
  };
  struct History {
    LogPosition inserted_at;
    LogPosition changed_at;
  };

  void stage(std::string_view key, std::string_view values, RowState state);
  std::vector<EntryId> take_urgent();
  void publish_row(EntryId entry, BatchBuilder* changes);
  ChangeSource pages(std::optional<LogPosition> since);
  EntryCursor snapshot();
  void keeping_pending(const std::function<void()>& evict);

  Options options_;
  std::vector<size_t> key_;
  std::vector<size_t> leaves_;
  std::vector<Storage> storages_;
  bool has_sessions_;
  bool in_arrival_order_;

  StateLayout layout_;
  BlobSlot present_values_;
  /// Meaningful only while a row that was published has a change pending.
  BlobSlot published_values_;
  FieldSlot<Marks> marks_;
  FieldSlot<History> history_;
  StateSpace state_;
  StateTable& rows_;

  std::vector<EntryId> pending_;
  bool may_have_urgent_ = false;
  bool has_unsent_changes_ = false;
  Instant held_until_ = start_of_time;

  LogPosition position_{};
  LogPosition last_erasure_{};
  uint64_t sequence_ = 0;
  std::vector<std::weak_ptr<ChangeQueue>> readers_;
  std::optional<UserError> closed_;
};

}  // namespace weir
