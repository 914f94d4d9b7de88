#pragma once

#include <functional>
#include <optional>

#include "tests/support/eventually.h"
#include "tests/support/test_engine.h"

namespace weir::test {

/// Reads a subscription until `is_wanted` accepts an event, and returns that.
template <class Wanted>
Wanted next_of(Subscription& subscription, const std::function<bool(const Wanted&)>& is_wanted = nullptr) {
  std::optional<Wanted> found;
  eventually([&] {
    while (const std::optional<Subscription::Event> event = found ? std::nullopt : subscription.poll()) {
      if (const auto* some = std::get_if<Wanted>(&*event); some != nullptr && (!is_wanted || is_wanted(*some)))
        found = *some;
    }
    return found.has_value();
  });
  return found.value();
}

/// Returns the next changes that have both rows and a cursor.
inline ChangeSetPtr next_changes(Subscription& subscription) {
  const auto has_rows = [](const Subscription::Changes& changes) {
    return !changes.cursor.empty() && !changes.set->batches.empty();
  };
  return next_of<Subscription::Changes>(subscription, has_rows).set;
}

}  // namespace weir::test
