#pragma once

#include "executor/format/row_builder.h"

namespace weir {

/// Sets the leaf's parser and limits for its type.
void choose_parser(RowBuilder::Leaf& leaf);

/// Reads a date or a time in any spelling, except as a number since 1970.
std::optional<WrittenTime> read_time(std::string_view text, const TextRules& rules);

/// Whether it is a word such as `NA` or `NULL`.
bool looks_like_null(std::string_view text);

// Each text below is the rest of a sentence that starts with a value, such as `"x" in the column "n"`.

/// Why `text` is no value for the leaf.
std::string explain_bad_field(std::string_view text, const RowBuilder::Leaf& leaf);

inline constexpr std::string_view unclear_date_advice =
    "could have its day or its month first; set 'timestamp-format' to 'dd/MM/yyyy' or 'MM/dd/yyyy'";
inline constexpr std::string_view unclear_number_advice =
    "leaves open whether a comma or a point marks fractions; for CSV, set 'csv.decimal-separator' to ',' or '.'";

}  // namespace weir
