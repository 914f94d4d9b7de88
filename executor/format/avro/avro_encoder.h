#pragma once

#include <string>

#include "executor/column/batch.h"

namespace weir {

/// The schema of a record of these columns, each of which can be NULL. Throws a UserError for a name that Avro does not
/// allow.
std::string avro_schema_for(const Schema& columns);

/// Appends one row as such a record. The batch's first leaves must be those of the columns.
void append_avro_record(std::string& out, const Schema& columns, const Batch& batch, Row row);

}  // namespace weir
