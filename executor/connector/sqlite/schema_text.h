#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Finds in the statements of `sqlite_schema` what no pragma tells.
namespace weir::sqlite {

/// An expression, or a list of them, in parentheses.
struct Clause {
  std::string text;
  /// Its words and quoted names, apart from the names of functions. The columns that it reads are among them.
  std::vector<std::string> names{};
};

/// Returns the `CHECK` constraints of a `CREATE TABLE`.
std::vector<Clause> checks_in(std::string_view sql);
/// Returns what a `CREATE INDEX` indexes.
Clause key_in(std::string_view sql);

}  // namespace weir::sqlite
