#include "executor/operator/keyed_step.h"

namespace weir {

void report_late(const LateSource* late, const KeyedBatch& input, std::vector<Row>& rows, Output& out) {
  out.late_rows += rows.size();
  if (late != nullptr && !rows.empty()) {
    Column watermarks(Storage::int64, rows.size());
    for (const Row i : all_rows(rows.size())) {
      watermarks.set(i, micros_of(input.rows[rows[i]].watermark));
      rows[i] = input.rows[rows[i]].source;
    }
    const ColumnPtr late_watermark = share(std::move(watermarks));
    Batch& batch = out.late.emplace_back(Batch{rows.size()});
    for (const std::optional<Expr>& source : late->columns) {
      batch.columns.push_back(!source               ? late_watermark
                              : source->is_column() ? gather(*input.source.columns[source->column], rows)
                                                    : compile(*source)->evaluate(batch, batch.rows(), out.errors));
    }
  }
  rows.clear();
}

}  // namespace weir
