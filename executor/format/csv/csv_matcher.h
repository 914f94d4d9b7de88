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

  /// Each cursor is at the start of a line that has an end. Returns the first of them, which now stand for the lines
  /// that have matched. Each is then at the `\n` or `\r\n` of its line.
  std::span<RunCursor> match(std::span<RunCursor> cursors) const;

 private:
  template <class Quick>
  size_t read_fields(RowBuilder::Leaf* leaf, std::span<RunCursor> cursors, bool is_last, Quick quick) const;
  const char* read_any_field(RowBuilder::Leaf* leaf, RunCursor cursor) const;

  std::vector<RowBuilder::Leaf*> leaves_;
  char delimiter_;
  const char* end_;
};

}  // namespace weir
