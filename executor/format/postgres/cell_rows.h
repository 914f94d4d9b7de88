#pragma once

#include "executor/format/json/json_row_reader.h"
#include "executor/format/postgres/copy_text.h"
#include "executor/platform/task_runner.h"

namespace weir::postgres {

/// Returns `schema` without the stream's input options, which do not apply to text from PostgreSQL or its clients.
InputSchema with_plain_rules(InputSchema schema);

/// Makes rows of cells. For one thread.
class CellRows {
 public:
  /// The cells are for these fields of `schema`. Both must outlive it.
  CellRows(const InputSchema& schema, std::span<const size_t> fields, std::string_view text = {})
      : rows_(schema, text), fields_(fields), leaves_(offsets_of(schema.fields)) {}

  /// Sets the current row's leaves. Returns what is wrong with a cell, if anything is.
  std::optional<std::string> set(const Cells& cells);
  RowBuilder& rows() { return rows_; }

 private:
  RowBuilder rows_;
  std::span<const size_t> fields_;
  std::vector<size_t> leaves_;
  std::optional<JsonRowReader> json_;
};

/// Decodes the text of a `COPY`, some at a time.
class CopyDecoder {
 public:
  CopyDecoder(const InputSchema& schema, std::vector<size_t> fields, CopyStyle style)
      : schema_(with_plain_rules(schema)), fields_(std::move(fields)), style_(std::move(style)) {}

  /// Returns whether it has enough for a `decode`. The text may end anywhere.
  bool add(std::string_view text);
  /// Decodes the whole rows among the text so far. Their origins are valid until the next `add`.
  DecodedRows decode(bool is_last, TaskRunner& runner);

 private:
  DecodedRows decode_piece(std::string_view piece, size_t first_line) const;

  InputSchema schema_;
  std::vector<size_t> fields_;
  CopyStyle style_;
  std::string text_;
  size_t used_ = 0;
  size_t rows_ = 0;
  size_t added_ = 0;
  bool has_ended_ = false;
};

}  // namespace weir::postgres
