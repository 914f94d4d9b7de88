#pragma once

#include "server/http/responder.h"
#include "server/services.h"

namespace weir {

/// Replies in Prometheus's text format. Call it on the sockets' thread. It never blocks.
void serve_metrics(const Services& services, const std::shared_ptr<Responder>& responder);

}  // namespace weir
