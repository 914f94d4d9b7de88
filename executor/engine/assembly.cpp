#include "executor/engine/assembly.h"

#include "executor/aggregate/accumulators.h"
#include "executor/expression/functions.h"
#include "executor/session/sys/system_tables.h"

namespace weir {
namespace {

/// These start subscriptions and make their pages, which is always short work.
constexpr size_t most_page_threads = 16;
/// So many subscriptions' queries can be busy at once. Further ones wait their turn.
constexpr size_t most_live_query_threads = 2048;

uint64_t reserved_disk_bytes(const EngineOptions& options) {
  std::error_code ignored;
  return std::min<uint64_t>(uint64_t{128} << 20U,
                            std::filesystem::space(options.data_folder.value_or(""), ignored).capacity / 4);
}

std::unique_ptr<Store> open_store(const EngineOptions& options, StoredCheckpoint& origin) {
  if (!options.data_folder) return make_temporary_store();
  OpenedStore opened = open_durable_store(*options.data_folder, options.disk);
  origin = opened.origin;
  return std::move(opened.store);
}

}  // namespace

Assembly::Assembly(EngineOptions engine_options)
    : options(std::move(engine_options)),
      clock(*options.clock),
      log(options.data_folder ? open_durable_log(*options.data_folder, options.disk) : make_memory_log()),
      state(std::make_shared<StateStore>(open_store(options, first_checkpoint),
                                         options.memory_bytes != 0 ? options.memory_bytes : default_memory_bytes(),
                                         options.disk_patience)),
      spare_room(options.data_folder.value_or(""), options.data_folder ? reserved_disk_bytes(options) : 0),
      query_priority(options.data_folder ? WorkQueue::Priority::low : WorkQueue::Priority::normal),
      pool(options.threads != 0 ? options.threads : usable_cores()),
      query_pool(options.data_folder ? own_query_pool.emplace(pool.threads(), query_priority) : pool),
      apply_thread(std::make_shared<WorkQueue>(1)),
      page_threads(std::make_shared<WorkQueue>(most_page_threads, query_priority)),
      live_query_threads(std::make_shared<WorkQueue>(most_live_query_threads, query_priority)),
      registry({function_signatures(), aggregate_signatures(), connector_signatures(), system_table_schemas()},
               apply_thread),
      queue(apply_thread, state->budget()),
      committer(*log, *state, registry.lineage(), queue, clock, ticker, pool,
                {reserved_disk_bytes(options), options.timeout}),
      followers(committer, queue, clock, pool, log->is_durable(),
                [this](const std::string& table) { return reader.stored_rows(table); }),
      factory(options, state, clock, pool, apply_thread,
              {*apply_thread, registry.lineage(), [this] { return factory.new_home(); },
               [this] {
                 if (log->is_durable()) checkpointer.take(true);
               }}),
      reader(*log, registry, committer, factory, clock, query_pool),
      feeds(registry),
      applier(*log, queue, committer, registry, factory, reader, feeds, clock),
      cutter(committer, registry, *state, options, pool),
      checkpointer(cutter, registry, *log, *state, *options.clock),
      savepoints(cutter, applier, registry, reader, *log, options),
      live_queries({registry, reader, feeds, ticker, clock, live_query_threads,
                    std::clamp(state->memory_bytes() / 16, size_t{1} << 20U, size_t{32} << 20U)}),
      queries(*state->budget()) {}

std::vector<std::shared_ptr<SinkDriver>> Assembly::sinks() {
  return registry.call([this] {
    std::vector<std::shared_ptr<SinkDriver>> all;
    for (const RunningObject& object : registry.objects()) {
      if (object.sink) all.push_back(object.sink);
    }
    return all;
  });
}

void Assembly::stop_readers() {
  page_threads->stop();
  registry.call([this] { feeds.cut_off_all(server_is_stopping()); });
  live_query_threads->stop();
}

Assembly::~Assembly() {
  // A sink's thread may be taking a checkpoint, which needs every sink in its place.
  for (const std::shared_ptr<SinkDriver>& sink : sinks()) sink->stop();
  registry.call([this] { registry.remove_sinks(); });
  stop_readers();
  // The calls above came after all commits, so the stops that those have led to are logged first.
  committer.stop();
  apply_thread->stop();
}

}  // namespace weir
