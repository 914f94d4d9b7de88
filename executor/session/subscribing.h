#pragma once

#include "executor/session/backend.h"
#include "executor/session/requests.h"
#include "executor/session/subscription.h"

namespace weir {

/// Starts a subscription without blocking. It follows a materialized view, or else a query that runs for as long as it
/// has subscribers. `done` gets the subscription once any such query has caught up, or a UserError if the request is
/// wrong.
void start_subscription(Backend& backend, SubscribeRequest request, Done<std::shared_ptr<Subscription>> done);

}  // namespace weir
