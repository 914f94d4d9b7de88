#pragma once

#include "parser/ast.h"

namespace weir {

/// `a read token cannot what`
UserError only_reads(std::string_view what, std::optional<Span> span = {});

/// Whether leaving the statement out would change nothing but what is printed.
bool only_gives_rows(const ast::Statement& statement);
/// Throws that for a statement that would change something, or that names a file.
void check_only_reads(const ast::Statement& statement);

}  // namespace weir
