#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>

#include "parser/value/instant.h"

namespace weir::postgres {

/// What a client must know to cancel the statement of a connection: its number, and a secret.
using CancelKey = std::pair<uint32_t, uint32_t>;

/// The connection is of no more use.
struct PeerIsGone : std::exception {
  const char* what() const noexcept override { return "the client has gone"; }
};

/// The other end of a conversation. Its calls block, and throw `PeerIsGone`.
class Peer {
 public:
  virtual ~Peer() = default;

  /// Returns 0 at the deadline, at a stop, or when the server is stopping.
  virtual size_t read(std::span<char> space, std::optional<std::chrono::steady_clock::time_point> deadline,
                      const std::stop_token& stop) = 0;
  /// It writes less than all only at a stop.
  virtual size_t write(std::string_view bytes, const std::stop_token& stop) = 0;

  /// That is stopped if the client cancels or leaves, or after `limit` unless that is zero.
  virtual void set_running(std::stop_source statement, Duration limit) = 0;
  virtual void cancel_other(CancelKey other) = 0;

  CancelKey key{};
};

}  // namespace weir::postgres
