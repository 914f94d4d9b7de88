#pragma once

#include "executor/format/csv/csv_dialect.h"

namespace weir {

/// Gives each target its mark, from the first of `rows`. A column goes by its own numbers, or else by those of the
/// others.
void find_decimal_marks(CsvDialect& dialect, std::string_view rows, bool last);

}  // namespace weir
