#include "executor/engine/savepoints.h"

#include "executor/engine/registry_record.h"
#include "executor/engine/stream_reading.h"
#include "executor/storage/commit_codec.h"
#include "executor/storage/savepoint_files.h"

namespace weir {
namespace {

struct Cut {
  RegistryRecord registry;
  std::vector<StreamCut> streams;
  std::unique_ptr<Store::Cursor> state;
  SavepointOrigin origin;
};

Cut take_cut(Core& core) {
  const std::lock_guard cutting(core.checkpointer.cut_mutex());
  Cut cut;
  core.coordinator->call([&] {
    core.committer.tick(true);
    core.committer.check_writable();
    for (const StreamPtr& stream : core.registry.streams()) cut.streams.push_back(cut_of(core, *stream));
    cut.registry = record_registry(core, true);
    cut.origin = {core.log->history(), core.registry.lineage().run_at(core.registry.position()),
                  core.registry.position()};
    core.state->begin_cut(std::move(cut.registry.state));
  });
  core.state->finish_cut([&cut](Store& store) { cut.state = store.scan(Core::owners_prefix, ""); });
  return cut;
}

/// Records have headers, and keys that memory does not count, so this allows for many times the size of their values.
uint64_t most_bytes_of_savepoint(Core& core) {
  constexpr uint64_t margin = 16;
  return margin * core.coordinator->call([&] {
    uint64_t bytes = 0;
    for (const StreamPtr& stream : core.registry.streams()) {
      bytes += stream->retained.bytes();
      for (const StateSpace* space : stream->state()) bytes += space->bytes();
    }
    for (const std::shared_ptr<LiveView>& view : core.registry.dataflow().views())
      bytes += view->state_bytes() + view->result_bytes();
    return bytes;
  });
}

}  // namespace

std::unique_ptr<SavepointPlace> savepoint_place(const std::string& path, const EngineOptions& options,
                                                const std::stop_token& stop) {
  if (is_in_s3(path)) return savepoint_prefix(path, options.s3_endpoint, stop);
  if (path.find("://") != std::string::npos)
    throw unsupported("a savepoint anywhere but in a local folder or at s3://");
  return savepoint_folder(path, options.disk);
}

void take_savepoint(Core& core, const SavepointPlace& place, const std::stop_token& cancelled) {
  const auto add_records = [&](const RecordVisitor& add) {
    const Cut cut = take_cut(core);
    add(savepoint_registry_key, cut.registry.bytes);
    while (cut.state->next()) {
      check_not_cancelled(core, cancelled);
      if (cut.registry.prefixes.contains(std::string(cut.state->key().substr(0, Core::owner_prefix_bytes))))
        add(cut.state->key(), cut.state->value());
    }
    for (const StreamCut& stream : cut.streams) {
      core.log->read(stream.stream, stream.first, stream.last,
                     [&](const StreamUpdate& update, LogPosition position, Instant clock) {
                       check_not_cancelled(core, cancelled);
                       ByteWriter key;
                       key.fixed(savepoint_update_prefix, stream.stream, position);
                       add(key.bytes(), encode_update(update, clock));
                       return true;
                     });
    }
    return cut.origin;
  };
  write_savepoint(place, add_records,
                  {core.log->history(), most_bytes_of_savepoint(core), core.options.data_folder.value_or("")});
}

}  // namespace weir
