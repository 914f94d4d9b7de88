#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parser/user_error.h"

/// Finds the text whose meaning has changed since the first release. Each function takes one valid statement, and
/// returns the edits that make it say what it said then.
namespace weir::first_dialect {

struct Edit {
  /// An empty span inserts the text.
  Span span;
  std::string text;
};
using Edits = std::vector<Edit>;

std::string edited(std::string sql, Edits edits);

Edits bare_decimals(std::string_view sql);
Edits epochs(std::string_view sql);
/// Outside windows, and wherever else they are not fixed lengths already.
Edits days_and_weeks(std::string_view sql);
Edits weekly_windows(std::string_view sql);
Edits replacements(std::string_view sql);
Edits parts_from_the_end(std::string_view sql);
Edits nanosecond_keys(std::string_view sql);
Edits plain_tables(std::string_view sql);
Edits columns_called_all(std::string_view sql);
Edits columns_called_isnull(std::string_view sql);

/// Whether it has a call or an operator with one of these names, which are in capitals.
bool uses_any(std::string_view sql, const std::vector<std::string_view>& names);

}  // namespace weir::first_dialect
