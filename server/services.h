#pragma once

#include <stop_token>

#include "executor/engine/engine.h"
#include "server/allowance.h"
#include "server/server_options.h"
#include "server/tls.h"
#include "server/traffic.h"

namespace weir {

/// What every connection of a server works with.
struct Services {
  Engine& engine;
  const ServerOptions& options;
  const Access& access;
  Allowance& in_flight;
  Traffic& traffic;
  /// A stop is requested here when the server begins to shut down.
  std::stop_token stopping;
  /// Null unless connections must have TLS.
  const Tls* tls = nullptr;
};

}  // namespace weir
