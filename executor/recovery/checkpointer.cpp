#include "executor/recovery/checkpointer.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "executor/recovery/registry_format_3.h"
#include "executor/recovery/registry_restore.h"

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
    const auto cursor = state.for_reading().scan(StateHome::owners_prefix, from);
    if (!cursor->next()) return;
    const std::string prefix(cursor->key().substr(0, StateHome::owner_prefix_bytes));
    const std::string after = after_prefix(prefix);
    // Discarding a shorter prefix would take the state of other owners with it.
    if (prefix.size() < StateHome::owner_prefix_bytes || !after.starts_with(StateHome::owners_prefix))
      throw DamagedRecord();
    if (!prefixes.contains(prefix)) state.discard(prefix);
    from = after.substr(StateHome::owners_prefix.size());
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
  store.write({&batch, 1});
  store.persist(1, {});
}

std::vector<std::string> Checkpointer::restore(const StoredCheckpoint& checkpoint, ObjectFactory& factory,
                                               StreamReader& reader) {
  const std::string manifest = state_.for_reading().get(manifest_key).value_or("");
  ByteReader in(manifest);
  const auto version = in.fixed<uint32_t>();
  if (version < first_released_state_version || version > state_format_version)
    throw UserError(ErrorCode::storage, unknown_format("it", version, state_format_version));
  if (in.fixed<uint64_t>() != checkpoint.id) throw DamagedRecord();
  if (in.text() != log_.history()) throw UserError(ErrorCode::storage, "it belongs to another log");
  const StoredRegistry stored = version == 3 ? read_format_3(in.rest(), registry_.catalog(), factory, log_.history())
                                             : decode_registry(in.rest());
  RestoredRegistry restored = restore_registry(stored, registry_, factory, reader, log_);
  discard_all_but(restored.prefixes, state_);
  last_id_ = checkpoint.id;
  covered_ = registry_.position();
  const auto is_held = [](const auto& view) { return view->hold_reason().has_value(); };
  has_upgrade_to_store_ = version != state_format_version || !restored.notes.empty() ||
                          std::ranges::any_of(registry_.dataflow().views(), is_held);
  return std::move(restored.notes);
}

LogNeeds Checkpointer::write(bool forced, const Cancellation& cancellation) {
  constexpr size_t remembered = 100;
  const Duration start = clock_.elapsed();
  std::string memories;
  LogNeeds needs;
  const auto is_wanted = [&] {
    memories = record_sink_memories(registry_);
    needs = registry_.log_needs();
    return forced || has_upgrade_to_store_ || needs.position != covered_ || memories != covered_memories_;
  };
  cutter_.cut(false, cancellation, is_wanted, [&](Store& store, const StateCutter::Cut& cut) {
    StoreBatch manifest;
    add_manifest(manifest, state_format_version, ++last_id_, log_.history(), cut.registry.bytes);
    store.write({&manifest, 1});
    const std::function<void(Store&)> verify = [&store](Store& written) { verify_checkpoint(written, store); };
    store.persist(last_id_, has_upgrade_to_store_ ? verify : nullptr);
    has_upgrade_to_store_ = false;
    covered_ = needs.position;
    covered_memories_ = std::move(memories);

    const std::lock_guard lock(mutex_);
    history_.push_back(
        {last_id_, covered_, clock_.now(), clock_.elapsed() - start, cut.bytes + manifest.bytes(), cut.pause});
    if (history_.size() > remembered) history_.pop_front();
  });
  return needs;
}

void Checkpointer::take(bool forced, const Cancellation& cancellation) {
  const auto taking = lock_unless_cancelled(taking_, cancellation);
  log_.trim(write(forced, cancellation));
  if (state_.for_reading().reclaim()) write(true, cancellation);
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
