#pragma once

#include "server/postgres/peer.h"
#include "server/services.h"

namespace weir::postgres {

/// Serves one client in PostgreSQL's protocol 3, until it leaves. With a `refusal`, it only sends that error.
void converse(Peer& peer, const Services& services, const std::optional<UserError>& refusal = {});

}  // namespace weir::postgres
