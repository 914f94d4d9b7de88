#pragma once

#include "server/postgres/peer.h"
#include "server/tls.h"

namespace weir::postgres {

/// TLS over a peer. `read` and `write` work like those of `Peer`, and the first read performs the handshake.
class Encryption {
 public:
  Encryption(Peer& peer, const Tls& tls);

  size_t read(std::span<char> space, std::optional<std::chrono::steady_clock::time_point> deadline,
              const std::stop_token& stop);
  /// Always accepts all of `bytes`. If a stop interrupts the sending, the rest is sent first by the next write.
  void write(std::string_view bytes, const std::stop_token& stop);

 private:
  void send_output(const std::stop_token& stop);

  Peer& peer_;
  std::unique_ptr<SSL, FreeTls> tls_;
  std::string unsent_;
};

}  // namespace weir::postgres
