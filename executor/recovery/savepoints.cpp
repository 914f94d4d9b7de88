#include "executor/recovery/savepoints.h"

#include "executor/storage/commit_codec.h"

namespace weir {

std::unique_ptr<SavepointPlace> savepoint_place(const std::string& path, const EngineOptions& options,
                                                const std::stop_token& stop) {
  if (is_in_s3(path)) return savepoint_prefix(path, options.s3_endpoint, stop);
  if (path.find("://") != std::string::npos)
    throw unsupported("a savepoint anywhere but in a local folder or at s3://");
  return savepoint_folder(path, options.disk);
}

/// Records have headers, and keys that memory does not count, so this allows for many times the size of their values.
uint64_t SavepointWriter::most_bytes() const {
  constexpr uint64_t margin = 16;
  uint64_t bytes = 0;
  for (const StreamPtr& stream : registry_.streams()) {
    bytes += stream->retained.bytes() + stream->writer->dedup_bytes() + stream->status->bytes();
    for (const StateSpace* space : stream->table ? stream->table->state() : std::vector<StateSpace*>{})
      bytes += space->bytes();
  }
  for (const std::shared_ptr<LiveView>& view : registry_.dataflow().views())
    bytes += view->state_bytes() + view->result_bytes();
  return margin * bytes;
}

SavepointOrigin SavepointWriter::add_records(const RecordVisitor& add, const Cancellation& cancellation) {
  SavepointOrigin origin;
  std::vector<StreamCut> streams;
  const auto cut_streams = [&] {
    for (const StreamPtr& stream : registry_.streams())
      streams.push_back(reader_.cut_from(*stream, stream->retained.begin().position));
    origin = {log_.history(), registry_.lineage().run_at(registry_.position()), registry_.position()};
    return true;
  };
  RegistryRecord registry;
  std::unique_ptr<Store::Cursor> state;
  cutter_.cut(true, cancellation, cut_streams, [&](Store& store, const StateCutter::Cut& cut) {
    registry = cut.registry;
    state = store.scan(StateHome::owners_prefix, "");
  });

  add(savepoint_registry_key, registry.bytes);
  while (state->next()) {
    cancellation.check();
    if (registry.prefixes.contains(std::string(state->key().substr(0, StateHome::owner_prefix_bytes))))
      add(state->key(), state->value());
  }
  for (const StreamCut& stream : streams) {
    log_.read(stream.stream, stream.stretches[0].first, stream.stretches[0].last,
              [&](const StreamUpdate& update, LogPosition position, Instant clock) {
                cancellation.check();
                ByteWriter key;
                key.fixed(savepoint_update_prefix, stream.stream, position);
                add(key.bytes(), encode_update(update, clock));
                return true;
              });
  }
  return origin;
}

void SavepointWriter::write(const SavepointPlace& place, const Cancellation& cancellation) {
  uint64_t bytes = 0;
  applier_.read([&] { bytes = most_bytes(); }, cancellation);
  write_savepoint(place, [&](const RecordVisitor& add) { return add_records(add, cancellation); },
                  {log_.history(), bytes, options_.data_folder.value_or("")});
}

}  // namespace weir
