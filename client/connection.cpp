#include "client/connection.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>

#include <utility>

#include "client/client.h"
#include "client/replies.h"
#include "client/wire_stream.h"

namespace weir::client {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Tcp = asio::ip::tcp;

void check(beast::error_code error) {
  if (error) throw std::system_error(error);
}

using Clock = std::chrono::steady_clock;
using Completion = std::optional<beast::error_code>;

/// Runs one connection's operations on the caller's thread.
class Waiter {
 public:
  explicit Waiter(CancelCheck is_cancelled) : is_cancelled_(std::move(is_cancelled)) {}

  asio::io_context& context() { return context_; }

  /// The handler of every operation.
  struct Into {
    Completion* result;

    template <class... Rest>
    void operator()(beast::error_code error, const Rest&... /*rest*/) const {
      *result = error;
    }
  };

  /// Returns whether there is a result by the deadline.
  bool wait_until(const Completion& result, Clock::time_point deadline) {
    context_.restart();
    do {
      if (is_cancelled_ && is_cancelled_())
        throw std::system_error(std::make_error_code(std::errc::operation_canceled));
      context_.run_one_until(std::min(deadline, Clock::now() + std::chrono::milliseconds{50}));
    } while (!result && Clock::now() < deadline);
    if (!result) context_.poll();
    return result.has_value();
  }

  /// Calls `start` with a handler, and waits for that.
  template <class Start>
  beast::error_code run(Start start, Clock::time_point deadline = Clock::time_point::max()) {
    result_.reset();
    start(Into{&result_});
    wait_until(result_, deadline);
    return result_.value_or(asio::error::timed_out);
  }

 private:
  asio::io_context context_{1};
  CancelCheck is_cancelled_;
  Completion result_;
};

Clock::time_point greeting_deadline() { return Clock::now() + std::chrono::seconds{10}; }

void start_tls(WireStream& stream, const std::string& host, Waiter& waiter) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(asio::ssl::verify_peer);
  const char* const file = std::getenv("WEIR_CA_FILE");
  beast::error_code error;
  const bool is_named = file != nullptr && *file != '\0';
  is_named ? context.load_verify_file(file, error) : context.set_default_verify_paths(error);
  if (error) throw Error("invalid", "WEIR_CA_FILE must name a file of certificates in PEM");
  SSL* const connection = SSL_new(context.native_handle());
  if (connection == nullptr) throw std::bad_alloc();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(connection), host.c_str()) != 1) {
    SSL_set1_host(connection, host.c_str());
    SSL_ctrl(connection, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, std::string(host).data());
  }
  error =
      waiter.run([&](Waiter::Into done) { stream.async_start_tls(connection, asio::ssl::stream_base::client, done); },
                 greeting_deadline());
  if (const auto verdict = SSL_get_verify_result(connection); verdict != X509_V_OK)
    throw Error("untrusted", "the certificate of " + host +
                                 " cannot be trusted: " + X509_verify_cert_error_string(verdict) +
                                 "; WEIR_CA_FILE can name the file of an authority to trust");
  if (error.category() == asio::error::get_ssl_category())
    throw Error("invalid", host + " does not answer with TLS; try http://");
  check(error);
}

/// Returns the value for `Host`.
std::string connect(WireStream& stream, const Address& address, Waiter& waiter) {
  Tcp::socket& socket = stream.tcp().socket();
  const std::string port = std::to_string(address.port);
  beast::error_code error;
  const auto endpoints = Tcp::resolver(socket.get_executor()).resolve(address.host, port, error);
  check(error);
  check(waiter.run([&](Waiter::Into done) { asio::async_connect(socket, endpoints, done); }, greeting_deadline()));
  socket.set_option(Tcp::no_delay(true), error);
  socket.set_option(Tcp::socket::keep_alive(true), error);
  if (address.has_tls) start_tls(stream, address.host, waiter);
  return (address.host.find(':') == std::string::npos ? address.host : '[' + address.host + ']') + ':' + port;
}

