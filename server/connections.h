#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "server/auth/caller.h"
#include "server/services.h"

namespace weir {

class PostgresClients;
class WireStream;

// Each function here takes over a socket, and returns at once. Call them on the one thread that runs the sockets'
// context.

/// Tells by its first byte whether the client speaks HTTP, TLS or PostgreSQL's protocol.
void serve_connection(boost::asio::ip::tcp::socket socket, const Services& services, PostgresClients& postgres);
/// With a `refusal`, the connection only sends that error and closes.
void serve_http(boost::asio::ip::tcp::socket socket, bool has_tls, const Services& services,
                const std::optional<UserError>& refusal);
void serve_websocket(WireStream stream, const boost::beast::http::request<boost::beast::http::empty_body>& upgrade,
                     Caller caller, const Services& services);

}  // namespace weir
