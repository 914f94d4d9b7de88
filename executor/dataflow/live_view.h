#pragma once

#include "executor/dataflow/history.h"
#include "executor/dataflow/pipeline.h"
#include "executor/result/result_table.h"

namespace weir {

/// A continuous query with its results. One thread builds it up alone. After `Dataflow::join`, only the dataflow's
/// thread uses it. A subscription's query joins no dataflow, and stays on the read side.
class LiveView {
 public:
  /// An input with neither a stream nor a view reads constants.
  struct Input {
    std::optional<StreamId> stream{};
    std::shared_ptr<LiveView> view{};
    /// Whether it comes from a source that ends.
    bool ends = false;
    /// The part of the input that was already gone when the view began.
    InputGap gap{};
    /// Whether a new view's conditions on `NOW()` would shut out all rows of the gap. This is not stored.
    bool is_gap_harmless = false;
  };

  struct Setup {
    std::shared_ptr<const PhysicalPlan> plan;
    /// Null for a subscription's query.
    CatalogEntryPtr entry;
    /// One for each input of the plan.
    std::vector<Input> inputs;
    Pipeline::Means means;
    uint64_t state_limit = UINT64_MAX;
    /// The thread that will run it, if its results are to be read on others.
    std::shared_ptr<WorkQueue> owner{};
  };

  explicit LiveView(Setup setup);

  /// Hears the view's rows, or its late rows, for the views that read it.
  using Listener = std::function<void(Scan::Source, const Epoch&)>;

  /// An epoch is a `begin`, any number of `run`s and `adopt`s, and an `end`. If one of them fails, the view stops.
  /// Unless `settles` is set, a view with `EMIT CHANGES EVERY` can hold back the work on its open windows.
  void begin(LogPosition position, Instant clock, bool settles);
  void run(size_t input, Epoch rows, const Listener& listener = {});
  /// Takes output of its predecessor.
  void adopt(Scan::Source which, const Epoch& output, const Listener& listener = {});
  /// Publishes, expires rows and keeps within the memory budget. With `everything`, no change is held back. `trimmed`
  /// is `Dataflow::trimmed_from` for the view's `origins`.
  void end(bool everything, Instant clock, const InputGap& trimmed);

  /// Leaves the rows that may depend on missing input to the view that this one replaces. Call it before the view reads
  /// any input.
  void make_room_for_history();
  /// Takes over the rows that `make_room_for_history` left to `old`. Call it once this view has caught up. `old` goes
  /// on running for as long as any of those rows can change.
  void succeed(const std::shared_ptr<LiveView>& old);
  /// Whether this view can replace `old` although that is held. A held view cannot run, so every window that has lost
  /// input must already be final in it.
  bool can_succeed_held(const LiveView& old) const;
  bool has_history() const { return has_history_; }
  bool owes_expired_rows() { return rows_.owes_expired_rows() || (late_ && late_->owes_expired_rows()); }
  const Succession& succession() const { return succession_; }
  /// Says which windows still run under the query that this one replaced, and until when, if any do.
  std::optional<std::string> notice_of_inherited_windows() const;
  const std::shared_ptr<LiveView>& predecessor() const { return predecessor_; }

  /// Its rows or late rows so far, and their frontier.
  std::pair<ResultTable::RowSource, Frontier> contents(Scan::Source which, SnapshotRequest request = {});
  const Shape& shape(Scan::Source which) const {
    return which == Scan::Source::late ? plan().late.value().shape : plan().output;
  }
  ResultTable& result(Scan::Source which) { return which == Scan::Source::late ? *late_ : rows_; }

  /// See `Publisher::has_news` and `Publisher::announce`.
  bool has_news() { return rows_.publisher().has_news() || (late_ && late_->publisher().has_news()); }
  void announce();

  /// Ends its readers and drops its results, but goes on computing for a successor.
  void retire(const UserError& why);
  /// Any thread may cancel this. The view then stops at the next batch that it is given, or is working on.
  const Cancellation& cancellation() const { return setup_.means.cancellation; }
  /// Loosens the state limit during a replay, where the log says which views have stopped. Sizes differ a little
  /// between runs, so the exact limit could stop other views. The loose limit catches a stop that a crash kept from
  /// being logged.
  void set_replaying(bool is_replaying) { is_replaying_ = is_replaying; }
  /// Ends its readers, and frees all its state.
  void stop(const UserError& why);
  /// Frees its operators' state and takes no more input, but keeps its rows. This is for a view that an upgrade cannot
  /// carry over.
  void hold(const std::string& why);
  const std::optional<std::string>& hold_reason() const { return hold_reason_; }
  const std::optional<UserError>& failure() const { return failure_; }
  /// Throws a UserError that says why it has stopped, if it has.
  void check_running() const;
  /// Whether it has stopped for a cause that a restart may mend, so that the stop must not be stored.
  bool has_passing_failure() const {
    return failure_ && (failure_->code() == ErrorCode::storage || failure_->code() == ErrorCode::busy);
  }

