#pragma once

#include "executor/engine/engine.h"
#include "server/auth/access.h"

namespace weir {

/// Who is asking.
struct Caller {
  Role role = Role::none;
  /// `tenant` and `expires_at` are set only for `Role::scoped`.
  std::shared_ptr<Tenant> tenant{};
  Instant expires_at = end_of_time;
  /// For `Role::none`: what is wrong with the token, if one was given.
  std::optional<UserError> fault{};
};

Caller identify(std::string_view token, const Access& access, Engine& engine);

/// Throws a UserError unless the caller has the role that is `needed`. `Role::none` asks for any token at all.
void require(const Caller& caller, Role needed);
/// Like `require`, but it also lets a scoped token in. The engine then applies the token's scope.
inline void require_or_scope(const Caller& caller, Role needed) {
  require(caller, caller.tenant ? Role::none : needed);
}

}  // namespace weir
