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

/// Empty where there is none.
struct Tokens {
  std::string owner{};
  std::string reader{};
  std::string sender{};
  /// For scoped tokens: the present key, and the one before it.
  std::array<std::string, 2> signing_keys{};
};

/// Who is let in, and as what. Threads can share it.
class Access {
 public:
  /// Throws a UserError for tokens that would not protect the server, and for an origin that is none.
  Access(Tokens tokens, const std::vector<std::string>& origins);

  bool has_tokens() const { return !tokens_.owner.empty(); }

  /// With no tokens, everyone is the owner. How long it takes tells nothing of them.
  Role role_of(std::string_view token) const;

  const std::array<std::string, 2>& signing_keys() const { return tokens_.signing_keys; }
  /// What hides the keys and cursors of changes from scoped tokens.
  std::string_view key_secret() const { return key_secret_; }
  std::string_view cursor_secret() const { return cursor_secret_; }

  /// Whether that site's pages may read replies.
  bool trusts(const std::string& origin) const;

  /// A request's token. With no tokens, it throws a UserError unless `Host`, and `Origin` if there is one,
  /// are trusted. Listening on loopback is not enough: a web page can send requests there, and with a name that it
  /// points there it can read the replies.
  std::string_view admit(const RequestHead& head) const;

 private:
  Tokens tokens_;
  std::vector<std::string> origins_;
  std::string key_secret_;
  std::string cursor_secret_;
};

/// `localhost`, or an address of 127.0.0.0/8 or `::1`, with no port and no brackets.
bool is_loopback(std::string_view host);

}  // namespace weir
