#include "server/auth/caller.h"

#include "server/auth/signed_tokens.h"

namespace weir {
namespace {

UserError wrong_token(std::string_view token) {
  if (std::ranges::count(token, '.') == 2)
    return {ErrorCode::unauthorized,
            "the token is not valid, because its signature is wrong",
            {},
            "a scoped token must be signed by HS256 with the server's WEIR_SIGNING_KEY"};
  return {ErrorCode::unauthorized, "the token is wrong", {}, "give one of those that the server was started with"};
}

}  // namespace

Caller identify(std::string_view token, const Access& access, Engine& engine) try {
  const Role role = access.role_of(token);
  std::optional<Claims> claims =
      role == Role::none ? read_signed_token(token, access.signing_keys(), SystemClock().now()) : std::nullopt;
  if (role == Role::none && !claims && !token.empty()) return {.fault = wrong_token(token)};
  return claims ? Caller{Role::scoped, engine.admit(std::move(claims->scope)), claims->expires_at} : Caller{role};
} catch (const UserError& error) {
  return {.fault = error};
}

void require(const Caller& caller, Role needed) {
  if (caller.role == Role::none) {
    throw caller.fault.value_or(UserError(ErrorCode::unauthorized, "the token is missing", {},
                                          "set WEIR_TOKEN, or send Authorization: Bearer TOKEN"));
  }
  if (allows(caller.role, needed)) return;
  throw UserError(ErrorCode::forbidden, caller.role == Role::reader ? "a read token can only select and subscribe"
                                        : caller.role == Role::sender
                                            ? "an ingest token can only send rows"
                                            : "a scoped token can only select, subscribe and send rows");
}

}  // namespace weir
