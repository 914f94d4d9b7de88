#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parser/user_error.h"

/// Finds the SQL whose meaning has changed since dialect 1. Each function that returns `Edits` takes one valid
/// statement, and its edits make the statement keep its old meaning. planner/catalog/dialects.cpp describes each
/// change.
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
/// Rewrites days and weeks in hours. It skips window sizes and the other clauses in which a day is always 24 hours.
Edits days_and_weeks(std::string_view sql);
Edits weekly_windows(std::string_view sql);
Edits replacements(std::string_view sql);
Edits parts_from_the_end(std::string_view sql);
Edits nanosecond_keys(std::string_view sql);
Edits plain_tables(std::string_view sql);
Edits columns_called_all(std::string_view sql);
Edits columns_called_isnull(std::string_view sql);

/// Whether `sql` has a call or an operator with one of `names`, which must be in capitals.
bool uses_any(std::string_view sql, const std::vector<std::string_view>& names);

}  // namespace weir::first_dialect
