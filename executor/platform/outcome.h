#pragma once

#include <functional>
#include <future>
#include <variant>

#include "parser/user_error.h"

namespace weir {

template <class T>
using Outcome = std::variant<T, UserError>;

/// Hears how an asynchronous call ended: once, on one of the engine's threads or the caller's. It must not block or
/// throw.
template <class T>
using Done = std::function<void(Outcome<T>)>;

/// What `work` returns or throws.
template <class Work>
Outcome<std::invoke_result_t<Work>> outcome_of(Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return UserError::from(error);
  }
}

/// Calls `start` with a `Done<T>`, and waits for it. Throws the UserError that it is given.
template <class T, class Start>
T wait_for(Start start) {
  const auto promise = std::make_shared<std::promise<Outcome<T>>>();
  start([promise](Outcome<T> outcome) { promise->set_value(std::move(outcome)); });
  Outcome<T> outcome = promise->get_future().get();
  if (const auto* error = std::get_if<UserError>(&outcome)) throw *error;
  return std::get<T>(std::move(outcome));
}

}  // namespace weir
