#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// Bare clients for loopback. They share the server's cores, so they do as little as they can. Failures are exceptions.
namespace weir::bench {

constexpr const char* owner_token = "owner";

class Socket {
 public:
  explicit Socket(uint16_t port);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  int descriptor() const { return descriptor_; }

  /// Sends a request, and does not wait for its reply.
  void post(std::string_view path, std::string_view body) const;
  /// The body of the next reply, which must have the status 200.
  std::string read_reply();

  /// Turns it into a WebSocket, and subscribes. `target` is `"view":"v"` or `"sql":"…"`.
  void subscribe(std::string_view target);
  /// The steps of that, for clients that take them all at once. A token goes in the request.
  void ask_for_websocket(std::string_view token = owner_token) const;
  std::string take_head();
  void send_message(std::string_view text) const;
  /// Waits for some bytes, and gives the messages that they complete.
  void read_messages(const std::function<void(std::string_view)>& visit);
  /// Returns the position in the cursor.
  uint64_t read_until_ready();

 private:
  void send(std::string_view bytes, int flags = 0) const;
  void read_some();

  int descriptor_;
  std::string received_;
};

/// The least that any server could do for many subscribers: one write to each.
class BareServer {
 public:
  BareServer();
  BareServer(const BareServer&) = delete;
  BareServer& operator=(const BareServer&) = delete;
  ~BareServer();

  uint16_t port() const;
  void accept_one();
  /// `text` has at most 125 bytes.
  void send_to_all(std::string_view text) const;

 private:
  int listener_;
  std::vector<int> clients_;
};

/// Tells which of many sockets have something to read.
class SocketSet {
 public:
  SocketSet();
  SocketSet(const SocketSet&) = delete;
  SocketSet& operator=(const SocketSet&) = delete;
  ~SocketSet();

  void add(Socket& socket) const;
  /// Waits a tenth of a second at most.
  void for_each_readable(const std::function<void(Socket&)>& visit) const;

 private:
  int descriptor_;
};

/// The number after the last `label` in `text`.
uint64_t number_after(std::string_view label, std::string_view text);

}  // namespace weir::bench