  const PhysicalPlan& plan() const { return *setup_.plan; }
  const CatalogEntryPtr& entry() const { return setup_.entry; }
  std::shared_ptr<MemoryBudget> budget() const { return setup_.means.home.budget(); }
  StateStore& state_store() const { return *setup_.means.home.store; }
  const std::string& state_prefix() const { return setup_.means.home.prefix; }
  const std::vector<Input>& inputs() const { return setup_.inputs; }
  /// The streams that the view reads, directly or through other views. Tables that it looks up are left out.
  const std::set<StreamId>& origins() const { return origins_; }
  bool ends() const;
  Frontier input_time(size_t input) const { return input_times_[input]; }
  /// Returns the least frontier of the inputs. Tables that the view looks up are left out.
  Frontier input_time() const;
  Frontier output_time() const;

  /// Whether the clock closes its windows, or those of a view that it reads.
  bool follows_clock() const { return follows_clock_; }
  /// Whether the clock, not the watermark, tells how old its rows are.
  bool ages_by_clock() const;
  /// When it next needs an epoch although no input comes, by the recorded clock.
  Instant next_tick() const;
  /// Whether its rows lack changes that it has held back.
  bool holds_back() const { return pipeline_ && plan().publish_every != Duration{} && pipeline_->holds_back(); }
  /// Whether it needs this epoch even if that brings it no rows.
  bool needs_epoch(Instant clock) const { return next_tick() <= clock || (is_settling_ && holds_back()); }
  /// Whether a rising watermark could change its rows.
  bool awaits_watermark() const;
  Instant next_close() const { return pipeline_ ? pipeline_->next_close() : end_of_time; }

  PipelineCounters counters() const;
  /// Returns null once the view has stopped, and while it is held.
  const Pipeline* pipeline() const { return pipeline_.get(); }
  /// Returns each operator's work, in the order of `describe_operators`. It is empty if the view has stopped or is
  /// held.
  std::vector<OperatorWork> work();
  size_t state_bytes() const;
  size_t result_bytes() { return rows_.state().bytes() + (late_ ? late_->state().bytes() : 0); }

  std::vector<StateSpace*> state();
  /// The rows of the windows that start by this time may lack input. See `weir::partial_until`.
  Instant partial_until() const { return partial_until_; }
  /// Returns a number that is the same for two views which run the same query over the same streams.
  uint64_t fingerprint() const { return fingerprint_; }

  /// Fills in all of `stored` but its references to entries and other views.
  void save(StoredView& stored) const;
  /// If the stored state of its operators does not fit its plan, the view is held afterwards.
  void restore(const StoredView& stored, const std::shared_ptr<LiveView>& predecessor);
  /// Passes each epoch of each input to the function that it is given.
  using InputReader = std::function<void(const std::function<void(size_t input, Epoch rows)>&)>;
  /// Returns a position that no reader of the view has reached, or nothing if the view's rows must not be corrected.
  using CorrectionPermit = std::function<std::optional<LogPosition>()>;
  /// Holds a view that has just been restored, and deletes the stored state of its operators.
  void hold_without_state(const std::string& why);
  /// Computes new state for a view that `hold_without_state` has held, by running all its input again. If that gives
  /// other rows than the stored ones, it asks `permit`, corrects the rows and returns true. With no permit, the view
  /// goes on only if its rows never change and have the same keys. Otherwise it stays held.
  bool rebuild(const InputReader& read, const CorrectionPermit& permit);
  /// Throws `DamagedRecord` unless its stored rows and state can be used. It ends the input to find out, so the view is
  /// of no further use.
  void try_out_state();

 private:
  ResultTable::Options result_options() const;
  Frontier late_time() const;
  /// Whether this is the query of a sink that writes nothing. No one can ever ask for its rows, so it keeps none.
  bool feeds_nothing() const;
  Instant find_partial_rows() const;
  void restore_own(ByteReader& in);
  void guarded(const std::function<void()>& work);
  void pass_on(Scan::Source which, Epoch epoch, const Listener& listener);
  Epoch take_late_rows();
  void check_state_limit(bool is_mid_epoch);
  void expire(Instant clock, const InputGap& trimmed);
  void set_predecessor(const std::shared_ptr<LiveView>& old);
  void release_predecessor_if_done();
  bool has_session_from(Instant start);

  Setup setup_;
  bool follows_clock_;
  std::set<StreamId> origins_;
  std::unique_ptr<Pipeline> pipeline_;
  PipelineCounters counters_;
  ResultTable rows_;
  std::unique_ptr<ResultTable> late_;
  std::vector<Frontier> input_times_;
  Frontier pipeline_time_;
  bool is_retired_ = false;
  bool is_replaying_ = false;
  bool is_settling_ = false;
  std::optional<UserError> failure_;
  std::optional<std::string> hold_reason_;
  Instant partial_until_ = start_of_time;
  uint64_t fingerprint_ = 0;

  bool has_history_ = false;
  /// Set for as long as the predecessor gives some of the rows.
  std::optional<History> history_;
  std::shared_ptr<LiveView> predecessor_;
  Succession succession_;
  /// Added to the pipeline's count of late rows, to allow for the rows whose lateness the predecessor decided.
  uint64_t late_rows_correction_ = 0;
  /// The predecessor is needed at least until both seals have passed this.
  Instant predecessor_needed_until_ = start_of_time;
};

}  // namespace weir
