#pragma once

#include <set>

#include "executor/column/batch.h"
#include "executor/format/survey.h"
#include "parser/limits.h"

namespace weir {

/// What input is decoded into.
struct InputSchema {
  Schema fields;
  Schema leaves;
  /// The other leaves are skipped unread.
  std::vector<bool> wanted;
  TimeZone zone;
  TextRules rules{};
  size_t batch_rows = max_batch_rows;
  /// If not, decoding may stop at the first bad row.
  bool skip_bad_rows = false;
  Limits limits{};
  /// For input with no end at which to judge it whole: a row of JSON none of whose keys is a column is a bad one.
  bool rejects_strange_rows = false;

  /// Whether the values are only looked at, for `DecodedRows::survey`.
  bool surveys = false;
  /// If given, JSON's other keys are noted without their values. In lower case.
  std::optional<std::set<std::string>> surveyed_keys{};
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

inline BadRow too_long_row(size_t line, const Limits& limits) {
  return {line, 0, over_limit("the row", limits.row_bytes, "--max-row-size"), {}, true};
}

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
  /// How something doubtful was read.
  std::set<std::string> notices{};
  /// Whether a key of JSON has named a column; and the first that has not.
  bool has_known_key = false;
  std::optional<std::string> strange_key{};
  std::unique_ptr<Survey> survey{};
};

}  // namespace weir
