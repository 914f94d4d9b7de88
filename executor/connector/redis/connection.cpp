#include "executor/connector/redis/connection.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace weir::redis {
namespace {

Reply converted(const redisReply& raw, const std::string& origin) {
  const std::string_view text(raw.str, raw.len);
  if (raw.type == REDIS_REPLY_ERROR && !text.starts_with("WRONGTYPE")) {
    // Its complaint about a command that it lacks repeats the arguments, which can be a password.
    throw UserError(ErrorCode::io, fmt::format("{} says: {}", origin, text.substr(0, text.find(", with args"))));
  }
  Reply reply{std::nullopt, {}, raw.type == REDIS_REPLY_ERROR};
  if (raw.type == REDIS_REPLY_STRING) reply.text = text;
  for (size_t i = 0; raw.type == REDIS_REPLY_ARRAY && i < raw.elements; ++i)
    reply.items.push_back(converted(*raw.element[i], origin));
  return reply;
}

timeval as_timeval(Duration time) { return {time / std::chrono::seconds{1}, (time % std::chrono::seconds{1}).count()}; }

}  // namespace

Connection::Connection(const Url& url, Duration timeout, const std::stop_token& stop)
    : origin_(url.origin()), context_(nullptr, redisFree), tls_(nullptr, SSL_free) {
  // Nothing can break off connecting.
  constexpr Duration most_for_connecting = std::chrono::seconds{3};
  const std::string host = url.host.starts_with('[') ? url.host.substr(1, url.host.size() - 2) : url.host;
  context_.reset(redisConnectWithTimeout(host.c_str(), url.port.empty() ? 6379 : std::stoi(url.port),
                                         as_timeval(std::min(timeout, most_for_connecting))));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), as_timeval(timeout)) != REDIS_OK) throw lost();
  on_stop_.emplace(stop, [socket = context_->fd] { shutdown(socket, SHUT_RDWR); });
  if (url.scheme == "rediss") start_tls(host);
  if (!url.password.empty())
    call(url.user.empty() ? Command{"AUTH", url.password} : Command{"AUTH", url.user, url.password});
  if (url.path.size() > 1) call({"SELECT", std::string_view(url.path).substr(1)});
}

void Connection::start_tls(const std::string& host) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> settings(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const char* const file = std::getenv("WEIR_CA_FILE");
  if ((file != nullptr && *file != '\0' ? SSL_CTX_load_verify_file(settings.get(), file)
                                        : SSL_CTX_set_default_verify_paths(settings.get())) != 1)
    throw UserError(ErrorCode::invalid, "WEIR_CA_FILE must name a file of certificates in PEM");
  tls_.reset(SSL_new(settings.get()));
  SSL* const tls = tls_.get();
  if (tls == nullptr) throw std::bad_alloc();
  SSL_set_min_proto_version(tls, TLS1_2_VERSION);
  SSL_set_verify(tls, SSL_VERIFY_PEER, nullptr);
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) != 1) {
    SSL_set1_host(tls, host.c_str());
    SSL_ctrl(tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, std::string(host).data());
  }
  SSL_set_fd(tls, context_->fd);
  ERR_clear_error();
  if (const int outcome = SSL_connect(tls); outcome != 1) throw tls_failure(outcome);
}

UserError Connection::tls_failure(int outcome) const {
  if (const auto verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK)
    return {ErrorCode::io,
            fmt::format("the certificate of {} cannot be trusted: {}", origin_, X509_verify_cert_error_string(verdict)),
            {},
            "the server's WEIR_CA_FILE can name the file of an authority to trust"};
  const int kind = SSL_get_error(tls_.get(), outcome);
  if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
    return {ErrorCode::io, origin_ + " did not answer in time"};
  const char* const reason = ERR_reason_error_string(ERR_get_error());
  return {ErrorCode::io,
          fmt::format("cannot reach {}: {}", origin_, reason != nullptr ? reason : "the connection was closed")};
}

void* Connection::next_reply() {
  void* reply = nullptr;
  if (!tls_) return redisGetReply(context_.get(), &reply) == REDIS_OK ? reply : nullptr;
  size_t count = 0;
  ERR_clear_error();
  if (sdslen(context_->obuf) > 0 && SSL_write_ex(tls_.get(), context_->obuf, sdslen(context_->obuf), &count) != 1)
    throw tls_failure(0);
  sdssetlen(context_->obuf, 0);
  while (redisGetReplyFromReader(context_.get(), &reply) == REDIS_OK && reply == nullptr) {
    std::array<char, 16384> bytes{};
    if (SSL_read_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1) throw tls_failure(0);
    redisReaderFeed(context_->reader, bytes.data(), count);
  }
  return reply;
}

UserError Connection::lost() const {
  const bool is_silent = context_->err == REDIS_ERR_IO && errno == EAGAIN;
  return {ErrorCode::io, is_silent ? origin_ + " did not answer in time"
                                   : fmt::format("cannot reach {}: {}", origin_, context_->errstr)};
}

void Connection::add(const Command& command) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string_view word : command) {
    starts.push_back(word.empty() ? "" : word.data());
    sizes.push_back(word.size());
  }
  if (redisAppendCommandArgv(context_.get(), static_cast<int>(command.size()), starts.data(), sizes.data()) != REDIS_OK)
    throw lost();
  ++waiting_;
}

std::vector<Reply> Connection::take_replies() {
  std::vector<Reply> replies;
  for (; waiting_ > 0; --waiting_) {
    void* const raw = next_reply();
    if (raw == nullptr) throw lost();
    const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
    replies.push_back(converted(*static_cast<const redisReply*>(raw), origin_));
  }
  return replies;
}

Reply Connection::call(const Command& command) {
  add(command);
  return std::move(take_replies().back());
}

}  // namespace weir::redis
