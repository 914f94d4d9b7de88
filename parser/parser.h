#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "parser/ast.h"
#include "parser/limits.h"

namespace weir {

/// Parses statements separated by semicolons. Throws a UserError with a span into `script`.
std::vector<ast::Statement> parse_script(std::string_view script, const Limits& limits = Limits::widest());

/// Whether two valid scripts differ at most in spaces, comments, letter case, `OR REPLACE` and `IF NOT EXISTS`. Letter
/// case does count in strings, in the names of fields, and in `exact_names`, which must be given in lower case.
bool say_the_same(std::string_view a, std::string_view b, const std::set<std::string>& exact_names = {});

UserError nested_too_deeply(Span span, size_t limit);

}  // namespace weir
