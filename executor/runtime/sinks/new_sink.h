#pragma once

#include "executor/commit/followers.h"
#include "executor/runtime/object_factory.h"
#include "executor/runtime/registry.h"
#include "executor/runtime/sinks/target_survey.h"

namespace weir {

/// Checks and installs a new sink. That is the sink of a `CREATE`, or the successor of a sink whose view is being
/// replaced. It writes no row before `install`. Call its methods on the apply thread, except for `try_target`, `start`,
/// `await_start` and `let_old_sink_finish`.
class NewSink {
 public:
  /// `is_named` says whether the statement is about this sink, and not about its view.
  NewSink(Registry& registry, ObjectFactory& factory, CatalogEntryPtr entry, bool is_named);

  /// Throws a UserError if another sink writes the same target.
  void check_place_is_free() const;
  /// Connects, checks that the target fits, and reads the target if its rows must be compared with the view's. With
  /// `has_view`, `sources` is the view that the sink writes. Otherwise that view has not begun, and `sources` are the
  /// views that it will read.
  void try_target(const std::vector<std::shared_ptr<LiveView>>& sources, bool has_view, Followers& followers,
                  const Cancellation& cancellation);
  /// Throws a UserError unless the sink that this one replaces has appended all its rows by the deadline.
  void let_old_sink_finish(std::chrono::steady_clock::time_point deadline) const;
  /// Throws a UserError if writing `view`, which has caught up, would destroy rows.
  void check_rows(const std::shared_ptr<LiveView>& view);

  /// Creates the driver, but does not start it.
  std::shared_ptr<SinkDriver> install(std::shared_ptr<LiveView> view, LogPosition view_created_at,
                                      LogPosition position);
  /// Starts the driver. The sink that this one replaces must have ended.
  void start();
  /// If the target had rows, waits until the sink has taken it over, so that the `CREATE` is not acknowledged before
  /// that. Returns notices.
  std::vector<std::string> await_start(const Cancellation& cancellation) const;

 private:
  const SinkDefinition& definition() const { return *entry_->sink(); }
  void survey_if_needed(const Target& target, const std::vector<std::shared_ptr<LiveView>>& sources, bool has_view,
                        Followers& followers, const Cancellation& cancellation);

  Registry& registry_;
  ObjectFactory& factory_;
  CatalogEntryPtr entry_;
  bool is_named_;
  std::unique_ptr<Sink> sink_;
  /// The sink that has written the same target so far.
  std::shared_ptr<SinkDriver> old_;
  Mandate mandate_ = Mandate::none;
  bool finds_rows_ = false;
  std::optional<TargetSurvey> survey_;
  std::shared_ptr<SinkDriver> driver_;
};

/// What a `SinkDriver` is told about a sink of `view` that was created at `position`. For the apply thread.
SinkOrigin sink_origin(const Registry& registry, const LiveView& view, LogPosition view_created_at,
                       LogPosition position);

/// Returns a notice if the sink could not do what a statement has just told it to. Never for the apply thread.
std::vector<std::string> await_mandate(SinkDriver& sink, const Cancellation& cancellation);

}  // namespace weir
