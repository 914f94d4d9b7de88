#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

inline constexpr std::string_view discard_history_option = "discard-history";

/// Returns the options of a materialized view. A sink with a query of its own takes them too.
std::vector<std::string> view_option_names();

/// Checks a view's options against its plan, and sets `plan.options`.
void bind_view_options(const Options& options, const Settings& settings, PhysicalPlan& plan);

/// Sets `plan.options` for a subscription's query. A query that only passes rows on keeps them no longer than its
/// source does.
void bind_subscription_options(bool from_now, const Catalog& catalog, const Settings& settings, PhysicalPlan& plan);

}  // namespace weir
