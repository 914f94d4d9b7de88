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

/// Returns nothing unless one of `keys` has signed the token with HS256. Throws a UserError if the signature is right
/// but the claims are invalid or the token has expired.
std::optional<Claims> read_signed_token(std::string_view token, std::span<const std::string> keys, Instant now);

/// Signs `claims`, a JSON object. `expires_at` is used unless the object has an `exp`. Throws a UserError for invalid
/// claims.
std::string sign_token(std::string_view claims, const std::string& key, Instant expires_at);

/// Throws a UserError if `key` is too short to be safe. `variable` is its environment variable, for the message.
void check_signing_key(const std::string& key, std::string_view variable);

UserError token_has_expired();

/// Returns the 32 bytes of HMAC-SHA-256.
std::string keyed_hash(std::string_view key, std::string_view text);

}  // namespace weir
