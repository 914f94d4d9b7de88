#pragma once

#include "executor/session/backend.h"
#include "executor/session/requests.h"
#include "executor/session/subscription.h"

namespace weir {

/// Follows a materialized view, or else starts a query that runs for as long as the subscription. It blocks while that
/// query catches up, and throws a UserError if the request is wrong.
std::shared_ptr<Subscription> start_subscription(Backend& backend, const SubscribeRequest& request);

}  // namespace weir
