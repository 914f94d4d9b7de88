#pragma once

#include <functional>
#include <mutex>

#include "executor/dataflow/dataflow.h"
#include "executor/runtime/log_holds.h"
#include "executor/runtime/sinks/sink_driver.h"

namespace weir {

/// What runs under one name of the catalog. A sink with a query of its own has a view too.
struct RunningObject {
  CatalogEntryPtr entry;
  LogPosition created_at{};
  StreamPtr stream{};
  std::shared_ptr<LiveView> view{};
  std::shared_ptr<SinkDriver> sink{};
  /// Whether its view has stopped, and the log or a checkpoint says so.
  bool is_stop_recorded = false;
};

/// The errors of those that were reading it.
UserError was_dropped(const CatalogEntry& entry);
UserError was_replaced(const CatalogEntry& entry);

/// The catalog and all that runs under its names, as of one position of the log. It belongs to the apply thread.
class Registry {
 public:
  Registry(Builtins builtins, std::shared_ptr<WorkQueue> apply_thread);

  // Any thread may call these.

  /// Runs `work` on the apply thread, after all commits that have been acknowledged so far.
  template <class Work>
  auto call(Work work, const Cancellation* cancellation = nullptr) {
    return thread_->call(std::move(work), cancellation);
  }
  const std::shared_ptr<WorkQueue>& thread() const { return thread_; }
  const Builtins& builtins() const { return catalog_.builtins(); }
  /// The catalog as it was last published, and its `catalog_version`.
  std::pair<Catalog, uint64_t> copy_catalog() const;
  /// Throws a UserError if there is none.
  StreamPtr stream(const ast::Name& name) const;
  /// It changes only while the engine starts.
  Lineage& lineage() { return lineage_; }
  /// As for `Dataflow`.
  std::string view_at_work() const { return dataflow_.view_at_work(); }
  void interrupt(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant,
                 const UserError& why) const {
    dataflow_.interrupt(patience, is_meant, why);
  }

  // The rest is for the apply thread.

  const Catalog& catalog() const { return owned().catalog_; }
  /// A definition changes the catalog in several steps, and other threads must not see those in between.
  void publish_catalog();
  /// It rises whenever the catalog is published.
  uint64_t catalog_version() const { return owned().catalog_version_; }
  Dataflow& dataflow() { return owned().dataflow_; }
  LogHolds& holds() { return owned().holds_; }
  LogPosition position() const { return owned().position_; }
  /// Of the last commit.
  Instant clock() const { return owned().clock_; }

  /// Each comes after those that it reads.
  const std::vector<RunningObject>& objects() const { return owned().objects_; }
  std::vector<StreamPtr> streams() const;
  std::vector<StreamWriterPtr> writers() const;
  /// `name` must be in the catalog.
  const RunningObject& named(std::string_view name) const;
  /// Null once it has been dropped.
  StreamPtr stream(StreamId id) const;

  /// Its view must join the dataflow before the next commit.
  void add(RunningObject object);
  void alter(const StreamRulesPtr& rules, Duration elapsed);
  /// Ends the object's readers. A sink's thread may be waiting for the apply thread, so the caller must let go of the
  /// result on another thread.
  RunningObject drop(const CatalogEntryPtr& entry);
  /// The same for one that is being replaced. Its view runs on for as long as a successor needs it.
  RunningObject retire(std::string_view name);
  /// They must have stopped.
  void remove_sinks();

  /// Tells the writer of each stream that is at its cap, and cannot be trimmed because a view still needs its rows.
  void review_caps() const;
  /// Returns the views that have stopped since the last call, for the log.
  std::vector<ViewStop> take_new_stops();
  /// When a commit is next needed although no input comes, by the recorded clock.
  Instant next_tick() const;
  /// What readers need of the log, and a replay from the present position.
  LogNeeds log_needs() const;

  /// Its objects are as they were after that commit.
  void resume_at(LogPosition position, Instant clock);

 private:
  /// Throws unless it is called on the apply thread.
  void check_owner() const;
  const Registry& owned() const { return check_owner(), *this; }
  Registry& owned() { return check_owner(), *this; }
  const RunningObject& find(std::string_view name) const;
  RunningObject take(std::string_view name);
  std::optional<UserError> refusal_for(const Stream& stream) const;

  std::shared_ptr<WorkQueue> thread_;
  /// Held to change the catalog and the objects, and by other threads to read them.
  mutable std::mutex names_mutex_;
  Catalog catalog_;
  Catalog published_catalog_ = catalog_;
  uint64_t catalog_version_ = 0;
  std::vector<RunningObject> objects_;
  Dataflow dataflow_;
  LogHolds holds_;
  Lineage lineage_;
  LogPosition position_{};
  Instant clock_ = start_of_time;
};

}  // namespace weir
