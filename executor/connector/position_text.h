#pragma once

#include <istream>
#include <string>

#include "executor/connector/sink_record.h"

namespace weir {

/// The version of what sinks store in their targets. docs/storage.md describes it.
inline constexpr unsigned sink_format_version = 2;

/// Spells the version and the position as five words.
std::string position_text(const SinkPosition& position);
/// Reads the text of `position_text`, or the four words of version 1. Throws a UserError that names `place` if the text
/// is of a later version, or is damaged.
SinkPosition read_position_text(std::istream& in, const std::string& place);

}  // namespace weir
