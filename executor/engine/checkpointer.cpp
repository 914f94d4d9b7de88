#include "executor/engine/checkpointer.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <set>

#include "executor/engine/recovery.h"
#include "executor/storage/commit_codec.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// Of the manifest and of every layout of state, which docs/storage.md describes.
constexpr uint32_t state_format_version = 1;
constexpr std::string_view manifest_key = "m";

void save_object(const RunningObject& object, ByteWriter& out, std::vector<StoreBatch>& batches, TaskRunner& pool) {
  write(out, object.definition);
  out.fixed(object.created_at);
  out.text(object.state_prefix);
  if (object.stream) object.stream->save(out);
  if (object.view) object.view->save(out);
  for (StateSpace* space : state_of(object)) space->save(batches, pool);
}

/// Returns the prefix of its state.
std::string restore_object(Core& core, ByteReader& in) {
  const Definition definition = read_definition(in);
  const auto created_at = in.fixed<LogPosition>();
  const RunningObject& object = restore_definition(core, definition, created_at, in.string());
  if (object.stream) object.stream->restore(in);
  if (object.view) object.view->restore(in);
  return object.state_prefix;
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

void Checkpointer::restore(uint64_t id, const std::filesystem::path& folder) try {
  const std::string manifest = core_.state->for_reading().get(manifest_key).value_or("");
  ByteReader in(manifest);
  if (const auto version = in.fixed<uint32_t>(); version != state_format_version) {
    throw UserError(ErrorCode::storage, fmt::format("it was written by a newer Weir, in format {}; this one knows {}",
                                                    version, state_format_version));
  }
  if (in.fixed<uint64_t>() != id) throw DamagedRecord();
  if (in.text() != core_.log->history()) throw UserError(ErrorCode::storage, "it belongs to another log");
  const auto position = in.fixed<LogPosition>();
  const auto clock = in.fixed<Instant>();
  std::set<std::string> prefixes;
  for (size_t left = in.count(); left > 0; --left) prefixes.insert(restore_object(core_, in));
  in.expect_end();
  discard_all_but(prefixes, *core_.state);
  core_.registry.resume_at(position, clock);
  last_id_ = id;
  covered_ = position;
} catch (const DamagedRecord&) {
  throw UserError(ErrorCode::storage,
                  fmt::format("the checkpoint in '{}' is not whole; its MANIFEST may be damaged", folder.string()));
} catch (UserError& error) {
  error.add_context(fmt::format("cannot use the checkpoint in '{}'", folder.string()));
  throw;
}

std::optional<CheckpointRecord> Checkpointer::capture() {
  const Duration start = core_.options.clock->elapsed();
  core_.committer.flush();
  core_.committer.check_writable();
  const Registry& registry = core_.registry;
  if (registry.position() == covered_) return std::nullopt;
  for (const RunningObject& object : registry.objects()) {
    // A restart would mend such a view, but not from a checkpoint in which it has stopped.
    if (object.view && object.view->failure() && object.view->failure()->code() == ErrorCode::storage) {
      throw UserError(ErrorCode::storage,
                      fmt::format("{} has stopped: {}", shown(object.entry->name), object.view->failure()->what()));
    }
  }

  CheckpointRecord record{++last_id_, registry.position(), {}};
  ByteWriter manifest;
  manifest.fixed(state_format_version, record.id);
  manifest.text(core_.log->history());
  manifest.fixed(registry.position(), registry.clock());
  manifest.count(registry.objects().size());
  std::vector<StoreBatch> batches;
  for (const RunningObject& object : registry.objects()) save_object(object, manifest, batches, core_.pool);
  batches.emplace_back().add(StoreBatch::Op::put, manifest_key, manifest.bytes());
  for (const StoreBatch& batch : batches) record.bytes += batch.bytes();
  core_.state->begin_checkpoint(std::move(batches));
  record.pause = core_.options.clock->elapsed() - start;
  return record;
}

void Checkpointer::take() {
  constexpr size_t remembered = 100;
  const std::lock_guard taking(taking_);
  const Duration start = core_.options.clock->elapsed();
  std::optional<CheckpointRecord> record = core_.coordinator->call([this] { return capture(); });
  if (!record) return;
  core_.state->finish_checkpoint(record->id);
  covered_ = record->position;
  record->finished_at = core_.clock.wall();
  record->duration = core_.options.clock->elapsed() - start;

  const std::lock_guard lock(mutex_);
  history_.push_back(*record);
  if (history_.size() > remembered) history_.pop_front();
}

void Checkpointer::try_to_take() {
  try {
    take();
  } catch (const std::exception& error) {
    spdlog::warn("no checkpoint was taken: {}", error.what());
  }
}

void Checkpointer::take_if_due() {
  const Duration now = core_.options.clock->elapsed();
  const std::lock_guard lock(mutex_);
  if (!last_start_) last_start_ = now;
  if (is_under_way_ || now - *last_start_ < core_.options.checkpoint_interval) return;
  last_start_ = now;
  is_under_way_ = true;
  background_.post([this] {
    try_to_take();
    const std::lock_guard finished(mutex_);
    is_under_way_ = false;
  });
}

std::vector<CheckpointRecord> Checkpointer::history() const {
  const std::lock_guard lock(mutex_);
  return {history_.begin(), history_.end()};
}

}  // namespace weir
