#pragma once

#include "executor/engine/engine.h"
#include "server/server_options.h"

namespace weir {

/// Serves an engine over HTTP, WebSocket and PostgreSQL's protocol, all on one port.
class Server {
 public:
  /// Listens on `address`, which is `HOST:PORT`, and then opens the engine. Port 0 picks a free port. Throws a
  /// UserError if either step fails.
  Server(const std::string& address, EngineOptions options, ServerOptions server_options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  Engine& engine();

  uint16_t port() const;
  /// `http://HOST:PORT`, or `https://` with TLS.
  std::string url() const;

  /// Makes SIGINT and SIGTERM call `stop`. With TLS, SIGHUP then reloads the certificate and the key.
  void handle_signals();

  /// Serves on the caller's thread until `stop`, which any thread may call.
  void run();
  void stop();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace weir
