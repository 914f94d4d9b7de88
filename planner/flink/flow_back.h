#pragma once

#include "planner/flink/job.h"

namespace weir::flink {

/// Describes how a result is sent back to Weir. `rows` have the visible leaves of `shape`. Throws a UserError if the
/// rows can change and their key is not selected.
Result result_of(const ast::Name& name, const Shape& shape, const Relation& rows);
/// Like `result_of`, but the table gets no key. A sink that appends needs this, because it cannot read a keyed table.
Result appended_result_of(const std::string& name, const Shape& shape, const Relation& rows);

/// Returns the Weir SQL that creates `sink` on the table `source`, unless the sink exists.
std::string sink_on(const CatalogEntry& sink, const std::string& source);

}  // namespace weir::flink
