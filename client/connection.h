#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace weir::client {

struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 7878;
  /// With TLS, the server's certificate must come from an authority in `WEIR_CA_FILE`. If that variable is unset, the
  /// system's authorities are used.
  bool has_tls = false;
};

/// Called many times a second while a call waits. If it returns true, the call throws `operation_canceled`.
using CancelCheck = std::function<bool()>;

using Headers = std::map<std::string, std::string>;

struct Response {
  unsigned status = 0;
  Headers headers;
  std::string body;
};

/// One HTTP connection, kept open between requests. Calls block, and throw `std::system_error` if the network fails.
class HttpConnection {
 public:
  explicit HttpConnection(const Address& address, CancelCheck is_cancelled = {});
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection();

  /// If `take_body` is given, it gets the body of a reply with the status 200, piece by piece as it arrives.
  Response request(const std::string& method, const std::string& target, std::string body = {},
                   const Headers& headers = {}, const std::function<void(std::string_view)>& take_body = {});

 private:
  struct Socket;

  std::unique_ptr<Socket> socket_;
};

/// A WebSocket to `/v1/ws`, for text messages. Calls block, and throw `std::system_error` if the network fails.
class WebSocketConnection {
 public:
  explicit WebSocketConnection(const Address& address, CancelCheck is_cancelled = {});
  WebSocketConnection(const WebSocketConnection&) = delete;
  WebSocketConnection& operator=(const WebSocketConnection&) = delete;
  ~WebSocketConnection();

  void send(const std::string& message);

  /// Returns nothing if no message comes in time. The connection stays usable.
  std::optional<std::string> receive(std::chrono::milliseconds timeout);

 private:
  struct Socket;

  std::unique_ptr<Socket> socket_;
};

}  // namespace weir::client
