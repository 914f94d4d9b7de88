#pragma once

#include "executor/runtime/stream_reader.h"

namespace weir {

/// Returns how much of an input is already gone for a view that starts now. Call it on the apply thread.
InputGap gap_of(const Registry& registry, const LiveView::Input& input, Scan::Source source, bool from_now);
/// Returns the stream or view that the plan's input names. For the apply thread.
LiveView::Input input_named(const Registry& registry, const Scan& scan);

/// Brings a new view, or a subscription's query, up to date with the input that is already there. Ingest goes on
/// meanwhile. To abandon a backfill, cancel its view.
class Backfill {
 public:
  /// Call it on the apply thread, with a plan made from the present catalog. If an input is a view that is not yet in
  /// the registry, `setup` must already name it. A replay passes the `starts` that the log recorded.
  Backfill(Registry& registry, StreamReader& reader, LiveView::Setup setup, std::span<const ViewStart> starts = {});

  /// The view, which may not have caught up yet.
  const std::shared_ptr<LiveView>& view() const { return view_; }
  /// Where the view starts in each of its inputs.
  const std::vector<ViewStart>& starts() const { return starts_; }

  /// Reads nearly all that the streams have, on the caller's thread. Throws a UserError if the input cannot be read. If
  /// `may_copy` is false, files are read in place and not copied to the log.
  void catch_up(bool may_copy = true);

  /// All the input that is still unread at one position.
  struct Rest {
    std::vector<std::optional<StreamCut>> streams;
    std::vector<std::pair<ResultTable::RowSource, Frontier>> views;
  };
  /// Fixes the unread input at the present position. The caller must give the view every later commit. Call it on the
  /// apply thread.
  Rest take_rest();
  /// Runs the view on `rest`. Check the view's `failure()` afterwards.
  void read_rest(Rest rest);
  /// Records that the view has received the commits up to `position` in some other way. A later `catch_up` goes on from
  /// there.
  void skip_to(LogPosition position);

  /// Returns the notices about the plan and its input.
  std::vector<std::string> notices() const;

 private:
  /// The progress in one input. `stream` is null if the input is a view or a constant.
  struct Reading {
    StreamPtr stream;
    /// The rows that the stream had at the start. It is reset once they are being read.
    std::optional<StreamCut> first;
    /// Keeps the log from being trimmed, because a replay of the definition reads from the start again.
    std::shared_ptr<const LogHold> hold;
    LogPosition unread_from{};
    bool has_all = false;
    bool may_have_lost_rows = false;
    InputNotes notes;
  };

  void open(size_t input, const ViewStart* recorded);
  SnapshotRequest request_for(size_t input) const;
  void check_lookups() const;
  void check_state_can_grow() const;
  /// Returns what has been logged since the last call. Call it on the apply thread.
  std::vector<std::optional<StreamCut>> unread_logs();
  size_t read(std::vector<std::optional<StreamCut>> logs, std::vector<EpochSource> sources);

  Registry& registry_;
  StreamReader& reader_;
  bool is_replay_;
  std::vector<Reading> readings_;
  std::vector<ViewStart> starts_;
  std::shared_ptr<LiveView> view_;
};

/// Returns the error for a subscription's query that could not keep up with its input. The error tells the subscriber
/// to start again, unless the query is `from_now`, since it would then miss rows.
UserError fell_behind(bool from_now);

}  // namespace weir
