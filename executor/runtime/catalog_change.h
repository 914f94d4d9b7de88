#pragma once

#include <functional>

#include "executor/runtime/backfill.h"
#include "executor/runtime/sinks/new_sink.h"

namespace weir {

/// Builds the objects of one `CREATE` and puts them in the registry. They are the named object and, if that replaces a
/// view, a successor for everything that reads the view.
///
/// Until `install`, the old objects keep running and the change can be abandoned without a trace. Call its methods on
/// the apply thread, except for `prepare` and those that say otherwise.
class CatalogChange {
 public:
  /// A replay passes the `starts` that the log recorded. It then skips the limits and checks that a new statement must
  /// pass.
  CatalogChange(Registry& registry, ObjectFactory& factory, StreamReader& reader, const ast::Statement& statement,
                const Definition& definition, std::optional<std::vector<ViewStart>> starts = {});

  /// The entries that the named object reads. Any thread may call it.
  const std::vector<CatalogEntryPtr>& reads() const { return objects_[0].entry->reads; }
  /// Backfills the views, and tries the sources and sinks. This is the slow part, and the only one that contacts
  /// outside systems. A replay skips it.
  void prepare(Followers& followers, const Cancellation& cancellation);

  /// Reads the remaining input. No commit may come between this and `install`. Throws a UserError if a view has failed.
  void complete(const Cancellation& cancellation);
  std::vector<ViewStart> starts() const;

  /// Adds the new objects to the registry, and returns those that they replace, as `Registry::retire` does. It starts
  /// no sink.
  std::vector<RunningObject> install(LogPosition position);

  /// Starts the new sinks. Any thread may call it, once the sinks that they replace have ended. If the named object is
  /// a sink, it returns a function that calls `NewSink::await_start`.
  std::function<std::vector<std::string>()> start_sinks(const Cancellation& cancellation);
  /// Any thread may call it, after `install`.
  std::vector<std::string> take_notices() { return std::move(notices_); }

 private:
  struct NewObject {
    CatalogEntryPtr entry;
    StreamRulesPtr rules{};
    std::shared_ptr<NewSink> sink{};
    std::unique_ptr<Backfill> backfill{};
    /// The replaced view, if the new view keeps some of its rows.
    std::shared_ptr<LiveView> predecessor{};
  };

  NewObject* find(const std::string& name);
  std::shared_ptr<LiveView> view_named(const std::string& name);
  void begin_view(size_t index);
  std::shared_ptr<LiveView> predecessor_for(const CatalogEntry& entry, const LiveView& view) const;
  void check_can_run(const NewObject& object, const LiveView& view) const;
  void try_source(const NewObject& object);
  void try_sink(const NewObject& object, Followers& followers, const Cancellation& cancellation);
  void let_appending_sinks_finish(Duration patience) const;
  static void run_cancellably(const Backfill& backfill, const Cancellation& cancellation,
                              const std::function<void()>& work);
  std::vector<std::string> notices() const;
  RunningObject make_object(NewObject& object, LogPosition position);

  Registry& registry_;
  ObjectFactory& factory_;
  StreamReader& reader_;
  std::optional<std::vector<ViewStart>> recorded_starts_;
  bool discards_history_ = false;
  std::vector<NewObject> objects_;
  std::vector<std::string> notices_;
};

}  // namespace weir
