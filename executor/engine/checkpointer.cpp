#include "executor/engine/checkpointer.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "executor/engine/registry_format_3.h"
#include "executor/engine/registry_record.h"
#include "executor/engine/registry_restore.h"

namespace weir {
namespace {

constexpr std::string_view manifest_key = "m";

void add_manifest(StoreBatch& batch, uint32_t version, uint64_t id, std::string_view history,
                  std::string_view registry) {
  ByteWriter manifest;
  manifest.fixed(version, id);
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

/// Reads a new checkpoint back. It must hold exactly the records of `working`, and a registry that can be read.
void verify_checkpoint(Store& written, Store& working) try {
  const auto found = written.scan("", "");
  for (const auto expected = working.scan("", ""); expected->next();) {
    if (!found->next() || found->key() != expected->key() || found->value() != expected->value()) throw DamagedRecord();
  }
  if (found->next()) throw DamagedRecord();
  const std::string manifest = written.get(manifest_key).value_or("");
  ByteReader in(manifest);
  in.raw(sizeof(uint32_t) + sizeof(uint64_t));
  in.text();
  decode_registry(in.rest());
} catch (const DamagedRecord&) {
  throw UserError(
      ErrorCode::storage,
      "the first checkpoint after the upgrade did not read back as it was written, so the one from before is kept");
}

}  // namespace

void Checkpointer::persist_first(Store& store, std::string_view history, uint32_t version, std::string_view registry) {
  StoreBatch batch;
  add_manifest(batch, version, 1, history, registry);
  store.write(batch);
  store.persist(1, {});
}

std::vector<std::string> Checkpointer::restore(const StoredCheckpoint& checkpoint) {
  const std::string manifest = core_.state->for_reading().get(manifest_key).value_or("");
  ByteReader in(manifest);
  const auto version = in.fixed<uint32_t>();
  if (version < first_released_state_version || version > state_format_version)
    throw UserError(ErrorCode::storage, unknown_format("it", version, state_format_version));
  if (in.fixed<uint64_t>() != checkpoint.id) throw DamagedRecord();
  if (in.text() != core_.log->history()) throw UserError(ErrorCode::storage, "it belongs to another log");
  const StoredRegistry stored = version == 3 ? read_format_3(core_, in.rest()) : decode_registry(in.rest());
  RestoredRegistry restored = restore_registry(core_, stored);
  discard_all_but(restored.prefixes, *core_.state);
  last_id_ = checkpoint.id;
  covered_ = core_.registry.position();
  const auto is_held = [](const auto& view) { return view->hold_reason().has_value(); };
  has_upgrade_to_store_ = version != state_format_version || !restored.notes.empty() ||
                          std::ranges::any_of(core_.registry.dataflow().views(), is_held);
  return std::move(restored.notes);
}

CheckpointRecord Checkpointer::capture() {
  const Duration start = core_.options.clock->elapsed();
  RegistryRecord registry = record_registry(core_, false);
  CheckpointRecord record{++last_id_, core_.registry.position(), {}};
  add_manifest(registry.state.emplace_back(), state_format_version, record.id, core_.log->history(), registry.bytes);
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
    if (forced || has_upgrade_to_store_ || core_.registry.position() != covered_ || memories != covered_memories_)
      record = capture();
    return core_.registry.log_needs();
  });
  if (!record) return needs;
  core_.state->finish_cut([this, id = record->id](Store& store) {
    const std::function<void(Store&)> verify = [&store](Store& written) { verify_checkpoint(written, store); };
    store.persist(id, has_upgrade_to_store_ ? verify : nullptr);
  });
  has_upgrade_to_store_ = false;
  covered_ = record->position;
  covered_memories_ = std::move(memories);
  record->finished_at = core_.clock.wall();
  record->duration = core_.options.clock->elapsed() - start;

  const std::lock_guard lock(mutex_);
  history_.push_back(*record);
  if (history_.size() > remembered) history_.pop_front();
  return needs;
}

void Checkpointer::take(bool forced) {
  const std::lock_guard taking(taking_);
  core_.log->trim(write(forced));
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
