#pragma once

#include "parser/user_error.h"
#include "parser/value/instant.h"
#include "planner/catalog/token_scope.h"

namespace weir {

/// What a JSON Web Token says.
struct Claims {
  TokenScope scope;
  Instant expires_at;
};

/// Nothing unless one of the keys has signed it with HS256. Throws a UserError if one has, but its claims are wrong or
/// it has expired.
std::optional<Claims> read_signed_token(std::string_view token, std::span<const std::string> keys, Instant now);

/// `claims` is a JSON object. Unless it has an `exp`, it gets `expires_at`. Throws a UserError if a server would refuse
/// it.
std::string sign_token(std::string_view claims, const std::string& key, Instant expires_at);

/// Throws a UserError if it is too short to be safe.
void check_signing_key(const std::string& key, std::string_view variable);

UserError token_has_expired();

/// HMAC-SHA-256.
std::string keyed_hash(std::string_view key, std::string_view text);

}  // namespace weir
