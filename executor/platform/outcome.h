#pragma once

#include <functional>
#include <future>
#include <variant>

#include "parser/user_error.h"

namespace weir {

template <class T>
using Outcome = std::variant<T, UserError>;

/// The callback of an asynchronous call. It is called once, on one of the engine's threads or on the caller's. It must
/// not block or throw.
template <class T>
using Done = std::function<void(Outcome<T>)>;

/// Runs `work`, and returns its result, or its exception as a UserError.
template <class Work>
Outcome<std::invoke_result_t<Work>> outcome_of(Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return UserError::from(error);
  }
}

/// Calls `start` with a `Done<T>`, and waits until that is called. Returns the value, or throws the UserError.
template <class T, class Start>
T wait_for(Start start) {
  const auto promise = std::make_shared<std::promise<Outcome<T>>>();
  start([promise](Outcome<T> outcome) { promise->set_value(std::move(outcome)); });
  Outcome<T> outcome = promise->get_future().get();
  if (const auto* error = std::get_if<UserError>(&outcome)) throw *error;
  return std::get<T>(std::move(outcome));
}

}  // namespace weir
