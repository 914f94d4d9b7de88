#include "server/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cstring>

#include "parser/user_error.h"

namespace weir {
namespace {

UserError unusable_file(std::string_view flag, const std::string& path, std::string hint) {
  const auto code = ERR_peek_error();
  const char* const reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  ERR_clear_error();
  return {ErrorCode::invalid,
          fmt::format("{} cannot use '{}': {}", flag, path, reason != nullptr ? reason : "it is not right"),
          {},
          std::move(hint)};
}

}  // namespace

void FreeTls::operator()(SSL* connection) const { SSL_free(connection); }
void FreeTls::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }

void Tls::reload() {
  std::unique_ptr<SSL_CTX, FreeTls> context(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* const own = context.get();
  if (own == nullptr) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(own, TLS1_2_VERSION);
  SSL_CTX_set_options(own, SSL_OP_NO_RENEGOTIATION);
  // TLS 1.3 sends session tickets after the handshake. Python's blocking WebSocket client reads them on one thread
  // while it writes its request on another, which now and then breaks the connection.
  SSL_CTX_set_num_tickets(own, 0);
  // OpenSSL would otherwise ask for a password on the terminal.
  SSL_CTX_set_default_passwd_cb(own, [](char*, int, int, void*) { return 0; });
  ERR_clear_error();
  if (SSL_CTX_use_certificate_chain_file(own, certificate_.c_str()) != 1)
    throw unusable_file("--tls-cert", certificate_, "it takes a certificate in PEM, followed by those of its issuers");
  if (SSL_CTX_use_PrivateKey_file(own, key_.c_str(), SSL_FILETYPE_PEM) != 1 || SSL_CTX_check_private_key(own) != 1)
    throw unusable_file("--tls-key", key_, "it takes the private key of that certificate in PEM, with no password");
  const std::lock_guard lock(mutex_);
  context_ = std::move(context);
}

std::unique_ptr<SSL, FreeTls> Tls::accept() const {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<SSL, FreeTls> connection(SSL_new(context_.get()));
  if (!connection) throw std::bad_alloc();
  SSL_set_accept_state(connection.get());
  return connection;
}

}  // namespace weir
