#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>

#include "parser/value/instant.h"

namespace weir::postgres {

/// What a client must know to cancel the statement of a connection: its number, and a secret.
using CancelKey = std::pair<uint32_t, uint32_t>;

/// Thrown when the connection is closed or broken.
struct PeerIsGone : std::exception {
  const char* what() const noexcept override { return "the client has gone"; }
};

/// The other end of a conversation. Its calls block, and throw `PeerIsGone`.
class Peer {
 public:
  virtual ~Peer() = default;

  /// Returns the number of bytes read. That is 0 if the deadline passes, a stop is requested, or the server is
  /// stopping.
  virtual size_t read(std::span<char> space, std::optional<std::chrono::steady_clock::time_point> deadline,
                      const std::stop_token& stop) = 0;
  /// Returns the number of bytes written. That is less than all of them only if a stop is requested.
  virtual size_t write(std::string_view bytes, const std::stop_token& stop) = 0;

  /// Registers the running statement. A stop is requested on `statement` if the client cancels or leaves, or after
  /// `limit`. A `limit` of zero means no timeout.
  virtual void set_running(std::stop_source statement, Duration limit) = 0;
  virtual void cancel_other(CancelKey other) = 0;

  CancelKey key{};
};

}  // namespace weir::postgres
