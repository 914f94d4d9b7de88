#pragma once

#include <functional>

#include "executor/recovery/checkpointer.h"
#include "executor/recovery/savepoints.h"
#include "executor/session/live_query.h"
#include "executor/session/refusals.h"
#include "executor/session/tenants.h"
#include "executor/storage/spare_room.h"

namespace weir {

/// The parts of the engine that carry out clients' statements, requests and subscriptions.
struct Backend {
  const EngineOptions& options;
  ArrivalClock& clock;
  /// Cancelled when the engine closes.
  Cancellation closing;

  // The write side.
  TaskRunner& decoding_pool;
  Committer& committer;
  Followers& followers;

  // The apply side.
  Applier& applier;
  Registry& registry;
  ObjectFactory& factory;
  Checkpointer& checkpointer;
  SavepointWriter& savepoints;

  // The read side.
  TaskRunner& query_pool;
  /// The threads that start subscriptions and make the pages of their snapshots.
  std::shared_ptr<WorkQueue> page_threads;
  std::shared_ptr<WorkQueue> live_query_threads;
  StreamReader& reader;
  LiveQueries& live_queries;
  RunningQueries& queries;

  SpareRoom& spare_room;
  /// Asks for a checkpoint soon, which frees the disk space of dropped objects.
  std::function<void()> free_disk_soon;
  /// The log's unique name. The cursors of views start with it.
  std::string history;
  /// Held for the whole of a `CREATE`, `ALTER` or `DROP`, so that the catalog stays as the statement found it.
  std::timed_mutex definitions_mutex{};
  Tenants tenants{options.scope_limits, factory.new_home().budget()};
  Refusals refusals{};

  bool is_durable() const { return options.data_folder.has_value(); }
  Catalog catalog() const { return registry.copy_catalog().first; }
  Pipeline::Means query_means(const Cancellation& cancellation, const Tenant* tenant = nullptr) const {
    StateHome home = factory.new_home();
    home.account = std::make_shared<MemoryBudget>(tenant != nullptr ? tenant->memory : home.budget());
    return {query_pool,
            options.batch_rows,
            std::move(home),
            cancellation,
            [&disk = committer] { disk.check_room_to_spill(); },
            false,
            tenant != nullptr ? tenant->limits.memory_bytes : SIZE_MAX};
  }
};

}  // namespace weir
