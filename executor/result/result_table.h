#pragma once

#include "executor/result/change_builder.h"
#include "executor/result/departed_rows.h"
#include "executor/state/state_space.h"
#include "executor/storage/commit.h"
#include "planner/shape/shape.h"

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
    /// The leaf by which rows expire, if they do: a time, or the row's number.
    std::optional<size_t> age_leaf{};
    /// Another time, by which a sink that lacks the age leaf tells the expired rows.
    std::optional<size_t> sink_leaf{};
  };

  /// Gives batches one after another. It may read the disk, and throw a UserError.
  using RowSource = std::function<std::optional<Batch>()>;

  ResultTable(const Shape& shape, Options options, const StateHome& home);

  /// Starts an epoch.
  void begin(LogPosition position) { position_ = position; }
  void apply(std::span<const Batch> batches);

  /// Keeps within the memory budget. If an epoch's changes are too many to hold, its readers fall behind.
  void relieve();

  /// Ends an epoch. With `everything`, nothing is held back.
  void publish(Frontier time, bool everything);

  /// After `publish`: lets go of the final rows whose age leaf is at most `until`. Subscribers see them deleted, and
  /// sinks keep them.
  void expire(int64_t until);
  /// The least and the greatest age of its final rows. The greatest stays when that row expires.
  int64_t next_expiry() const { return micros_of(rows_.next_due()); }
  int64_t greatest_age() const { return greatest_age_; }
  /// What has expired, as a query over the rows would miss it.
  const InputGap& gap() const { return gap_; }
  /// For a result that goes on from another.
  void inherit_expiry(const ResultTable& old);
  /// Whether some sink has still to write a row that has expired.
  bool owes_expired_rows();

  /// When held changes are due, by the recorded clock.
  Instant next_publishing() const { return pending_.empty() ? end_of_time : held_until_; }

  void set_notices(std::vector<std::string> notices);
  /// Whether the watermark or the notices have changed since its subscribers last heard of them.
  bool has_news() const { return announced_ != watermark_ || owes_notices_; }
  /// Gives its subscribers any news, in a change set with no changes.
  void announce();

  /// The present rows, with changes that are held back. A stream's rows come in their order. They are no copy, so they
  /// must be asked for on this table's thread and between epochs, and outlast the table only if it was closed.
  RowSource rows();

  /// Gives `reader` a snapshot, and then every change. A reader that has the rows as they were at `since` gets only
  /// what it missed, unless that includes an erasure. The snapshot's pages are made as they are asked for, which must
  /// be on this table's thread and between epochs. If too many of the rows to come change meanwhile, the reader falls
  /// behind.
  void follow(const std::shared_ptr<ChangeQueue>& reader, std::optional<LogPosition> since = {});

  /// The same for a sink. Its snapshot has the erasures since `erasures_since`, and then the rows that have changed
  /// since `rows_since`. Rows that have expired are among those for as long as `keep_for` keeps them.
  void feed(const std::shared_ptr<ChangeQueue>& sink, std::optional<LogPosition> erasures_since,
            LogPosition rows_since);
  /// The rows and the erasures of such a snapshot. Any one thread may read them.
  ChangeSource rows_for_sink(LogPosition since = {});
  ChangeSource erasures_for_sink(LogPosition since);
  /// The same without the rows that have expired.
  ChangeSource published_rows() { return pages(std::nullopt); }
  LogPosition position() const { return position_; }
  const DepartedRows& departed() const { return departed_; }
  void keep_for(const std::shared_ptr<const SinkProgress>& sink) { departed_.keep_for(sink); }

  /// Calls `visit` with each erased row that is still known, and with the position of its erasure.
  void for_each_erasure(const std::function<void(const Batch&, LogPosition)>& visit);
  /// Throws `DamagedRecord` unless every stored row is one of this result.
  void check_rows(const Shape& shape);

  /// Drops its rows and ends all readers, also those that come later.
  void close(const UserError& error);

  const std::optional<UserError>& closed() const { return closed_; }

  /// How many changes it has published.
  uint64_t sequence() const { return sequence_; }

  StateSpace& state() { return state_; }
  const StateSpace& state() const { return state_; }
  /// What is not in `state`.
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

  struct Reader {
    std::weak_ptr<ChangeQueue> queue;
    bool is_sink = false;
  };

  /// A snapshot that is read from the rows as they lie, in order of their ids.
  struct Walk {
    LogPosition position;
    std::optional<LogPosition> since;
    std::weak_ptr<ChangeQueue> reader;
    /// Rows still to come that have changed since `position`, as they were.
    ChangeBuilder set_aside;
    EntryId next = 0;
  };

  class Reading;

  ChangeSetPtr next_page(Walk& walk);
  static void give_up(Walk& walk);
  void add_if_in_snapshot(EntryId entry, const Walk& walk, ChangeBuilder& page) const;
  void set_aside_for_walks(EntryId entry);
  EntryId stage(std::string_view key, std::string_view values, RowState state);
  void send(const std::shared_ptr<ChangeSet>& changes, bool to_sinks);
  /// Of one row that is about to change, or else of all.
  void save_for_readings(EntryId entry = no_entry);
  void expire_row(EntryId entry, ChangeBuilder* changes);
  void add_reader(const std::shared_ptr<ChangeQueue>& queue, bool is_sink, Snapshot snapshot);
  ChangeSource departed_pages(DepartedRows::Cursor rows, LogPosition since, bool erasures) const;
  std::vector<EntryId> take_urgent();
  void publish_row(EntryId entry, ChangeBuilder* changes);
  ChangeSource pages(std::optional<LogPosition> since);
  EntryCursor snapshot();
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
  StateSpace state_;
  StateTable& rows_;
  DepartedRows departed_;

  std::vector<EntryId> pending_;
  bool may_have_urgent_ = false;
  bool has_unsent_changes_ = false;
  Instant held_until_ = start_of_time;

  LogPosition position_{};
  LogPosition last_erasure_{};
  uint64_t sequence_ = 0;
  Instant watermark_ = start_of_time;
  Instant announced_ = start_of_time;
  std::vector<std::string> notices_;
  bool owes_notices_ = false;
  InputGap gap_;
  int64_t greatest_age_ = INT64_MIN;
  std::vector<Reader> readers_;
  std::vector<std::weak_ptr<Walk>> walks_;
  std::vector<std::weak_ptr<Reading>> readings_;
  std::optional<UserError> closed_;
};

}  // namespace weir
