#pragma once

#include <stop_token>

#include "executor/engine/engine.h"
#include "server/traffic.h"

namespace weir {

/// What every connection of a server works with.
struct Services {
  Engine& engine;
  Traffic& traffic;
  /// Asked for when sockets will be served no more.
  std::stop_token stopping;
};

}  // namespace weir
