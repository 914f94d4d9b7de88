#pragma once

#include <boost/url/url_view.hpp>

#include <variant>

#include "server/auth/caller.h"
#include "server/http/responder.h"
#include "server/services.h"

namespace weir {

/// A request whose head has been accepted, and whose body has not been read yet.
struct Route {
  /// The route's label in `/metrics`.
  std::string_view name = "other";
  /// Handles the body. It runs on the sockets' thread, and must not block. Null for a WebSocket.
  std::function<void(std::string, const std::shared_ptr<Responder>&)> serve{};
  size_t body_limit = 0;
  /// Who sent the request. On a WebSocket, this applies until the client sends a token.
  Caller caller{};
  /// While this lives, the request counts against its scope's limit on concurrent requests.
  std::shared_ptr<void> turn{};
};

/// Returns the route for a request, or the reply that refuses it. It needs only the head, so a refused body is never
/// stored.
std::variant<Route, HttpReply> route_request(const RequestHead& head, const Services& services);

HttpReply body_too_large(const Route& route);

/// Returns a route that takes no body and always gives `reply`.
Route fixed_route(std::string_view name, HttpReply reply);

/// Returns the URL's query parameters, without the empty ones that a bare `?` or `&` makes.
std::vector<boost::urls::param> parameters_of(const boost::urls::url_view& url);
UserError no_parameter(const std::string& name, std::span<const std::string> known);

}  // namespace weir
