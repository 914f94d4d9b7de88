#pragma once

#include "server/auth/access.h"

namespace weir::postgres {

std::string random_bytes(size_t count);

/// The server's side of SCRAM-SHA-256, as in RFC 5802 and RFC 7677, with each token as a password. Its calls throw a
/// UserError for a message that is not of that form.
class Scram {
 public:
  explicit Scram(const Tokens& tokens) : tokens_(tokens) {}

  std::string challenge(std::string_view first_message);

  struct Verdict {
    Role role = Role::none;
    /// The server's final message, which proves that it knows the token too.
    std::string last_message{};
  };
  /// Checks the client's proof. It does the same work for every token, so that its running time reveals nothing.
  Verdict judge(std::string_view final_message) const;

 private:
  const Tokens& tokens_;
  std::string salt_ = random_bytes(16);
  /// What the final message must start with.
  std::string expected_;
  std::string earlier_messages_;
};

}  // namespace weir::postgres
