#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

/// Bare clients for loopback. They share the server's cores, so they do as little as they can. Failures are exceptions.
namespace weir::bench {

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
  /// Waits for some bytes, and gives the messages that they complete.
  void read_messages(const std::function<void(std::string_view)>& visit);
  /// Returns the position in the cursor.
  uint64_t read_until_ready();

 private:
  void send(std::string_view bytes, int flags = 0) const;
  void read_some();
  std::string take_head();

  int descriptor_;
  std::string received_;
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
