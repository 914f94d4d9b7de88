#include "executor/engine/restore_trial.h"

#include "executor/engine/core.h"
#include "executor/engine/stream_reading.h"

namespace weir {
namespace {

/// A `DamagedRecord` that says what was wrong.
class UnusableRecord final : public DamagedRecord {
 public:
  explicit UnusableRecord(std::string cause) : cause_(std::move(cause)) {}
  const char* what() const noexcept override { return cause_.c_str(); }

 private:
  std::string cause_;
};

void check_update(const StreamUpdate& update, const StreamDefinition& stream) {
  for (const Batch& batch : update.batches) {
    const bool has_time = !stream.event_time || stream.event_time->leaf < batch.columns.size();
    if (!has_time || batch.columns.size() > stream.columns.size()) throw DamagedRecord();
    check_values(batch, stream.shape.leaves);
  }
}

void try_out_stream(Core& core, Stream& stream) {
  const StreamCut cut = cut_of(core, stream);
  core.log->read(cut.stream, {}, cut.last,
                 [&](const StreamUpdate& update, LogPosition /*position*/, Instant /*clock*/) {
                   check_update(update, stream.definition());
                   return true;
                 });
  for (const StreamStatus::RejectedRows next = stream.status.rejected_rows(); next();) {
  }
  stream.status.trim_rejected(stream.retained.end().rejected);
}

}  // namespace

void try_out_data_folder(const EngineOptions& options) {
  Core core(options);
  const auto stop = [](Core* trial) { trial->coordinator->stop(); };
  const std::unique_ptr<Core, decltype(stop)> at_end(&core, stop);
  try {
    core.coordinator->call([&] {
      core.checkpointer.restore(core.first_checkpoint);
      for (const StreamPtr& stream : core.registry.streams()) try_out_stream(core, *stream);
      for (const std::shared_ptr<LiveView>& view : core.registry.dataflow().views()) view->try_out_state();
    });
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::storage) throw;
    throw UnusableRecord(error.what());
  } catch (const std::exception& error) {
    throw UnusableRecord(error.what());
  }
}

}  // namespace weir
