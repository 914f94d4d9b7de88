#include "executor/operator/aggregation.h"

namespace weir {

Aggregation::Aggregation(const Aggregate& aggregate, const LateOutput* late_output, size_t rows_per_batch)
    : plan(aggregate), late(late_output), batch_rows(rows_per_batch), accumulators(aggregate) {
  for (const Expr& key : plan.keys) key_storages.push_back(key.type.storage());
  for (const AggregateCall& call : plan.calls) value_storages.push_back(call.type.storage());
}

StateLayout Aggregation::group_layout(size_t suffix_bytes) const {
  StateLayout layout = accumulators.layout();
  layout.key_bytes = usual_encoded_size(key_storages) + suffix_bytes;
  return layout;
}

void Aggregation::report_late(const KeyedBatch& input, std::vector<Row>& rows, Output& out) const {
  out.late_rows += rows.size();
  if (late != nullptr && !rows.empty()) {
    Column watermarks(Storage::int64, rows.size());
    for (const Row i : all_rows(rows.size())) {
      watermarks.set(i, micros_of(input.rows[rows[i]].watermark));
      rows[i] = input.rows[rows[i]].source;
    }
    const ColumnPtr late_watermark = share(std::move(watermarks));
    Batch& batch = out.late.emplace_back(Batch{rows.size()});
    for (const auto& source : late->sources) {
      batch.columns.push_back(source ? gather(*input.source.columns[*source], rows) : late_watermark);
    }
  }
  rows.clear();
}

}  // namespace weir
