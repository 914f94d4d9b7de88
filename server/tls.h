#pragma once

#include <openssl/types.h>

#include <memory>
#include <mutex>
#include <string>

namespace weir {

struct FreeTls {
  void operator()(SSL* connection) const;
  void operator()(SSL_CTX* context) const;
};

/// A server's certificate and key. Thread-safe.
class Tls {
 public:
  /// The files are in PEM. Throws a UserError if they cannot be used.
  Tls(std::string certificate, std::string key) : certificate_(std::move(certificate)), key_(std::move(key)) {
    reload();
  }

  /// Reads both files again. If that throws a UserError, the old certificate stays in use. Open connections are not
  /// affected.
  void reload();

  /// The server's end of a new connection, before its handshake.
  std::unique_ptr<SSL, FreeTls> accept() const;

 private:
  const std::string certificate_;
  const std::string key_;
  mutable std::mutex mutex_;
  std::unique_ptr<SSL_CTX, FreeTls> context_;
};

}  // namespace weir
