#pragma once

#include <functional>

#include "executor/column/batch_builder.h"
#include "executor/result/change_builder.h"
#include "executor/result/departed_rows.h"
#include "executor/result/publisher.h"
#include "executor/result/row_store.h"
#include "executor/storage/commit.h"

namespace weir {

/// The rows of a result by key. It nets each epoch's additions and retractions into at most one change a key, and
/// hands those to its readers. For one thread.
class ResultTable {
 public:
  struct Options {
    size_t batch_rows = max_batch_rows;
    /// Changes to rows of open windows are held back, and published at most this often.
    Duration publish_every{};
    /// If this is false, a row is forgotten once it has been published as final.
    bool keeps_final_rows = true;
    /// The leaf by which rows expire, if they do: a time, or the row's number.
    std::optional<size_t> age_leaf{};
    /// A second time leaf. A sink whose target lacks the age leaf uses it to tell which rows have expired.
    std::optional<size_t> sink_leaf{};
    /// The table's thread. It is needed only if snapshots are read on other threads.
    std::shared_ptr<WorkQueue> owner{};
    /// Whether an added row replaces any row with its key, and a retraction deletes any row with its key.
    bool takes_replacements = false;
  };

  /// Gives batches one after another. It may read the disk, and throw a UserError.
  using RowSource = std::function<std::optional<Batch>()>;

  ResultTable(const Shape& shape, Options options, const StateHome& home);

  /// Starts an epoch.
  void begin(LogPosition position) { position_ = position; }
  /// Applies additions and retractions. With `takes_replacements`, it returns the changes as they took effect, so that
  /// each retraction is of a row that the table had.
  std::optional<std::vector<Batch>> apply(std::span<const Batch> batches);

  /// Keeps within the memory budget. If an epoch's changes are too many to hold, its readers fall behind.
  void relieve();

  /// Ends an epoch. With `everything`, nothing is held back.
  void publish(Frontier time, bool everything);

  /// Expires the final rows whose age leaf is at most `until`. Call it after `publish`. Subscribers see the rows
  /// deleted, but sinks keep them.
  void expire(int64_t until);
  /// The least and the greatest age of its final rows. The greatest stays when that row expires.
  int64_t next_expiry() const { return micros_of(rows_.next_due()); }
  int64_t greatest_age() const { return greatest_age_; }
  /// Describes the expired rows as a gap in the input of a query that reads this result.
  const InputGap& gap() const { return gap_; }
  /// Takes over the record of expired rows from the result that this one replaces.
  void inherit_expiry(const ResultTable& old);
  /// Whether some sink has still to write a row that has expired.
  bool owes_expired_rows();

  /// When held changes are due, by the recorded clock.
  Instant held_until() const { return held_until_; }
  Instant next_publishing() const { return pending_.empty() ? end_of_time : held_until_; }

  Publisher& publisher() { return publisher_; }
  /// Sends the subscribers any new watermark or notices, in a change set with no rows.
  void announce();

  // A snapshot is taken between epochs. It is no copy, and is read as `RowStore::snapshot` says.

  /// Returns the present rows, including changes that are held back. A stream's rows come in order of arrival.
  RowSource rows(SnapshotRequest request = {});
  /// Gives `reader` a snapshot, and then every change. A reader that has the rows as they were at `since` gets only
  /// what it missed, unless it missed an erasure. The reader falls behind if too many rows change before it has read
  /// them. With `last`, the snapshot may leave out rows that are older than that.
  void follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since = {},
              std::optional<Duration> last = {});
  /// Like `follow`, for a sink. The snapshot has the erasures since `erasures_since`, and then the rows that have
  /// changed since `rows_since`. It includes expired rows for as long as `keep_for` keeps them.
  void feed(const std::shared_ptr<ChangeQueue>& sink, std::optional<LogPosition> erasures_since,
            LogPosition rows_since);
  /// These return the two parts of the snapshot that `feed` gives.
  ChangeSource rows_for_sink(LogPosition since = {});
  ChangeSource erasures_for_sink(LogPosition since);
  /// Like `rows_for_sink`, but without the rows that have expired.
  ChangeSource published_rows() { return pages(std::nullopt, {}); }
  LogPosition position() const { return position_; }
  const DepartedRows& departed() const { return departed_; }
  void keep_for(const std::shared_ptr<const SinkProgress>& sink) { departed_.keep_for(sink); }

