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
  /// The server must then have a certificate from an authority in `WEIR_CA_FILE`, or if that is unset, from one of the
  /// system's.
  bool has_tls = false;
};

/// Asked many times a second while a call waits. If it returns true, the call throws `operation_canceled`.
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

  /// If there is a `take_body`, it gets the body of a successful reply as that comes.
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

  /// Nothing if no message comes in time. The connection stays usable.
  std::optional<std::string> receive(std::chrono::milliseconds timeout);

 private:
  struct Socket;

  std::unique_ptr<Socket> socket_;
};

}  // namespace weir::client
