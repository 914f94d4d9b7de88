#pragma once

#include <variant>

#include "server/responder.h"
#include "server/services.h"

namespace weir {

inline constexpr size_t max_body_bytes = size_t{256} << 20U;

/// A request that has been accepted as far as its head goes.
struct Route {
  /// For metrics.
  std::string_view name = "other";
  /// Takes the body, on the sockets' thread, and never blocks. Null for a WebSocket.
  std::function<void(std::string, const std::shared_ptr<Responder>&)> serve{};
  size_t body_limit = 0;
};

/// Decides before the body is read, so that a refusal costs nothing.
std::variant<Route, HttpReply> route_request(const RequestHead& head, const Services& services);

HttpReply body_too_large(const Route& route);

}  // namespace weir
