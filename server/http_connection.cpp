#include <boost/asio/post.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <spdlog/spdlog.h>

#include "parser/value/text.h"
#include "server/connections.h"
#include "server/routes.h"
#include "server/wire.h"

namespace weir {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

/// For a peer that neither sends nor reads.
constexpr auto patience = std::chrono::seconds{75};

RequestHead head_of(const http::request<http::string_body>& request) {
  // A repeated header is read as a list, which no check of a single value accepts.
  const auto header = [&](http::field name) -> std::optional<std::string> {
    std::vector<std::string> values;
    for (auto [field, end] = request.equal_range(name); field != end; ++field) values.emplace_back(field->value());
    return values.empty() ? std::nullopt : std::optional{joined(values, ", ")};
  };
  return {request.method_string(),
          request.target(),
          header(http::field::host),
          header(http::field::origin),
          request[http::field::content_type],
          request[http::field::content_encoding],
          request["Idempotency-Key"],
          beast::websocket::is_upgrade(request)};
}

/// Reads requests and writes their replies, one at a time.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(asio::ip::tcp::socket socket, Engine& engine) : stream_(std::move(socket)), engine_(engine) {}

  void read_head() {
    parser_ = std::make_unique<Parser>();
    parser_->body_limit(UINT64_MAX);
    parser_->header_limit(uint32_t{64} << 10U);
    http::async_read_header(patient_stream(), buffer_, *parser_, then(&HttpConnection::on_head));
  }

 private:
  using Parser = http::request_parser<http::string_body>;
  using Step = void (HttpConnection::*)(beast::error_code);
  /// One type for every step, so that Beast's operations are compiled once.
  struct Then {
    std::shared_ptr<HttpConnection> self;
    Step step;

    void operator()(beast::error_code error, size_t /*bytes*/) const { ((*self).*step)(error); }
  };

  Then then(Step step) { return {shared_from_this(), step}; }

  beast::tcp_stream& patient_stream() {
    stream_.expires_after(patience);
    return stream_;
  }

  void on_read_error(beast::error_code error) {
    if (error == http::error::body_limit) return send(body_too_large(route_));
    if (error == http::error::header_limit)
      return send(error_reply({ErrorCode::limit, "the headers are over the limit of 64 KiB"}, 431));
    const bool is_malformed = error.category() == http::make_error_code(http::error::bad_method).category() &&
                              error != http::error::end_of_stream;
    if (is_malformed) send(error_reply({ErrorCode::invalid, "the request is not valid HTTP: " + error.message()}));
  }

  void on_head(beast::error_code error) {
    if (error) return on_read_error(error);
    std::variant<Route, HttpReply> routed = route_request(head_of(parser_->get()));
    if (auto* refusal = std::get_if<HttpReply>(&routed)) return send(std::move(*refusal));
    route_ = std::get<Route>(std::move(routed));
    if (route_.kind == Route::Kind::websocket) {
      return serve_websocket(stream_.release_socket(),
                             http::request<http::empty_body>(std::move(parser_->get().base())), engine_);
    }
    if (parser_->content_length().value_or(0) > route_.body_limit) return send(body_too_large(route_));
    parser_->body_limit(route_.body_limit);
    if (parser_->is_done() || !beast::iequals(parser_->get()[http::field::expect], "100-continue"))
      return read_body({});
    response_ = {http::status::continue_, 11};
    write(&HttpConnection::read_body);
  }

  void read_body(beast::error_code error) {
    constexpr size_t read_bytes = size_t{64} << 10U;
    if (error) return on_read_error(error);
    if (!parser_->is_done()) {
      // Beast reads 512 bytes at a time into a buffer with no room. The decoder's padding is best reserved now, too.
      buffer_.reserve(std::min<size_t>(parser_->content_length().value_or(read_bytes), read_bytes));
      parser_->get().body().reserve(parser_->content_length().value_or(0) + text_padding);
      return http::async_read_some(patient_stream(), buffer_, *parser_, then(&HttpConnection::read_body));
    }
    serve_request(engine_, std::move(route_), std::move(parser_->get().body()),
                  [self = shared_from_this()](HttpReply reply) mutable {
                    const auto executor = self->stream_.get_executor();
                    asio::post(executor, [self = std::move(self), reply = std::move(reply)]() mutable {
                      self->send(std::move(reply));
                    });
                  });
  }

  void send(HttpReply reply) {
    if (reply.status == 500) spdlog::error("{}", reply.body);
    response_ = {static_cast<http::status>(reply.status), 11, std::move(reply.body += '\n')};
    response_.set(http::field::content_type, "application/json");
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : reply.headers) response_.set(name, value);
    response_.version(parser_->is_header_done() ? parser_->get().version() : 11);
    response_.keep_alive(parser_->is_done() && parser_->keep_alive());
    response_.prepare_payload();
    if (parser_->is_header_done() && parser_->get().method() == http::verb::head) response_.body().clear();
    write(&HttpConnection::on_sent);
  }

  void write(Step next) {
    serializer_ = std::make_unique<http::response_serializer<http::string_body>>(response_);
    after_write_ = next;
    write_more({});
  }

  void write_more(beast::error_code error) {
    if (error) return;
    if (!serializer_->is_done())
      return http::async_write_some(patient_stream(), *serializer_, then(&HttpConnection::write_more));
    (this->*after_write_)({});
  }

  void on_sent(beast::error_code /*error*/) {
    const bool keeps_alive = response_.keep_alive();
    response_ = {};
    if (keeps_alive) return read_head();
    beast::error_code ignored;
    stream_.socket().shutdown(asio::ip::tcp::socket::shutdown_send, ignored);
    stream_.expires_after(std::chrono::seconds{10});
    drain({});
  }

  /// Closing with input unread would reset the connection, and the client would never see why it was refused.
  void drain(beast::error_code error) {
    buffer_.clear();
    if (!error) stream_.async_read_some(buffer_.prepare(size_t{64} << 10U), then(&HttpConnection::drain));
  }

  beast::tcp_stream stream_;
  Engine& engine_;
  beast::flat_buffer buffer_;
  std::unique_ptr<Parser> parser_;
  Route route_;
  http::response<http::string_body> response_;
  std::unique_ptr<http::response_serializer<http::string_body>> serializer_;
  Step after_write_ = nullptr;
};

}  // namespace

void serve_http(asio::ip::tcp::socket socket, Engine& engine) {
  std::make_shared<HttpConnection>(std::move(socket), engine)->read_head();
}

}  // namespace weir
