#pragma once

#include "parser/value/instant.h"
#include "server/auth/access.h"

namespace weir {

/// Who may connect, and how much of the server they may hold.
struct ServerOptions {
  Tokens tokens{};
  /// Sites other than loopback whose pages may use the server.
  std::vector<std::string> origins{};

  /// With these files, all connections must have TLS.
  std::string tls_certificate{};
  std::string tls_key{};

  size_t message_bytes = size_t{16} << 20U;
  size_t connections = 10'000;
  /// The limit on the total size of the request bodies and messages that are being received or handled.
  size_t bytes_in_flight = size_t{1} << 30U;
  /// How long to wait for a client that neither sends nor reads.
  Duration timeout = std::chrono::seconds{75};
};

}  // namespace weir
