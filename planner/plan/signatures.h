#pragma once

#include <string>

#include "planner/catalog/definitions.h"

namespace weir {

// A signature is text that says what some stored bytes mean. Checkpoints store it, and the bytes are used again only
// if this release's plan gives the same text. So a change to how these are spelt needs a migration.

/// Describes the state of a step: its kind, its keys, and what it stores. It is empty for a step that has no state.
std::string state_signature(const PhysicalPlan& plan, const Step& step);
/// Describes stored rows: their columns, types and key.
std::string rows_signature(const Shape& shape);
/// Describes a stream's columns in the log, and its dedup keys.
std::string stream_signature(const StreamDefinition& stream);

}  // namespace weir
