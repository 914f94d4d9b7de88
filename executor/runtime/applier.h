#pragma once

#include <functional>
#include <map>

#include "executor/runtime/catalog_change.h"
#include "executor/runtime/query_feeds.h"

namespace weir {

/// Applies commits to the registry, one at a time and on the apply thread. New commits, replayed commits and
/// definitions all go through it.
class Applier {
 public:
  Applier(const Log& log, CommitQueue& queue, Committer& committer, Registry& registry, ObjectFactory& factory,
          StreamReader& reader, QueryFeeds& feeds, ArrivalClock& clock);

  /// Runs `work` on the apply thread, once the views have applied every acknowledged commit and followed the clock up
  /// to now. Throws a UserError if a commit could not be applied. For `is_brief`, see `WorkQueue::call_briefly`.
  void read(const std::function<void()>& work, const Cancellation& cancellation, bool is_brief = false);
  /// Logs a statement that has been checked, and applies it. A `CREATE` gives the `change` that it has prepared.
  /// Returns the objects that have been dropped or replaced, as `Registry::drop` does.
  std::vector<RunningObject> define(const Definition& definition, const Cancellation& cancellation,
                                    CatalogChange* change = nullptr);
  /// Applies the logged commits that follow the registry's position, and starts no sink. Call it in a pause of the
  /// committer.
  void replay();

  /// Lets the committer record the passing of time, and returns how long the next tick can wait. Call it on the
  /// ticker's thread.
  Duration tick();
  /// Waits until all commits so far have been applied. If an epoch takes longer than `patience` in a view for which
  /// `is_meant` is true, that view is stopped with `why`.
  void catch_up(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant, const UserError& why,
                const Cancellation& cancellation);
  /// Waits a few seconds for the commits so far to be applied, as the engine closes. Returns false if some are left for
  /// the next start to replay.
  bool catch_up_or_give_up();

 private:
  struct Survey {
    Committer::Demands demands;
    bool has_waiting_news = false;
  };

  void apply(const Commit& commit);
  void count_rows_of(const Commit& commit);
  void enact(const Commit& commit);
  void replay_creation(const ast::Statement& statement, const Definition& definition, const Commit& commit);
  void hold_in_its_place(const ast::Statement& statement, const Definition& definition, const UserError& refusal,
                         LogPosition position);
  void install(CatalogChange& change, LogPosition position);
  void replay_stops(LogPosition position);
  Survey survey();
  bool announce_news();

  const Log& log_;
  CommitQueue& queue_;
  Committer& committer_;
  Registry& registry_;
  ObjectFactory& factory_;
  StreamReader& reader_;
  QueryFeeds& feeds_;
  ArrivalClock& clock_;

  /// These are set only while a definition is applied: the change that its statement has prepared, and the objects that
  /// it has removed.
  CatalogChange* prepared_ = nullptr;
  std::vector<RunningObject> removed_;
  bool is_replaying_ = false;
  std::multimap<LogPosition, ViewStop> stops_to_replay_;
  Duration next_announcing_{};

  /// These belong to the ticker's thread.
  std::future<Survey> next_survey_;
  Survey last_survey_;
};

/// Returns the entries that a `DROP` removes, each before the entries that it reads. Throws a UserError if the `DROP`
/// is not allowed.
std::vector<CatalogEntryPtr> doomed_by(const ast::Drop& drop, const Catalog& catalog);

}  // namespace weir
