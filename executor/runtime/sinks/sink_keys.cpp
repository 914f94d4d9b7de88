#include "executor/runtime/sinks/sink_keys.h"

#include "executor/runtime/sinks/change_sources.h"
#include "executor/runtime/sinks/row_sweep.h"

namespace weir {

void SinkKeys::retire(const SinkFeed& old, const RowSpeller& spell, LogPosition position) {
  StoredRow spelt;
  const auto add = [&](const Batch& batch, Row row, LogPosition retracted_at) {
    spell(batch, row, spelt);
    const RowDigest identity = identity_of(old.definition(), spelt);
    if (!protected_rows.empty() && protected_rows.get(identity).count > 0) return;
    const RowTally::Entry earlier = retired.get(identity);
    retired.set(identity, {old.definition().appends() ? earlier.count + 1 : 1, 0, RowDigest::of_cells(spelt.cells),
                           std::max(earlier.note, static_cast<int64_t>(retracted_at))});
  };
  old.result().for_each_erasure([&](const Batch& batch, LogPosition erased_at) { add(batch, 0, erased_at); });
  for_each_row(old.result().published_rows(), [&](const Batch& batch, Row row) { add(batch, row, position); });
}

void SinkKeys::protect_retired_rows(const SinkFeed& next, const RowSpeller& spell) {
  const Instant partial_until = next.partial_until();
  const ResultTable::RowSource rows = next.view->contents(next.definition().feed.source).first;
  StoredRow spelt;
  while (const std::optional<Batch> batch = rows()) {
    for (const Row row : batch->rows()) {
      if (!is_partial(next.definition(), partial_until, *batch, row)) continue;
      spell(*batch, row, spelt);
      const RowDigest key = RowDigest::of_key(spelt);
      const RowTally::Entry old = retired.get(key);
      if (old.count > 0 && old.values != RowDigest::of_cells(spelt.cells)) protected_rows.set(key, {1});
    }
  }
}

}  // namespace weir
