#pragma once

#include <fmt/core.h>

#include <istream>

#include "executor/connector/sink.h"

namespace weir {

/// The version of what a sink stores, and the position, as four words.
inline std::string position_text(unsigned version, const SinkPosition& position) {
  return fmt::format("{} {} {} {}", version, position.history, static_cast<uint64_t>(position.generation),
                     static_cast<uint64_t>(position.position));
}

/// Throws a UserError that names `place` if it is of a later version, or no position.
inline SinkPosition read_position_text(std::istream& in, unsigned known_version, const std::string& place) {
  unsigned version = 0;
  if (in >> version && version > known_version)
    throw UserError(ErrorCode::storage, newer_format(place, version, known_version));
  std::string history;
  uint64_t generation = 0;
  uint64_t position = 0;
  if (!(in >> history >> generation >> position))
    throw UserError(ErrorCode::storage, place + " is damaged", {}, "remove it");
  return {history, LogPosition{generation}, LogPosition{position}};
}

}  // namespace weir
