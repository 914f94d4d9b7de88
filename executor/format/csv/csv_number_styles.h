#pragma once

#include "executor/format/csv/csv_dialect.h"

namespace weir {

/// Looks at the first `rows`, and gives each target its currency, and its decimal mark unless it has one.
void find_number_styles(CsvDialect& dialect, std::string_view rows, bool last, const CsvRules& rules);

/// Gives the targets the styles that a later piece has found. Returns false, and changes nothing, if one has another.
bool adopt_number_styles(CsvDialect& dialect, std::span<const AssumedStyle> styles);

/// Whether it is a column of numbers, none of which has shown its decimal mark yet.
inline bool awaits_mark(const RowBuilder::Leaf& leaf) {
  return leaf.mark == DecimalMark::unknown && leaf.type != nullptr && leaf.type->is_numeric();
}

inline bool could_decide_mark(const RowBuilder::Leaf& leaf, std::string_view cell) {
  return awaits_mark(leaf) && std::ranges::any_of(cell, [](char c) { return c == '.' || c == ','; });
}

}  // namespace weir
