#pragma once

#include <boost/url/url_view.hpp>

#include <variant>

#include "server/auth/caller.h"
#include "server/http/responder.h"
#include "server/services.h"

namespace weir {

/// A request that has been accepted as far as its head goes.
struct Route {
  /// For metrics.
  std::string_view name = "other";
  /// Takes the body, on the sockets' thread, and never blocks. Null for a WebSocket.
  std::function<void(std::string, const std::shared_ptr<Responder>&)> serve{};
  size_t body_limit = 0;
  /// For a WebSocket, it holds until that sends a token.
  Caller caller{};
  /// Counts the request against the limit of its scope, if it has one.
  std::shared_ptr<void> turn{};
};

/// Decides before the body is read, so that a refusal costs nothing.
std::variant<Route, HttpReply> route_request(const RequestHead& head, const Services& services);

HttpReply body_too_large(const Route& route);

/// One that gives `reply`, and takes no body.
Route fixed_route(std::string_view name, HttpReply reply);

/// Without the empty ones that a bare `?` or `&` makes.
std::vector<boost::urls::param> parameters_of(const boost::urls::url_view& url);
UserError no_parameter(const std::string& name, std::span<const std::string> known);

}  // namespace weir
