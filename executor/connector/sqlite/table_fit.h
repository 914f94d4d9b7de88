#pragma once

#include "executor/connector/sink.h"
#include "executor/connector/sqlite/database.h"

namespace weir::sqlite {

bool has_table(Database& database, std::string_view name);

/// What a sink must know about an existing table in order to write it.
struct TableFit {
  /// What a column would do wrong with some of the view's values.
  struct Risk {
    /// It refuses NULL, or as an `INTEGER PRIMARY KEY` makes up a number for it.
    bool with_null = false;
    /// It rounds a decimal that only text can hold.
    bool with_wide_decimal = false;
  };

  std::vector<size_t> missing_columns;
  /// One for each column of the view.
  std::vector<Risk> risks;
  bool is_strict = false;
  bool has_row_ids = true;
};

/// Throws an `Obstacle` that names what does not fit. With `must_fit_every_row`, it also throws for any `Risk` that the
/// view's values could run into.
TableFit check_fit(Database& database, const std::string& table, const SinkDefinition& sink, bool must_fit_every_row);

/// These return the error for each kind of `Risk`.
Obstacle misfit_for_null(const std::string& table, const Field& column);
Obstacle misfit_for_wide_decimal(const std::string& table, const Field& column);

}  // namespace weir::sqlite
