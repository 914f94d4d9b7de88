#pragma once

#include "executor/engine/engine.h"
#include "server/server_options.h"

namespace weir {

/// An engine behind HTTP and WebSocket.
class Server {
 public:
  /// Takes the address, `HOST:PORT`, and then opens the engine. Port 0 picks a free one. Throws a UserError if it
  /// cannot.
  Server(const std::string& address, EngineOptions options, ServerOptions server_options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  Engine& engine();

  uint16_t port() const;
  /// `http://HOST:PORT`, or `https://` with TLS.
  std::string url() const;

  /// Makes SIGINT and SIGTERM call `stop`, and SIGHUP read the files of TLS again.
  void handle_signals();

  /// Serves on the caller's thread until `stop`, which any thread may call.
  void run();
  void stop();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace weir
