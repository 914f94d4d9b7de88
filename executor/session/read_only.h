#pragma once

#include "parser/ast.h"

namespace weir {

bool only_gives_rows(const ast::Statement& statement);
bool only_writes_rows(const ast::Statement& statement);
/// Whether the statement affects only its session: a setting, a transaction or a `DEALLOCATE`.
bool is_about_session(const ast::Statement& statement);

// These throw a UserError for a statement that a read token, or an ingest token, may not run.
void check_only_reads(const ast::Statement& statement);
void check_only_sends(const ast::Statement& statement);

/// Throws a UserError unless a scoped token may run the statement.
void check_only_selects(const ast::Statement& statement);

}  // namespace weir
