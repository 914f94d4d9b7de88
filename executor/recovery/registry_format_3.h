#pragma once

#include "executor/runtime/object_factory.h"

namespace weir {

/// Reads the registry of a checkpoint or savepoint of format 3, and returns it as the present format would have it.
///
/// Format 3 has no signatures, and names a step's state after the step's number in its plan. So this binds the stored
/// definitions, and takes for granted that their plans store what they stored then. tests/releases/ has the signatures
/// that this must give, so a change to the planner that breaks it fails a test.
StoredRegistry read_format_3(std::string_view bytes, const Catalog& catalog, ObjectFactory& factory,
                             const std::string& history);

}  // namespace weir