  enum class Difference : uint8_t { none, values, keys };
  /// Compares the present rows with those of another table of the same shape.
  Difference difference_from(ResultTable& other);
  /// Makes the present rows equal to those of `right`. Call it before the log is replayed, while there are no readers.
  /// Readers may have come as far as the log's end, so `unseen` must be past that. These changes, and all others before
  /// `unseen`, count as made at `unseen`. So sinks write them, and a subscriber who comes back starts afresh.
  void correct(ResultTable& right, LogPosition unseen);

  /// Calls `visit` with each erased row that is still known, and with the position of its erasure.
  void for_each_erasure(const std::function<void(const Batch&, LogPosition)>& visit);
  /// Throws `DamagedRecord` unless every stored row fits `shape`.
  void check_rows(const Shape& shape);

  /// Drops its rows and ends all readers, also those that come later.
  void close(const UserError& error);

  const std::optional<UserError>& closed() const { return publisher_.closed(); }

  /// How many changes it has published.
  uint64_t sequence() const { return sequence_; }

  StateSpace& state() { return store_.state(); }
  const StateSpace& state() const { return store_.state(); }
  /// Writes the positions, counters and pending keys, which `state()` does not hold.
  void save(ByteWriter& out) const;
  void restore(ByteReader& in, Instant watermark);

 private:
  static constexpr RowState absent = RowState::retracted;
  struct Marks {
    RowState present;
    RowState published;
    bool is_pending;
  };
  struct History {
    LogPosition inserted_at;
    LogPosition changed_at;
  };

  struct PresentRow {
    std::string values;
    RowState state;

    bool operator==(const PresentRow&) const = default;
  };
  /// Gets a key, this table's row with that key, and the other table's row.
  using DifferenceVisitor =
      std::function<void(std::string_view, const std::optional<PresentRow>&, const std::optional<PresentRow>&)>;

  std::optional<PresentRow> present_row(std::string_view key);
  void for_each_difference(ResultTable& other, const DifferenceVisitor& visit);
  EntryId stage(std::string_view key, std::string_view values, RowState state);
  void send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks);
  void expire_row(EntryId entry, ChangeBuilder* changes);
  ChangeSource departed_pages(DepartedRows::Cursor rows, LogPosition since, bool erasures) const;
  std::vector<EntryId> take_urgent();
  void retract_if_present(std::string_view key, BatchBuilder& retractions);
  void publish_row(EntryId entry, ChangeBuilder* changes);
  ChangeSource pages(std::optional<LogPosition> since, SnapshotRequest request,
                     std::shared_ptr<const KeySelection> only = nullptr);
  EntryCursor snapshot(SnapshotRequest request);
  RowStore::Options store_options(const Shape& shape);
  void keeping_pending(const std::function<void()>& evict);

  Options options_;
  std::vector<size_t> key_;
  std::vector<size_t> leaves_;
  std::vector<Storage> storages_;
  bool has_sessions_;
  bool in_arrival_order_;
  bool has_windows_;

  StateLayout layout_;
  /// Meaningful only while a row that was published has a change pending.
  BlobSlot published_values_;
  BlobSlot present_values_;
  FieldSlot<Marks> marks_;
  FieldSlot<History> history_;
  RowStore store_;
  StateTable& rows_ = store_.table();
  DepartedRows departed_;

  std::vector<EntryId> pending_;
  bool may_have_urgent_ = false;
  bool has_unsent_changes_ = false;
  Instant held_until_ = start_of_time;

  LogPosition position_{};
  /// No change counts as made before this position. See `correct`.
  LogPosition corrected_at_{};
  LogPosition last_erasure_{};
  uint64_t sequence_ = 0;
  Instant watermark_ = start_of_time;
  InputGap gap_;
  int64_t greatest_age_ = INT64_MIN;
  Publisher publisher_;
};

}  // namespace weir