/// Throws the error that a server has answered a handshake with, unless trying again could help.
void check_refusal(const beast::websocket::response_type& response) try {
  if (http::to_status_class(response.result()) != http::status_class::client_error) return;
  const Json reply = Json::parse(response.body());
  if (!reply["error"]["code"].is_null()) throw error_in(reply["error"]);
} catch (const std::invalid_argument&) {
  // It is not from Weir, so the handshake's own error says enough.
  return;
}

}  // namespace

struct HttpConnection::Socket {
  explicit Socket(CancelCheck is_cancelled) : waiter(std::move(is_cancelled)) {}

  Waiter waiter;
  WireStream stream{Tcp::socket(waiter.context())};
  beast::flat_buffer buffer;
  std::string host;
  // These outlive a call that is cancelled, as its operation does.
  http::request<http::string_body> request;
  std::unique_ptr<http::response_parser<http::string_body>> parser;
};

HttpConnection::HttpConnection(const Address& address, CancelCheck is_cancelled)
    : socket_(std::make_unique<Socket>(std::move(is_cancelled))) {
  socket_->host = connect(socket_->stream, address, socket_->waiter);
  socket_->buffer.reserve(size_t{64} << 10U);
}

HttpConnection::~HttpConnection() = default;

Response HttpConnection::request(const std::string& method, const std::string& target, std::string body,
                                 const Headers& headers, const std::function<void(std::string_view)>& take_body) {
  Socket& socket = *socket_;
  socket.request = {http::string_to_verb(method), target, 11, std::move(body)};
  socket.request.set(http::field::host, socket.host);
  for (const auto& [name, value] : headers) socket.request.set(name, value);
  socket.request.prepare_payload();
  check(socket.waiter.run([&](Waiter::Into done) { http::async_write(socket.stream, socket.request, done); }));

  auto& parser = *(socket.parser = std::make_unique<http::response_parser<http::string_body>>());
  parser.body_limit(UINT64_MAX);
  parser.skip(method == "HEAD");
  while (!parser.is_done()) {
    check(socket.waiter.run(
        [&](Waiter::Into done) { http::async_read_some(socket.stream, socket.buffer, parser, done); }));
    if (!take_body || parser.get().result() != http::status::ok) continue;
    take_body(parser.get().body());
    parser.get().body().clear();
  }
  Response response{parser.get().result_int(), {}, std::move(parser.get().body())};
  for (const auto& field : parser.get()) response.headers.emplace(field.name_string(), field.value());
  return response;
}

struct WebSocketConnection::Socket {
  explicit Socket(CancelCheck is_cancelled) : waiter(std::move(is_cancelled)) {}

  Waiter waiter;
  beast::flat_buffer buffer;
  beast::websocket::stream<WireStream, false> stream{Tcp::socket(waiter.context())};
  beast::websocket::response_type greeting;
  bool is_reading = false;
  Completion read_result;
};

WebSocketConnection::WebSocketConnection(const Address& address, CancelCheck is_cancelled)
    : socket_(std::make_unique<Socket>(std::move(is_cancelled))) {
  const std::string host = connect(socket_->stream.next_layer(), address, socket_->waiter);
  socket_->stream.read_message_max(0);
  const beast::error_code error = socket_->waiter.run(
      [&](Waiter::Into done) { socket_->stream.async_handshake(socket_->greeting, host, "/v1/ws", done); },
      greeting_deadline());
  if (error) check_refusal(socket_->greeting);
  check(error);
}

WebSocketConnection::~WebSocketConnection() = default;

void WebSocketConnection::send(const std::string& message) {
  check(socket_->waiter.run([&](Waiter::Into done) { socket_->stream.async_write(asio::buffer(message), done); }));
}

std::optional<std::string> WebSocketConnection::receive(std::chrono::milliseconds timeout) {
  Socket& socket = *socket_;
  if (!std::exchange(socket.is_reading, true))
    socket.stream.async_read(socket.buffer, Waiter::Into{&socket.read_result});
  if (!socket.read_result && !socket.waiter.wait_until(socket.read_result, Clock::now() + timeout)) return std::nullopt;
  socket.is_reading = false;
  check(std::exchange(socket.read_result, std::nullopt).value());
  std::string message = beast::buffers_to_string(socket.buffer.data());
  socket.buffer.clear();
  return message;
}

}  // namespace weir::client
