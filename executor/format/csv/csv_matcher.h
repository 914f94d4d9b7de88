#pragma once

#include "executor/format/row_runs.h"

namespace weir {

/// The fast path for CSV. It decodes a run of lines one field at a time. It declines a line that is not one plain row,
/// such as one with doubled quotes, leading spaces or too few fields, and `CsvSplitter` then reads that.
class CsvMatcher {
 public:
  /// `leaves` has one for each field of a row, which is null if the field is not decoded. The lines lie before `end`,
  /// in padded UTF-8.
  CsvMatcher(std::vector<RowBuilder::Leaf*> leaves, char delimiter, const char* end)
      : leaves_(std::move(leaves)), delimiter_(delimiter), end_(end) {}

  /// Each cursor is at the start of a line that has an end. `first_row` is that of the run. Returns the first of the
  /// cursors, which now stand for the lines that have matched. Each is then at the `\n` or `\r\n` of its line.
  std::span<RunCursor> match(std::span<RunCursor> cursors, Row first_row);
  /// Shows the surveys the cells of a row that has matched. That must wait until the row is accepted, because a line
  /// can prove to be a part of a quoted field.
  void survey(Row row) const {
    for (const auto& [column, text] : cells_to_survey_[row - first_row_]) column->add(text, Survey::Spelling::cell);
  }

 private:
  template <class Quick>
  size_t read_fields(RowBuilder::Leaf* leaf, std::span<RunCursor> cursors, bool is_last, Quick quick);
  const char* read_any_field(RowBuilder::Leaf* leaf, RunCursor cursor);

  std::vector<RowBuilder::Leaf*> leaves_;
  char delimiter_;
  const char* end_;
  /// The first row of the present run.
  Row first_row_ = 0;
  std::array<std::vector<std::pair<Survey*, std::string_view>>, most_run_rows> cells_to_survey_;
};

}  // namespace weir
