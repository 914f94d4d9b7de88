#pragma once

#include <array>
#include <string_view>

#include "parser/user_error.h"
#include "server/http/http_message.h"

namespace weir {

/// What a client may do. The values combine as bits.
enum class Role : uint8_t { none, reader, sender, owner = 7, scoped };

constexpr bool allows(Role role, Role needed) {
  return (static_cast<unsigned>(role) & static_cast<unsigned>(needed)) == static_cast<unsigned>(needed);
}

/// The server's secrets. Each is empty if it is not set.
struct Tokens {
  std::string owner{};
  std::string reader{};
  std::string sender{};
  /// The keys that sign scoped tokens: the present key, and the one before it.
  std::array<std::string, 2> signing_keys{};
};

/// Decides who is let in, and with which role. Threads can share it.
class Access {
 public:
  /// Throws a UserError for tokens that would not protect the server, and for a malformed origin.
  Access(Tokens tokens, const std::vector<std::string>& origins);

  bool has_tokens() const { return !tokens_.owner.empty(); }

  /// On a server with no tokens, everyone is the owner. The comparison's running time reveals nothing about the tokens.
  Role role_of(std::string_view token) const;

  const std::array<std::string, 2>& signing_keys() const { return tokens_.signing_keys; }
  /// The secrets that hash the row keys and encrypt the cursors which are sent to scoped tokens.
  std::string_view key_secret() const { return key_secret_; }
  std::string_view cursor_secret() const { return cursor_secret_; }

  /// Whether web pages from `origin` may read replies.
  bool trusts(const std::string& origin) const;

  /// Returns the request's bearer token, or an empty view.
  ///
  /// On a server with no tokens, it throws a UserError unless `Host` is a loopback address and any `Origin` is trusted.
  /// Listening on loopback is not enough, because a web page can send requests there, and can read the replies by DNS
  /// rebinding.
  std::string_view admit(const RequestHead& head) const;

 private:
  Tokens tokens_;
  std::vector<std::string> origins_;
  std::string key_secret_;
  std::string cursor_secret_;
};

/// Whether `host` is `localhost`, `::1` or in 127.0.0.0/8. It must have no port and no brackets.
bool is_loopback(std::string_view host);

}  // namespace weir
