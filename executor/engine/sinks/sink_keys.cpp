#include "executor/engine/sinks/sink_keys.h"

#include "executor/engine/sinks/row_sweep.h"

namespace weir {

void SinkKeys::retire(const SinkFeed& old, const RowSpeller& spell, LogPosition position) {
  StoredRow spelt;
  const auto add = [&](const Batch& batch, Row row, LogPosition retracted_at) {
    spell(batch, row, spelt);
    const RowDigest identity = identity_of(old.definition(), spelt);
    if (!protected_rows.empty() && protected_rows.get(identity).count > 0) return;
    const RowTally::Entry earlier = retired.get(identity);
    retired.set(identity, {old.definition().appends() ? earlier.count + 1 : 1,
                           0,
                           {},
                           std::max(earlier.note, static_cast<int64_t>(retracted_at))});
  };
  old.result().for_each_erasure([&](const Batch& batch, LogPosition erased_at) { add(batch, 0, erased_at); });
  for_each_row(old.result().published_rows(), [&](const Batch& batch, Row row) { add(batch, row, position); });
}

}  // namespace weir
