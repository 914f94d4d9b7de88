#pragma once

#include "executor/format/csv/csv_dialect.h"

namespace weir {

/// Looks at the first `rows`, and gives each target its currency, and its decimal mark unless it has one.
void find_number_styles(CsvDialect& dialect, std::string_view rows, bool last, const CsvRules& rules);

}  // namespace weir
