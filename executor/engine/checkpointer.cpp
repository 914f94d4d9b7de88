#include "executor/engine/checkpointer.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "executor/engine/registry_record.h"

namespace weir {
namespace {

/// Of the manifest and of every layout of state, which docs/storage.md describes.
constexpr uint32_t state_format_version = 3;
constexpr std::string_view manifest_key = "m";

void add_manifest(StoreBatch& batch, uint64_t id, std::string_view history, std::string_view registry) {
  ByteWriter manifest;
  manifest.fixed(state_format_version, id);
  manifest.text(history);
  manifest.raw(registry.data(), registry.size());
  batch.add(StoreBatch::Op::put, manifest_key, manifest.bytes());
}

/// Queries that were running when the checkpoint was taken may have left state in it.
void discard_all_but(const std::set<std::string>& prefixes, StateStore& state) {
  for (std::string from;;) {
    const auto cursor = state.for_reading().scan(Core::owners_prefix, from);
    if (!cursor->next()) return;
    const std::string prefix(cursor->key().substr(0, Core::owner_prefix_bytes));
    if (!prefixes.contains(prefix)) state.discard(prefix);
    from = after_prefix(prefix).substr(Core::owners_prefix.size());
  }
}

}  // namespace

void Checkpointer::persist_first(Store& store, std::string_view history, std::string_view registry) {
  StoreBatch batch;
  add_manifest(batch, 1, history, registry);
  store.write(batch);
  store.persist(1);
}

void Checkpointer::restore(const StoredCheckpoint& checkpoint) try {
  const std::string manifest = core_.state->for_reading().get(manifest_key).value_or("");
  ByteReader in(manifest);
  if (const auto version = in.fixed<uint32_t>(); version > state_format_version) {
    throw UserError(ErrorCode::storage, newer_format("it", version, state_format_version));
  }
  if (in.fixed<uint64_t>() != checkpoint.id) throw DamagedRecord();
  if (in.text() != core_.log->history()) throw UserError(ErrorCode::storage, "it belongs to another log");
  discard_all_but(restore_registry(core_, in), *core_.state);
  last_id_ = checkpoint.id;
  covered_ = core_.registry.position();
} catch (const DamagedRecord&) {
  throw UserError(ErrorCode::storage, fmt::format("the checkpoint in '{}' is damaged", checkpoint.folder.string()));
} catch (UserError& error) {
  error.add_context(fmt::format("cannot use the checkpoint in '{}'", checkpoint.folder.string()));
  throw;
}

CheckpointRecord Checkpointer::capture() {
  const Duration start = core_.options.clock->elapsed();
  RegistryRecord registry = record_registry(core_, false);
  CheckpointRecord record{++last_id_, core_.registry.position(), {}};
  add_manifest(registry.state.emplace_back(), record.id, core_.log->history(), registry.bytes);
  for (const StoreBatch& batch : registry.state) record.bytes += batch.bytes();
  core_.state->begin_cut(std::move(registry.state));
  record.pause = core_.options.clock->elapsed() - start;
  return record;
}

LogNeeds Checkpointer::write(bool forced) {
  constexpr size_t remembered = 100;
  const std::lock_guard cutting(cut_mutex_);
  const Duration start = core_.options.clock->elapsed();
  std::optional<CheckpointRecord> record;
  std::string memories;
  LogNeeds needs = core_.coordinator->call([&] {
    core_.committer.tick(false);
    core_.committer.check_writable();
    memories = record_sink_memories(core_.registry);
    if (forced || core_.registry.position() != covered_ || memories != covered_memories_) record = capture();
    return core_.registry.log_needs();
  });
  if (!record) return needs;
  core_.state->finish_cut([id = record->id](Store& store) { store.persist(id); });
  covered_ = record->position;
  covered_memories_ = std::move(memories);
  record->finished_at = core_.clock.wall();
  record->duration = core_.options.clock->elapsed() - start;

  const std::lock_guard lock(mutex_);
  history_.push_back(*record);
  if (history_.size() > remembered) history_.pop_front();
  return needs;
}

void Checkpointer::take() {
  const std::lock_guard taking(taking_);
  core_.log->trim(write(false));
  if (core_.state->for_reading().reclaim()) write(true);
}

void Checkpointer::try_to_take() {
  try {
    take();
  } catch (const std::exception& error) {
    spdlog::warn("no checkpoint was taken: {}", error.what());
  }
}

std::vector<CheckpointRecord> Checkpointer::history() const {
  const std::lock_guard lock(mutex_);
  return {history_.begin(), history_.end()};
}

}  // namespace weir
