#pragma once

#include "executor/commit/followers.h"
#include "executor/runtime/object_factory.h"
#include "executor/runtime/registry.h"
#include "executor/runtime/sinks/target_survey.h"

namespace weir {

/// The sink of a `CREATE` on its way into the registry, or the successor of one whose view is being replaced. Until
/// `install` it writes no row. All but `try_target` and `start` is for the apply thread.
class NewSink {
 public:
  /// `is_named` says whether the statement is about this sink, and not about its view.
  NewSink(Registry& registry, ObjectFactory& factory, CatalogEntryPtr entry, bool is_named);

  /// Throws a UserError if another sink writes the same target.
  void check_place_is_free() const;
  /// Connects, checks that the target fits, and reads it if its rows have to be compared with the view's. `sources` are
  /// the view that it writes or, if that has not begun yet, the views that this will read.
  void try_target(const std::vector<std::shared_ptr<LiveView>>& sources, bool has_view, Followers& followers,
                  const Cancellation& cancellation);
  /// Throws a UserError unless the sink that it replaces has appended all its rows by the deadline. Any thread may call
  /// it.
  void let_old_sink_finish(std::chrono::steady_clock::time_point deadline) const;
  /// Throws a UserError if writing `view`, which has caught up, would destroy rows.
  void check_rows(const std::shared_ptr<LiveView>& view);

  /// It does not start the driver.
  std::shared_ptr<SinkDriver> install(std::shared_ptr<LiveView> view, LogPosition view_created_at,
                                      LogPosition position);
  /// Once the sink that it replaces has ended.
  void start();
  /// If the target had rows, waits until the sink has taken it over, so that a crash cannot come between. Gives
  /// notices.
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
