#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/system_timer.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/websocket.hpp>

#include "client/wire_stream.h"
#include "parser/value/interval_text.h"
#include "server/connections.h"
#include "server/websocket/socket_protocol.h"
#include "server/wire.h"

namespace weir {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;

/// Moves text between a socket and its protocol. It lives until a read, a write or a ping fails.
class WebSocketConnection : public std::enable_shared_from_this<WebSocketConnection> {
 public:
  WebSocketConnection(WireStream stream, const Services& services)
      : stream_(std::move(stream)), services_(services), member_(services.traffic.websockets.join()) {}

  void start(const http::request<http::empty_body>& upgrade, Caller caller) {
    protocol_ = std::make_shared<SocketProtocol>(
        services_, std::move(caller),
        [executor = stream_.get_executor()](std::function<void()> task) { asio::post(executor, std::move(task)); },
        [weak = weak_from_this()] {
          if (const auto self = weak.lock()) self->pump();
        });
    // A peer that has vanished is found by TCP. An idle timeout would also drop one that has merely stopped reading.
    stream_.set_option(websocket::stream_base::timeout{short_timeout(), websocket::stream_base::none(), false});
    // Beast would close the socket without saying why.
    stream_.read_message_max(0);
    stream_.auto_fragment(false);
    stream_.control_callback([this](websocket::frame_type, beast::string_view) {
      if (protocol_ && protocol_->is_known() && buffer_.size() == 0) lift_deadline();
    });
    stream_.async_accept(upgrade, [self = shared_from_this()](beast::error_code error) {
      if (error) return;
      self->set_deadline(self->protocol_->is_known() ? self->services_.options.timeout : self->short_timeout());
      self->ping_later();
      self->watch_expiry();
      self->pump();
    });
  }

 private:
  Duration short_timeout() const { return std::min<Duration>(services_.options.timeout, std::chrono::seconds{10}); }

  void pump() {
    if (!protocol_) return;
    if (!is_writing_) write_next();
    if (protocol_->has_refused()) return say_goodbye();
    if (!is_reading_ && !protocol_->is_backed_up()) read_next();
  }

  /// Proxies drop a socket that is silent for long. A ping waits behind a write that is stalled, and no other is sent
  /// meanwhile.
  void ping_later() {
    ping_timer_.expires_after(std::chrono::seconds{20});
    ping_timer_.async_wait([self = shared_from_this()](beast::error_code cancelled) {
      if (cancelled || !self->protocol_ || self->protocol_->has_refused()) return;
      self->stream_.async_ping(
          {}, [self](beast::error_code error) { error || !self->protocol_ ? self->close() : self->ping_later(); });
    });
  }

  void watch_expiry() {
    if (std::exchange(watched_expiry_, protocol_->expires_at()) == protocol_->expires_at()) return;
    if (watched_expiry_ == end_of_time) return void(expiry_.cancel());
    // The timer counts nanoseconds, and could not hold a time that is centuries away.
    expiry_.expires_at(std::min<Instant>(watched_expiry_, SystemClock().now() + std::chrono::years{10}));
    expiry_.async_wait([self = shared_from_this()](beast::error_code cancelled) {
      if (cancelled || !self->protocol_ || self->protocol_->expires_at() > SystemClock().now()) return;
      self->protocol_->expire();
      self->set_deadline(self->short_timeout());
      self->pump();
    });
  }

  /// For the first sign of life, the rest of a message, or the taking of a refusal.
  void set_deadline(Duration wait) {
    deadline_.expires_after(wait);
    deadline_.async_wait([self = shared_from_this(), wait](beast::error_code cancelled) {
      if (cancelled || !self->protocol_ || self->deadline_.expiry() > std::chrono::steady_clock::now()) return;
      if (self->protocol_->has_refused()) return self->close();
      self->refuse({ErrorCode::timeout, fmt::format("no whole message came within {} (--timeout)", to_string(wait))},
                   websocket::close_code::policy_error);
    });
  }

  void lift_deadline() { deadline_.expires_at(std::chrono::steady_clock::time_point::max()); }

  void refuse(const UserError& why, websocket::close_code code) {
    close_code_ = code;
    protocol_->refuse(why);
    set_deadline(short_timeout());
    pump();
  }

  void say_goodbye() {
    if (is_writing_) return;
    is_writing_ = true;
    stream_.async_close(close_code_, [self = shared_from_this()](beast::error_code) { self->close(); });
  }

  void read_next() {
    is_reading_ = true;
    stream_.async_read_some(buffer_, size_t{1} << 20U,
                            [self = shared_from_this()](beast::error_code error, size_t bytes) {
                              self->is_reading_ = false;
                              if (self->protocol_ && self->protocol_->has_refused()) return;
                              error || !self->protocol_ ? self->close() : self->take_part(bytes);
                            });
  }

  void take_part(size_t bytes) {
    constexpr size_t most_unknown_bytes = size_t{16} << 10U;
    const ServerOptions& options = services_.options;
    const size_t size = buffer_.size();
    const bool is_refused =
        size > (protocol_->is_known() ? options.message_bytes : most_unknown_bytes) || !share_.resize(size);
    if (!is_refused && !stream_.is_message_done()) {
      if (size == bytes && protocol_->is_known()) set_deadline(options.timeout);
      return pump();
    }
    share_.resize(0);
    if (!is_refused) protocol_->receive({static_cast<const char*>(buffer_.data().data()), size});
    buffer_.clear();
    buffer_.shrink_to_fit();
    if (!is_refused) {
      protocol_->has_refused() ? set_deadline(short_timeout()) : lift_deadline();
      watch_expiry();
      pump();
    } else if (!protocol_->is_known()) {
      refuse({ErrorCode::unauthorized, "the first message must be the token"}, websocket::close_code::policy_error);
    } else if (size > options.message_bytes) {
      refuse({ErrorCode::limit, over_limit("the message", options.message_bytes, "--max-message-size")},
             websocket::close_code::too_big);
    } else {
      refuse(too_much_in_flight(size, options.bytes_in_flight), websocket::close_code::try_again_later);
    }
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
    deadline_.cancel();
    expiry_.cancel();
    stream_.next_layer().tcp().close();
  }

  websocket::stream<WireStream, false> stream_;
  const Services& services_;
  Census::Member member_;
  asio::steady_timer ping_timer_{stream_.get_executor()};
  asio::steady_timer deadline_{stream_.get_executor()};
  asio::system_timer expiry_{stream_.get_executor()};
  Instant watched_expiry_ = end_of_time;
  websocket::close_code close_code_ = websocket::close_code::policy_error;
  std::shared_ptr<SocketProtocol> protocol_;
  Allowance::Share share_{services_.in_flight};
  beast::flat_buffer buffer_;
  SocketMessage outgoing_;
  bool is_reading_ = false;
  bool is_writing_ = false;
};

}  // namespace

void serve_websocket(WireStream stream, const http::request<http::empty_body>& upgrade, Caller caller,
                     const Services& services) {
  std::make_shared<WebSocketConnection>(std::move(stream), services)->start(upgrade, std::move(caller));
}

}  // namespace weir
