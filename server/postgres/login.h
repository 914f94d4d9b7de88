#pragma once

#include "server/postgres/channel.h"

namespace weir::postgres {

struct Login {
  Role role = Role::owner;
  Settings settings{};
};

/// Reads a client's startup messages, and checks its password. Returns nothing for a request to cancel a statement.
/// Throws a UserError if the client is not let in, which is always so with a `refusal`.
std::optional<Login> log_in(Channel& channel, Peer& peer, const Services& services,
                            const std::optional<UserError>& refusal);

}  // namespace weir::postgres
