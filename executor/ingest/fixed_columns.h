#pragma once

#include "executor/format/decoded_rows.h"
#include "planner/catalog/definitions.h"
#include "planner/catalog/token_scope.h"

namespace weir {

/// Fills in the columns that a token fixes. Throws a UserError if a row has another value there, or if the token could
/// replace or hide rows that are not its own.
void fix_columns(DecodedRows& rows, const TokenScope::Grant& grant, const StreamDefinition& stream);

}  // namespace weir
