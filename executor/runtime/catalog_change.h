#pragma once

#include <functional>

#include "executor/runtime/backfill.h"
#include "executor/runtime/sinks/new_sink.h"

namespace weir {

/// The objects of one `CREATE` on their way into the registry: the one that it names, and if that replaces a view, a
/// successor for everything that reads it. Until `install` it can be given up without a trace, and the old ones serve.
/// All but `prepare` is for the apply thread.
class CatalogChange {
 public:
  /// A replay gives the `starts` that were recorded, and is refused nothing.
  CatalogChange(Registry& registry, ObjectFactory& factory, StreamReader& reader, const ast::Statement& statement,
                const Definition& definition, std::optional<std::vector<ViewStart>> starts = {});

  /// What the object that it names reads. For any thread.
  const std::vector<CatalogEntryPtr>& reads() const { return objects_[0].entry->reads; }
  /// The slow part, and the only one that looks outside. A replay leaves it out.
  void prepare(Followers& followers, const Cancellation& cancellation);

  /// No commit may come between this and `install`. Throws a UserError if a view has failed.
  void complete(const Cancellation& cancellation);
  std::vector<ViewStart> starts() const;

  /// Returns the objects that it replaced, as `Registry::retire` does. It starts no sink.
  std::vector<RunningObject> install(LogPosition position);

  /// For any thread, once the sinks that they replace have ended. If the statement is about a sink, it returns a
  /// function that does `NewSink::await_start`.
  std::function<std::vector<std::string>()> start_sinks(const Cancellation& cancellation);
  /// For any thread, after `install`.
  std::vector<std::string> take_notices() { return std::move(notices_); }

 private:
  struct NewObject {
    CatalogEntryPtr entry;
    StreamRulesPtr rules{};
    std::shared_ptr<NewSink> sink{};
    std::unique_ptr<Backfill> backfill{};
    /// The view whose history it keeps.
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
