#include "server/postgres/encryption.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace weir::postgres {

Encryption::Encryption(Peer& peer, const Tls& tls) : peer_(peer), tls_(tls.accept()) {
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
}

void Encryption::send_output(const std::stop_token& stop) {
  BIO* const output = SSL_get_wbio(tls_.get());
  const size_t start = unsent_.size();
  unsent_.resize(start + BIO_ctrl_pending(output));
  BIO_read(output, unsent_.data() + start, static_cast<int>(unsent_.size() - start));
  if (!unsent_.empty()) unsent_.erase(0, peer_.write(unsent_, stop));
}

size_t Encryption::read(std::span<char> space, std::optional<std::chrono::steady_clock::time_point> deadline,
                        const std::stop_token& stop) {
  while (true) {
    size_t count = 0;
    ERR_clear_error();
    const int outcome = SSL_read_ex(tls_.get(), space.data(), space.size(), &count);
    if (outcome == 1) return count;
    const bool wants_more = SSL_get_error(tls_.get(), outcome) == SSL_ERROR_WANT_READ;
    send_output(stop);
    if (!wants_more) throw PeerIsGone();
    count = peer_.read(space, deadline, stop);
    if (count == 0) return 0;
    BIO_write(SSL_get_rbio(tls_.get()), space.data(), static_cast<int>(count));
  }
}

void Encryption::write(std::string_view bytes, const std::stop_token& stop) {
  size_t count = 0;
  if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1) throw PeerIsGone();
  send_output(stop);
}

}  // namespace weir::postgres
