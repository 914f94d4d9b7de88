#pragma once

#include "executor/column/batch.h"
#include "parser/value/timestamp_text.h"

namespace weir {

inline constexpr size_t max_row_bytes = size_t{4} << 20U;

/// What input is decoded into.
struct InputSchema {
  Schema fields;
  Schema leaves;
  /// The other leaves are skipped unread.
  std::vector<bool> wanted;
  TimeZone zone;
  EpochUnit epoch_unit = EpochUnit::detect;
  size_t batch_rows = max_batch_rows;
  /// If not, decoding may stop at the first bad row.
  bool skip_bad_rows = false;
};

struct BadRow {
  size_t line = 0;
  /// From 1; 0 if the fault is not at one place.
  size_t column = 0;
  std::string message;
  std::string raw;
  /// Past a limit, which refuses the input even where bad rows are skipped.
  bool over_limit = false;
};

/// Where a row came from. The text belongs to the input.
struct RowOrigin {
  size_t line = 0;
  std::string_view text;
};

struct DecodedBatch {
  Batch batch;
  /// One a row, or none for rows that never were text.
  std::vector<RowOrigin> origins;
  /// To add to the origins' lines.
  size_t lines_before = 0;
};

struct DecodedRows {
  std::vector<DecodedBatch> batches;
  std::vector<BadRow> bad;
};

}  // namespace weir
