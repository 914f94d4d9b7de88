#pragma once

#include "parser/ast.h"

namespace weir {

/// Whether leaving the statement out would change nothing but what is printed.
bool only_gives_rows(const ast::Statement& statement);
/// Throws a UserError for a statement that would change something, or that names a file.
void check_only_reads(const ast::Statement& statement);

}  // namespace weir
