#include "client/connection.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>

#include <utility>

namespace weir::client {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Tcp = asio::ip::tcp;

void check(beast::error_code error) {
  if (error) throw std::system_error(error);
}

/// Returns the value for `Host`.
std::string connect(Tcp::socket& socket, const Address& address) {
  const std::string port = std::to_string(address.port);
  beast::error_code error;
  const auto endpoints = Tcp::resolver(socket.get_executor()).resolve(address.host, port, error);
  check(error);
  asio::connect(socket, endpoints, error);
  check(error);
  socket.set_option(Tcp::no_delay(true));
  return (address.host.find(':') == std::string::npos ? address.host : '[' + address.host + ']') + ':' + port;
}

}  // namespace

struct HttpConnection::Socket {
  asio::io_context context;
  Tcp::socket stream{context};
  beast::flat_buffer buffer;
  std::string host;
};

HttpConnection::HttpConnection(const Address& address) : socket_(std::make_unique<Socket>()) {
  socket_->host = connect(socket_->stream, address);
}

HttpConnection::~HttpConnection() = default;

Response HttpConnection::request(const std::string& method, const std::string& target, std::string body,
                                 const Headers& headers) {
  http::request<http::string_body> message(http::string_to_verb(method), target, 11, std::move(body));
  message.set(http::field::host, socket_->host);
  for (const auto& [name, value] : headers) message.set(name, value);
  message.prepare_payload();
  beast::error_code error;
  http::write(socket_->stream, message, error);
  check(error);

  http::response_parser<http::string_body> parser;
  parser.body_limit(UINT64_MAX);
  http::read(socket_->stream, socket_->buffer, parser, error);
  check(error);
  Response response{parser.get().result_int(), {}, std::move(parser.get().body())};
  for (const auto& field : parser.get()) response.headers.emplace(field.name_string(), field.value());
  return response;
}

struct WebSocketConnection::Socket {
  asio::io_context context;
  beast::flat_buffer buffer;
  beast::websocket::stream<Tcp::socket, false> stream{context};
  bool is_reading = false;
  std::optional<beast::error_code> read_result;

  /// Runs handlers until `is_done`, or else the deadline.
  template <class Condition>
  void run_until(Condition is_done, std::chrono::steady_clock::time_point deadline) {
    context.restart();
    context.poll();
    while (!is_done() && context.run_one_until(deadline) > 0) {
    }
  }
};

WebSocketConnection::WebSocketConnection(const Address& address) : socket_(std::make_unique<Socket>()) {
  const std::string host = connect(socket_->stream.next_layer(), address);
  socket_->stream.read_message_max(0);
  beast::error_code error;
  socket_->stream.handshake(host, "/v1/ws", error);
  check(error);
}

WebSocketConnection::~WebSocketConnection() = default;

void WebSocketConnection::send(const std::string& message) {
  std::optional<beast::error_code> result;
  socket_->stream.async_write(asio::buffer(message), [&result](beast::error_code error, size_t) { result = error; });
  socket_->run_until([&result] { return result.has_value(); }, std::chrono::steady_clock::time_point::max());
  check(result.value_or(asio::error::operation_aborted));
}

std::optional<std::string> WebSocketConnection::receive(std::chrono::milliseconds timeout) {
  Socket& socket = *socket_;
  if (!std::exchange(socket.is_reading, true)) {
    socket.stream.async_read(socket.buffer, [&socket](beast::error_code error, size_t) { socket.read_result = error; });
  }
  socket.run_until([&socket] { return socket.read_result.has_value(); }, std::chrono::steady_clock::now() + timeout);
  const std::optional<beast::error_code> result = std::exchange(socket.read_result, std::nullopt);
  if (!result) return std::nullopt;
  socket.is_reading = false;
  check(*result);
  std::string message = beast::buffers_to_string(socket.buffer.data());
  socket.buffer.clear();
  return message;
}

}  // namespace weir::client
