#include "executor/session/gathered_rows.h"

#include <iterator>

#include "executor/session/writes.h"

namespace weir {

GatheredRows::GatheredRows(const StatementContext& context, StreamPtr stream)
    : context_(context),
      stream_(std::move(stream)),
      rules_(stream_->rules()),
      room_(context.backend.query_means(context.cancellation()).home.budget()) {}

bool GatheredRows::add(ScreenedRows rows) {
  bytes_ += count_bytes(rows);
  std::ranges::move(rows.batches, std::back_inserter(rows_.batches));
  std::ranges::move(rows.rejected, std::back_inserter(rows_.rejected));
  rows_.notes.add(rows.notes);
  return bytes_ <= context_.backend.options.limits.body_bytes && room_.try_resize(2 * bytes_);
}

void GatheredRows::clear() {
  rows_ = {};
  room_.try_resize(bytes_ = 0);
}

IngestReply GatheredRows::write(SourceOffsets offsets) {
  const auto screen = [this](const StreamRules& present) {
    if (&present != rules_.get())
      throw UserError(ErrorCode::replaced, fmt::format("{} was altered during the COPY", shown(stream_->name)));
    return std::move(rows_);
  };
  IngestReply reply = write_rows(context_, stream_, screen, std::move(offsets));
  clear();
  return reply;
}

}  // namespace weir
