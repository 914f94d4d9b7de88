#pragma once

#include "executor/runtime/stream_reader.h"

namespace weir {

/// What is missing from an input of a view that starts now. For the apply thread.
InputGap gap_of(const Registry& registry, const LiveView::Input& input, Scan::Source source, bool from_now);
/// Returns the stream or view that the plan's input names. For the apply thread.
LiveView::Input input_named(const Registry& registry, const Scan& scan);

/// Brings a new view, or a subscription's query, up to date with the input that is already there. Ingest goes on
/// meanwhile. It is given up by cancelling the view.
class Backfill {
 public:
  /// For the apply thread, with a plan made from the catalog as it stands. A view to read that is not yet in the
  /// registry is in `setup`. A replay gives the `starts` that were recorded.
  Backfill(Registry& registry, StreamReader& reader, LiveView::Setup setup, std::span<const ViewStart> starts = {});

  /// As far as it has come.
  const std::shared_ptr<LiveView>& view() const { return view_; }
  /// One an input.
  const std::vector<ViewStart>& starts() const { return starts_; }

  /// Reads nearly all that the streams have, on the caller's thread. Throws a UserError if the input cannot be read.
  /// Unless it `may_copy`, a file is read where it lies.
  void catch_up(bool may_copy = true);

  /// All the input that is still unread at one position.
  struct Rest {
    std::vector<std::optional<StreamCut>> streams;
    std::vector<std::pair<ResultTable::RowSource, Frontier>> views;
  };
  /// For the apply thread. The view must be given every later commit.
  Rest take_rest();
  /// The view may have failed afterwards.
  void read_rest(Rest rest);
  /// The view has been given the commits up to `position` in some other way. A later `catch_up` goes on from there.
  void skip_to(LogPosition position);

  /// About the plan and its input.
  std::vector<std::string> notices() const;

 private:
  /// Of one input. It has no stream if it is a view or a constant.
  struct Reading {
    StreamPtr stream;
    /// What it begins with, until that has been read.
    std::optional<StreamCut> first;
    /// A replay of a definition reads from the start again.
    std::shared_ptr<const LogHold> hold;
    LogPosition unread_from{};
    bool has_all = false;
    bool may_have_lost_rows = false;
    InputNotes notes;
  };

  void open(size_t input, const ViewStart* recorded);
  SnapshotRequest request_for(size_t input) const;
  void check_lookups() const;
  /// For the apply thread: what has come to the log since the last call.
  std::vector<std::optional<StreamCut>> unread_logs();
  size_t read(std::vector<std::optional<StreamCut>> logs, std::vector<EpochSource> sources);

  Registry& registry_;
  StreamReader& reader_;
  bool is_replay_;
  std::vector<Reading> readings_;
  std::vector<ViewStart> starts_;
  std::shared_ptr<LiveView> view_;
};

/// The error of a subscription's query whose input has come faster than it could take it. The subscriber starts again,
/// unless the query is `from_now`, since it would then miss rows.
UserError fell_behind(bool from_now);

}  // namespace weir
