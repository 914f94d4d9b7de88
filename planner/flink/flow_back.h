#pragma once

#include "planner/flink/job.h"

namespace weir::flink {

/// `rows` have the visible leaves of `shape`. Throws a UserError if they can change and show no key.
Result result_of(const ast::Name& name, const Shape& shape, const Relation& rows);
/// The same with no key, for rows that are only added. A keyed table cannot feed a sink that appends.
Result appended_result_of(const std::string& name, const Shape& shape, const Relation& rows);

/// Weir's statements that make this sink on the table `source`, unless it is there.
std::string sink_on(const CatalogEntry& sink, const std::string& source);

}  // namespace weir::flink
