#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "parser/user_error.h"

namespace weir {

/// Says whether some work is to stop, and why. Copies share one state, and any thread may use them.
class Cancellation {
 public:
  /// Only the first reason counts.
  void cancel(const UserError& why) const {
    std::call_once(state_->once, [&] { state_->reason = why; });
    state_->source.request_stop();
  }
  bool is_cancelled() const { return state_->source.stop_requested(); }
  /// It must have been cancelled.
  const UserError& reason() const { return state_->reason.value(); }
  /// Throws the reason, if there is one.
  void check() const {
    if (is_cancelled()) throw UserError(reason());
  }
  std::stop_token token() const { return state_->source.get_token(); }

 private:
  struct State {
    std::stop_source source;
    std::once_flag once;
    std::optional<UserError> reason;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Cancels `inner` whenever `outer` is, for as long as it lives.
class CancellationLink {
 public:
  CancellationLink(const Cancellation& outer, const Cancellation& inner)
      : callback_(outer.token(), [outer, inner] { inner.cancel(outer.reason()); }) {}

 private:
  std::stop_callback<std::function<void()>> callback_;
};

/// Waits for the mutex, unless the work is cancelled meanwhile. It calls `while_waiting` every so often.
inline std::unique_lock<std::timed_mutex> lock_unless_cancelled(std::timed_mutex& mutex,
                                                                const Cancellation& cancellation,
                                                                const std::function<void()>& while_waiting = {}) {
  // ThreadSanitizer does not know the call that waits by the steady clock.
  while (!mutex.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds{50})) {
    cancellation.check();
    if (while_waiting) while_waiting();
  }
  return {mutex, std::adopt_lock};
}

inline UserError server_is_stopping() { return {ErrorCode::cancelled, "the server is stopping"}; }

}  // namespace weir
