#include "executor/format/decoded_rows.h"

#include "executor/format/json/json_rows.h"

namespace weir {

std::vector<size_t> InputSchema::positional_fields() const {
  std::vector<size_t> own;
  for (size_t field = 0; field + (ends_with_op ? 1 : 0) < fields.size(); ++field) {
    if (std::ranges::count(outside_fields, field) == 0) own.push_back(field);
  }
  return own;
}

BadRow too_long_row(size_t line, std::string_view text, const Limits& limits) {
  std::string message = over_limit("the row", limits.row_bytes, "--max-row-size");
  if (const std::string path = likely_rows_path(text); !path.empty())
    message += "; to take the rows from the array inside, set 'json.rows' = " + quoted_with('\'', printable(path));
  return {line, 0, std::move(message), {}, true};
}

void DecodedBatch::keep(Rows rows) {
  if (rows.size() == batch.size) return;
  for (ColumnPtr& column : batch.columns) column = column ? gather(*column, rows) : nullptr;
  for (Row row = 0; !origins.empty() && row < rows.size(); ++row) origins[row] = origins[rows[row]];
  batch.size = rows.size();
  origins.resize(std::min(origins.size(), rows.size()));
}

void check_request_memory(size_t bytes, const Limits& limits) {
  if (const size_t most = 8 * std::max(limits.body_bytes, size_t{16} << 20U); bytes > most)
    throw UserError(ErrorCode::limit, over_limit("the memory for the request's rows", most, "8 times --max-body-size"),
                    {}, "send fewer at once");
}

void fill_nulls(ColumnPtr& column, Rows rows, const Column& fills) {
  if (!column || !column->may_have_nulls()) return;
  Column filled(column->storage(), column->size());
  filled.copy_from(*column, all_rows(column->size()));
  fills.visit([&](const auto* values) {
    for (Row i = 0; i < rows.size(); ++i) {
      if (!filled.is_null(rows[i]) || fills.is_null(i)) continue;
      filled.set(rows[i], values[i]);
      filled.null_mask()[rows[i]] = 0;
    }
  });
  filled.drop_mask_if_unused();
  column = share(std::move(filled));
}

}  // namespace weir
