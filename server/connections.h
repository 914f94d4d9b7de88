#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "server/services.h"

namespace weir {

// Each takes over a socket, and returns at once. All sockets belong to the one thread that runs their context.

void serve_http(boost::asio::ip::tcp::socket socket, const Services& services);
void serve_websocket(boost::asio::ip::tcp::socket socket,
                     const boost::beast::http::request<boost::beast::http::empty_body>& upgrade, Role role,
                     const Services& services);

}  // namespace weir
