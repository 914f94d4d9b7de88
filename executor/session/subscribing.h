#pragma once

#include "executor/session/backend.h"
#include "executor/session/requests.h"
#include "executor/session/subscription.h"

namespace weir {

/// Follows a materialized view, or else a query that runs for as long as it has subscriptions. It is done when that
/// query has caught up, or with a UserError if the request is wrong. It does not block.
void start_subscription(Backend& backend, SubscribeRequest request, Done<std::shared_ptr<Subscription>> done);

}  // namespace weir
