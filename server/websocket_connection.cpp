#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/websocket.hpp>

#include "server/connections.h"
#include "server/socket_protocol.h"

namespace weir {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;

/// Moves text between a socket and its protocol. It lives until a read, a write or a ping fails.
class WebSocketConnection : public std::enable_shared_from_this<WebSocketConnection> {
 public:
  WebSocketConnection(asio::ip::tcp::socket socket, const Services& services)
      : stream_(std::move(socket)), services_(services), member_(services.traffic.websockets.join()) {}

  void start(const http::request<http::empty_body>& upgrade) {
    protocol_ = std::make_shared<SocketProtocol>(
        services_,
        [executor = stream_.get_executor()](std::function<void()> task) { asio::post(executor, std::move(task)); },
        [weak = weak_from_this()] {
          if (const auto self = weak.lock()) self->pump();
        });
    // A peer that has vanished is found by TCP. An idle timeout would also drop one that has merely stopped reading.
    stream_.set_option(
        websocket::stream_base::timeout{std::chrono::seconds{30}, websocket::stream_base::none(), false});
    stream_.read_message_max(max_message_bytes);
    stream_.auto_fragment(false);
    stream_.async_accept(upgrade, [self = shared_from_this()](beast::error_code error) {
      if (error) return;
      self->ping_later();
      self->pump();
    });
  }

 private:
  void pump() {
    if (!protocol_) return;
    if (!is_writing_) write_next();
    if (!is_reading_ && !protocol_->is_backed_up()) read_next();
  }

  /// Proxies drop a socket that is silent for long. A ping waits behind a write that is stalled, and no other is sent
  /// meanwhile.
  void ping_later() {
    ping_timer_.expires_after(std::chrono::seconds{20});
    ping_timer_.async_wait([self = shared_from_this()](beast::error_code cancelled) {
      if (cancelled || !self->protocol_) return;
      self->stream_.async_ping(
          {}, [self](beast::error_code error) { error || !self->protocol_ ? self->close() : self->ping_later(); });
    });
  }

  void read_next() {
    is_reading_ = true;
    stream_.async_read(buffer_, [self = shared_from_this()](beast::error_code error, size_t /*bytes*/) {
      self->is_reading_ = false;
      if (error || !self->protocol_) return self->close();
      self->protocol_->receive({static_cast<const char*>(self->buffer_.data().data()), self->buffer_.size()});
      self->buffer_.clear();
      self->buffer_.shrink_to_fit();
      self->pump();
    });
  }

  void write_next() {
    std::optional<SocketMessage> message = protocol_->next_message();
    if (!message) return;
    is_writing_ = true;
    outgoing_ = std::move(*message);
    const std::array<asio::const_buffer, 2> parts{asio::buffer(outgoing_.start),
                                                  outgoing_.end ? asio::buffer(*outgoing_.end) : asio::const_buffer()};
    stream_.async_write(parts, [self = shared_from_this()](beast::error_code error, size_t /*bytes*/) {
      self->is_writing_ = false;
      self->outgoing_ = {};
      if (error) return self->close();
      self->pump();
    });
  }

  void close() {
    protocol_.reset();
    ping_timer_.cancel();
    beast::error_code ignored;
    stream_.next_layer().close(ignored);
  }

  websocket::stream<asio::ip::tcp::socket, false> stream_;
  const Services& services_;
  Census::Member member_;
  asio::steady_timer ping_timer_{stream_.get_executor()};
  std::shared_ptr<SocketProtocol> protocol_;
  beast::flat_buffer buffer_;
  SocketMessage outgoing_;
  bool is_reading_ = false;
  bool is_writing_ = false;
};

}  // namespace

void serve_websocket(asio::ip::tcp::socket socket, const http::request<http::empty_body>& upgrade,
                     const Services& services) {
  std::make_shared<WebSocketConnection>(std::move(socket), services)->start(upgrade);
}

}  // namespace weir
