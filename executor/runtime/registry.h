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

/// These return the error for the readers of an object that has gone.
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
  /// Throws a UserError if there is no such stream.
  StreamPtr stream(const ast::Name& name) const;
  /// The lineage changes only while the engine starts.
  Lineage& lineage() { return lineage_; }
  /// These two forward to `Dataflow`.
  std::string view_at_work() const { return dataflow_.view_at_work(); }
  void interrupt(Duration patience, const std::function<bool(const CatalogEntry&)>& is_meant,
                 const UserError& why) const {
    dataflow_.interrupt(patience, is_meant, why);
  }

  // The rest is for the apply thread.

  const Catalog& catalog() const { return owned().catalog_; }
  /// Makes the present catalog visible to `copy_catalog`. A definition changes the catalog in several steps, and other
  /// threads must not see the steps in between.
  void publish_catalog();
  /// The version rises whenever the catalog is published.
  uint64_t catalog_version() const { return owned().catalog_version_; }
  Dataflow& dataflow() { return owned().dataflow_; }
  LogHolds& holds() { return owned().holds_; }
  LogPosition position() const { return owned().position_; }
  /// The time of the last commit.
  Instant clock() const { return owned().clock_; }

  /// Each object comes after the objects that it reads.
  const std::vector<RunningObject>& objects() const { return owned().objects_; }
  std::vector<StreamPtr> streams() const;
  std::vector<StreamWriterPtr> writers() const;
  /// `name` must be in the catalog.
  const RunningObject& named(std::string_view name) const;
  /// Returns null if the stream has been dropped.
  StreamPtr stream(StreamId id) const;

  /// The object's view, if it has one, must join the dataflow before the next commit.
  void add(RunningObject object);
  void alter(const StreamRulesPtr& rules, Duration elapsed);
  /// Removes the object and ends its readers. The caller must destroy the result on another thread, because a sink's
  /// thread may be waiting for the apply thread.
  RunningObject drop(const CatalogEntryPtr& entry);
  /// Like `drop`, for an object that is being replaced. Its view runs on for as long as a successor needs it.
  RunningObject retire(std::string_view name);
  /// The sinks must have stopped.
  void remove_sinks();

  /// Makes each stream refuse rows while it is at its `'retention.bytes'` and a view keeps it from being trimmed.
  void review_caps() const;
  /// Returns the views that have stopped since the last call, for the log.
  std::vector<ViewStop> take_new_stops();
  /// When a commit is next needed although no input comes, by the recorded clock.
  Instant next_tick() const;
  /// Returns the parts of the log that readers, and a replay from the present position, still need.
  LogNeeds log_needs() const;

  /// Records that the objects are as they were after the commit at `position`.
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
