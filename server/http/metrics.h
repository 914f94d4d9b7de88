#pragma once

#include "server/http/responder.h"
#include "server/services.h"

namespace weir {

/// Replies with Prometheus's text format. For the sockets' thread; it never blocks.
void serve_metrics(const Services& services, const std::shared_ptr<Responder>& responder);

}  // namespace weir
