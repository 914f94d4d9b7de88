#pragma once

#include "parser/ast.h"

namespace weir {

bool only_gives_rows(const ast::Statement& statement);
bool only_writes_rows(const ast::Statement& statement);
/// Whether it sets or shows a setting, or begins or ends a transaction.
bool is_about_session(const ast::Statement& statement);

// Each throws a UserError for a statement that such a token may not run.
void check_only_reads(const ast::Statement& statement);
void check_only_sends(const ast::Statement& statement);

/// Throws a UserError unless a scoped token may run it.
void check_only_selects(const ast::Statement& statement);

}  // namespace weir
