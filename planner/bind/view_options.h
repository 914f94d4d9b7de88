#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

inline constexpr std::string_view discard_history_option = "discard-history";

/// Those of a materialized view, and of a sink with a query of its own.
std::vector<std::string> view_option_names();

/// Checks them against the plan, and sets its `options`.
void bind_view_options(const Options& options, const Settings& settings, PhysicalPlan& plan);

/// Sets the `options` of a subscription's query, which keeps its rows no longer than what it reads keeps them.
void bind_subscription_options(bool from_now, const Catalog& catalog, const Settings& settings, PhysicalPlan& plan);

}  // namespace weir
