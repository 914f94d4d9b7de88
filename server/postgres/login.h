#pragma once

#include "server/postgres/channel.h"

namespace weir::postgres {

struct Login {
  Role role = Role::owner;
  Settings settings{};
};

/// Reads a client's first messages, and checks its password. Nothing if it has only come to cancel a statement. Throws
/// a UserError if it is not let in, which with a `refusal` it never is.
std::optional<Login> log_in(Channel& channel, Peer& peer, const Services& services,
                            const std::optional<UserError>& refusal);

}  // namespace weir::postgres
