#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <condition_variable>

#include "client/wire_stream.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "server/connections.h"
#include "server/http/routes.h"
#include "server/wire.h"

namespace weir {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

/// A body may take the timeout, and a second more for each so many bytes that have come.
constexpr size_t least_bytes_a_second = size_t{16} << 10U;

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
          header(http::field::authorization).value_or(""),
          beast::websocket::is_upgrade(request)};
}

/// Reads requests and writes their replies, one at a time.
class HttpConnection final : public Responder, public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(asio::ip::tcp::socket socket, const Services& services)
      : stream_(std::move(socket)), services_(services), member_(services.traffic.http_connections.join()) {}

  void reply(HttpReply reply) override {
    on_own_thread([this, reply = std::move(reply)]() mutable { send(std::move(reply)); });
  }

  bool send_part(std::string& part, const std::stop_token& cancelled) override {
    std::unique_lock lock(mutex_);
    if (!part_sent_.wait(lock, cancelled, [this] { return !is_sending_part_; })) return false;
    is_sending_part_ = true;
    on_own_thread([this, part = std::move(part)]() mutable { write_part(std::move(part), Ending::more); });
    return true;
  }
  void end_parts(std::string last, bool is_whole) override {
    on_own_thread([this, last = std::move(last), is_whole]() mutable {
      last_part_.emplace(std::move(last), is_whole ? Ending::whole : Ending::broken);
      write_last_part_if_due();
    });
  }
  std::stop_token abandoned() const override { return abandoned_.get_token(); }

  void read_head() {
    route_ = {};
    is_too_slow_ = false;
    origin_.reset();
    began_.reset();
    parser_ = std::make_unique<Parser>();
    parser_->body_limit(UINT64_MAX);
    parser_->header_limit(uint32_t{64} << 10U);
    http::async_read_header(patient_stream(), buffer_, *parser_, then(&HttpConnection::on_head));
  }

  /// With a `refusal`, it only answers that.
  void start(bool has_tls, const std::optional<UserError>& refusal) {
    if (!has_tls) return refusal ? refuse(*refusal) : read_head();
    patient_stream().async_start_tls(services_.tls->accept().release(), asio::ssl::stream_base::server,
                                     [self = shared_from_this(), refusal](beast::error_code error) {
                                       if (!error) self->start(false, refusal);
                                     });
  }

  void refuse(const UserError& why) {
    parser_ = std::make_unique<Parser>();
    send(error_reply(why));
  }

 private:
  using Serializer = http::response_serializer<http::buffer_body>;
  using Parser = http::request_parser<http::string_body>;
  enum class Ending : uint8_t { more, whole, broken };
  using Step = void (HttpConnection::*)(beast::error_code);
  /// One type for every step, so that Beast's operations are compiled once.
  struct Then {
    std::shared_ptr<HttpConnection> self;
    Step step;

    void operator()(beast::error_code error, size_t /*bytes*/) const { ((*self).*step)(error); }
  };

  Then then(Step step) { return {shared_from_this(), step}; }

  template <class Task>
  void on_own_thread(Task task) {
    asio::post(stream_.get_executor(), [self = shared_from_this(), task = std::move(task)]() mutable { task(); });
  }

  WireStream& patient_stream() {
    stream_.tcp().expires_after(services_.options.timeout);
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
    began_ = std::chrono::steady_clock::now();
    const RequestHead head = head_of(parser_->get());
    origin_ = head.origin;
    std::variant<Route, HttpReply> routed = route_request(head, services_);
    if (auto* refusal = std::get_if<HttpReply>(&routed)) return send(std::move(*refusal));
    route_ = std::get<Route>(std::move(routed));
    if (!route_.serve) {
      stream_.tcp().expires_never();
      return serve_websocket(std::move(stream_), http::request<http::empty_body>(std::move(parser_->get().base())),
                             route_.caller, services_);
    }
    if (parser_->content_length().value_or(0) > route_.body_limit) return send(body_too_large(route_));
    if (!share_.could_be(parser_->content_length().value_or(0))) return send_busy();
    parser_->body_limit(route_.body_limit);
    if (parser_->is_done() || !beast::iequals(parser_->get()[http::field::expect], "100-continue"))
      return read_body({});
    response_ = {http::status::continue_, 11};
    serializer_ = std::make_unique<Serializer>(response_);
    write({}, false, &HttpConnection::read_body);
  }

  void read_body(beast::error_code error) {
    constexpr size_t read_bytes = size_t{64} << 10U;
    watch_.expires_at(std::chrono::steady_clock::time_point::max());
    if (is_too_slow_ && !parser_->is_done()) return send_too_slow();
    if (error) return on_read_error(error);
    if (!share_.resize(parser_->get().body().size())) return send_busy();
    if (!parser_->is_done()) {
      limit_wait_for_body();
      // Beast reads 512 bytes at a time into a buffer with no room. The decoder's padding is best reserved now, too.
      buffer_.reserve(std::min<size_t>(parser_->content_length().value_or(read_bytes), read_bytes));
      parser_->get().body().reserve(parser_->content_length().value_or(0) + text_padding);
      stream_.tcp().expires_never();
      return http::async_read_some(stream_, buffer_, *parser_, then(&HttpConnection::read_body));
    }
    is_serving_ = true;
    route_.serve(std::move(parser_->get().body()), shared_from_this());
    if (route_.name == "sql" || route_.name == "metrics") watch_for_leaving();
  }

  /// The stream's own timeout would close the socket, and leave no way to say why.
  void limit_wait_for_body() {
    const auto earned = std::chrono::seconds{parser_->get().body().size() / least_bytes_a_second};
    watch_.expires_at(std::min(std::chrono::steady_clock::now(), *began_ + earned) + services_.options.timeout);
    watch_.async_wait([self = shared_from_this()](beast::error_code error) {
      if (error || self->watch_.expiry() > std::chrono::steady_clock::now()) return;
      self->is_too_slow_ = true;
      self->stream_.tcp().cancel();
    });
  }

  void send_too_slow() {
    send(error_reply(
        {ErrorCode::timeout, fmt::format("the request body came too slowly, or paused for over {} (--timeout)",
                                         to_string(services_.options.timeout))}));
  }

  void send_busy() {
    const size_t bytes = parser_->content_length().value_or(parser_->get().body().size());
    send(error_reply(too_much_in_flight(bytes, services_.options.bytes_in_flight)));
  }

  /// Reading would take the next request's bytes, so this peeks. A client of TLS sends bytes as it leaves.
  bool has_left() {
    pollfd request{stream_.tcp().socket().native_handle(), POLLRDHUP, 0};
    char byte = 0;
    return poll(&request, 1, 0) > 0 && (stream_.has_tls() || recv(request.fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) <= 0);
  }

  void watch_for_leaving() {
    watch_.expires_after(std::chrono::milliseconds{200});
    watch_.async_wait([weak = weak_from_this()](beast::error_code error) {
      const auto self = weak.lock();
      if (error || !self || !self->is_serving_) return;
      if (!self->has_left()) return self->watch_for_leaving();
      self->abandoned_.request_stop();
    });
  }

  void begin_response(const HttpReply& reply) {
    std::string().swap(parser_->get().body());
    share_.resize(0);
    const bool has_head = parser_->is_header_done();
    response_ = {static_cast<http::status>(reply.status), has_head ? parser_->get().version() : 11};
    response_.set(http::field::content_type, reply.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : reply.headers) response_.set(name, value);
    if (origin_ && services_.access.trusts(*origin_)) {
      response_.set(http::field::access_control_allow_origin, *origin_);
      response_.set(http::field::vary, "Origin");
    }
    response_.keep_alive(parser_->is_done() && parser_->keep_alive());
    serializer_ = std::make_unique<Serializer>(response_);
    if (began_) services_.traffic.add_request(route_.name, reply.status, std::chrono::steady_clock::now() - *began_);
  }

  void note_if_refusal(const UserError& error) {
    const std::string_view target = parser_->get().target();
    const std::string_view path = target.substr(0, target.find('?'));
    if (is_refusal_of_load(error) || (parser_->get().method() == http::verb::post && path.starts_with("/v1/streams/")))
      services_.engine.note_refusal(path.empty() ? "a connection" : path, error);
  }

  void send(HttpReply reply) {
    if (reply.status == 500) spdlog::error("{}", reply.body);
    if (reply.error) note_if_refusal(*reply.error);
    if (reply.content_type == HttpReply{}.content_type) reply.body += '\n';
    is_serving_ = false;
    begin_response(reply);
    response_.content_length(reply.body.size());
    if (parser_->is_header_done() && parser_->get().method() == http::verb::head) reply.body.clear();
    write(std::move(reply.body), false, &HttpConnection::on_sent);
  }

  void write_last_part_if_due() {
    if (const std::lock_guard lock(mutex_); is_sending_part_ || !last_part_) return;
    auto [last, ending] = std::exchange(last_part_, std::nullopt).value();
    write_part(std::move(last), ending);
  }

  void write_part(std::string part, Ending ending) {
    if (!serializer_ || serializer_->is_done()) {
      begin_response({});
      // HTTP/1.0 has no chunks, so the end of the connection is that of the body.
      response_.version() == 11 ? response_.chunked(true) : response_.keep_alive(false);
    }
    is_serving_ = ending == Ending::more;
    write(std::move(part), ending != Ending::whole,
          ending == Ending::more    ? &HttpConnection::on_part_sent
          : ending == Ending::whole ? &HttpConnection::on_sent
                                    : &HttpConnection::hang_up);
  }

  void on_part_sent(beast::error_code /*error*/) {
    {
      const std::lock_guard lock(mutex_);
      is_sending_part_ = false;
    }
    part_sent_.notify_one();
    write_last_part_if_due();
  }

  void write(std::string body, bool has_more, Step next) {
    body_ = std::move(body);
    response_.body() = {body_.empty() ? nullptr : body_.data(), body_.size(), has_more};
    after_write_ = next;
    write_more({});
  }

  void write_more(beast::error_code error) {
    if (error == http::error::need_buffer || (!error && serializer_->is_done())) {
      body_ = std::string();
      (this->*after_write_)({});
    } else if (error) {
      abandoned_.request_stop();
    } else {
      http::async_write_some(patient_stream(), *serializer_, then(&HttpConnection::write_more));
    }
  }

  void on_sent(beast::error_code /*error*/) { response_.keep_alive() ? read_head() : hang_up({}); }

  void hang_up(beast::error_code /*error*/) {
    beast::error_code ignored;
    stream_.tcp().socket().shutdown(asio::ip::tcp::socket::shutdown_send, ignored);
    stream_.tcp().expires_after(std::min<Duration>(services_.options.timeout, std::chrono::seconds{10}));
    drain({});
  }

  /// Closing with input unread would reset the connection, and the client would never see why it was refused.
  void drain(beast::error_code error) {
    buffer_.clear();
    if (!error) stream_.tcp().async_read_some(buffer_.prepare(size_t{64} << 10U), then(&HttpConnection::drain));
  }

  WireStream stream_;
  const Services& services_;
  Census::Member member_;
  Allowance::Share share_{services_.in_flight};
  bool is_too_slow_ = false;
  beast::flat_buffer buffer_;
  std::unique_ptr<Parser> parser_;
  Route route_;
  std::optional<std::string> origin_;
  std::optional<std::chrono::steady_clock::time_point> began_;
  http::response<http::buffer_body> response_;
  std::string body_;
  std::unique_ptr<Serializer> serializer_;
  Step after_write_ = nullptr;

  /// Whether the route has still to end its reply.
  bool is_serving_ = false;
  std::optional<std::pair<std::string, Ending>> last_part_;
  asio::steady_timer watch_{stream_.get_executor()};
  std::stop_source abandoned_;
  std::stop_callback<std::function<void()>> on_stopping_{services_.stopping, [this] { abandoned_.request_stop(); }};
  std::mutex mutex_;
  std::condition_variable_any part_sent_;
  bool is_sending_part_ = false;
};

}  // namespace

void serve_http(asio::ip::tcp::socket socket, bool has_tls, const Services& services,
                const std::optional<UserError>& refusal) {
  std::make_shared<HttpConnection>(std::move(socket), services)->start(has_tls, refusal);
}

}  // namespace weir
