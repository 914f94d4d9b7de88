#pragma once

#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/websocket/teardown.hpp>
#include <boost/container/static_vector.hpp>

namespace weir {

/// A TCP connection with or without TLS. One type serves both, so that Beast's operations are compiled only once. The
/// client and the server both use it. Only one thread may run its context.
class WireStream {
 public:
  using executor_type = boost::beast::tcp_stream::executor_type;  // NOLINT(readability-identifier-naming)
  using Socket = boost::asio::ip::tcp::socket;

  explicit WireStream(Socket socket) : tcp_(std::make_unique<boost::beast::tcp_stream>(std::move(socket))) {}

  executor_type get_executor() { return tcp_->get_executor(); }
  /// Returns the underlying stream, for setting timeouts and for closing.
  boost::beast::tcp_stream& tcp() { return *tcp_; }
  bool has_tls() const { return tls_ != nullptr; }

  /// Takes ownership of `connection`, and starts the handshake.
  template <class Handler>
  void async_start_tls(SSL* connection, boost::asio::ssl::stream_base::handshake_type side, Handler handler) {
    tls_ = std::make_unique<boost::asio::ssl::stream<boost::beast::tcp_stream&>>(*tcp_, connection);
    tls_->async_handshake(side, std::move(handler));
  }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    const auto space = first_of<boost::asio::mutable_buffer>(buffers);
    tls_ ? tls_->async_read_some(space, Done(std::move(handler)))
         : tcp_->async_read_some(space, Done(std::move(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    const auto bytes = first_of<boost::asio::const_buffer>(buffers);
    tls_ ? tls_->async_write_some(bytes, Done(std::move(handler)))
         : tcp_->async_write_some(bytes, Done(std::move(handler)));
  }

  // Beast finds these by their names.

  friend void beast_close_socket(WireStream& stream) { stream.tcp().close(); }
  template <class Handler>
  friend void async_teardown(boost::beast::role_type role, WireStream& stream, Handler handler) {
    boost::beast::websocket::async_teardown(role, stream.tcp().socket(), std::move(handler));
  }

 private:
  /// Any handler of a read or a write. Unlike `std::function`, it takes one that cannot be copied.
  class Done {
   public:
    template <class Handler>
    explicit Done(Handler handler)
        : handler_(new Handler(std::move(handler)),
                   [](void* own) { std::default_delete<Handler>()(static_cast<Handler*>(own)); }),
          call_([](void* own, boost::beast::error_code error, size_t bytes) {
            (*static_cast<Handler*>(own))(error, bytes);
          }) {}

    void operator()(boost::beast::error_code error, size_t bytes) const { call_(handler_.get(), error, bytes); }

   private:
    std::unique_ptr<void, void (*)(void*)> handler_;
    void (*call_)(void*, boost::beast::error_code, size_t);
  };

  template <class Buffer, class Buffers>
  static boost::container::static_vector<Buffer, 16> first_of(const Buffers& buffers) {
    boost::container::static_vector<Buffer, 16> some;
    for (auto at = boost::asio::buffer_sequence_begin(buffers);
         at != boost::asio::buffer_sequence_end(buffers) && some.size() < some.capacity(); ++at)
      some.push_back(*at);
    return some;
  }

  std::unique_ptr<boost::beast::tcp_stream> tcp_;
  std::unique_ptr<boost::asio::ssl::stream<boost::beast::tcp_stream&>> tls_;
};

}  // namespace weir
