#include "executor/recovery/restore_trial.h"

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

void try_out_stream(Stream& stream, LogPosition last, StreamReader& reader, const Log& log) {
  log.read(stream.id, {}, last, [&](const StreamUpdate& update, LogPosition /*position*/, Instant /*clock*/) {
    check_update(update, stream.definition());
    return true;
  });
  for (const StreamStatus::RejectedRows next = stream.status->rejected_rows(); next();) {
  }
  stream.status->trim_rejected(stream.retained.end().rejected);
  if (!stream.table) return;
  for (const bool with_history : {false, true}) {
    const ResultTable::RowSource next = reader.cut_of(stream, with_history).base;
    while (const std::optional<Batch> batch = next ? next() : std::nullopt)
      check_values(*batch, stream.definition().shape.leaves);
  }
}

}  // namespace

void try_out_data_folder(Committer& committer, Registry& registry, StreamReader& reader, const Log& log,
                         const std::function<void()>& restore) {
  const auto try_out = [&] {
    restore();
    for (const StreamPtr& stream : registry.streams()) try_out_stream(*stream, registry.position(), reader, log);
    for (const std::shared_ptr<LiveView>& view : registry.dataflow().views()) view->try_out_state();
  };
  try {
    committer.pause(try_out, {});
  } catch (const UserError& error) {
    if (error.code() == ErrorCode::storage) throw;
    throw UnusableRecord(error.what());
  } catch (const std::exception& error) {
    throw UnusableRecord(error.what());
  }
}

}  // namespace weir
