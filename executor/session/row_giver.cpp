#include "executor/session/row_giver.h"

namespace weir {
namespace {

/// For the pages that a query reads, and for the part of its reply that is being collected or sent.
constexpr size_t usual_room_bytes = size_t{3} << 20U;
constexpr size_t slice_bytes = size_t{32} << 10U;

}  // namespace

size_t RowGiver::page_bytes() {
  return room_.try_resize(std::max(room_.bytes(), usual_room_bytes)) ? 8 * slice_bytes : slice_bytes;
}

void RowGiver::give_in_slices(const Batch& batch) {
  const size_t count = std::max<size_t>(slice_bytes * batch.size / std::max<size_t>(count_bytes({&batch, 1}), 1), 1);
  Batch slice = batch;
  for (Rows rows = batch.rows(); !rows.empty(); rows = rows.subspan(slice.rows().size())) {
    context_.cancellation().check();
    const Rows some = rows.first(std::min(count, rows.size()));
    slice.selection = std::vector(some.begin(), some.end());
    context_.receiver.rows({&slice, 1}, context_.backend.query_pool);
    context_.receiver.flush();
  }
}

void RowGiver::give(std::span<const Batch> batches) {
  // Text takes a few times the room of its values, and is copied once.
  constexpr size_t text_factor = 4;
  TaskRunner& pool = context_.backend.query_pool;
  while (!batches.empty()) {
    context_.cancellation().check();
    const std::span<const Batch> some = batches.first(std::min(pool.threads(), batches.size()));
    batches = batches.subspan(some.size());
    size_t bytes = 0;
    for (const Batch& batch : some)
      bytes += count_bytes({&batch, 1}) * batch.rows().size() / std::max<size_t>(batch.size, 1);
    given_bytes_ += bytes;
    if (given_bytes_ <= slice_bytes || room_.try_resize(usual_room_bytes + text_factor * bytes)) {
      context_.receiver.rows(some, pool);
    } else {
      for (const Batch& batch : some) give_in_slices(batch);
    }
    context_.running.rows += count_rows(some);
  }
}

}  // namespace weir
