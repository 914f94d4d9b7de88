#pragma once

#include <atomic>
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
  /// The work must have been cancelled.
  const UserError& reason() const { return state_->reason.value(); }
  /// Throws the reason, if there is one.
  void check() const {
    if (state_->guard) ask_guard();
    if (is_cancelled()) throw UserError(reason());
  }
  std::stop_token token() const { return state_->source.get_token(); }

  /// Is told how long the timer has been running, and returns a reason if the work must stop.
  using Guard = std::function<std::optional<UserError>(std::chrono::steady_clock::duration)>;
  /// Every later `check` calls the guard. Set it before any other thread has a copy of this object.
  void set_guard(Guard guard) const { state_->guard = std::move(guard); }
  void start_timer() const { state_->started = std::chrono::steady_clock::now(); }
  void stop_timer() const { state_->started = std::chrono::steady_clock::time_point::max(); }

 private:
  void ask_guard() const {
    const auto now = std::chrono::steady_clock::now();
    if (const std::optional<UserError> why = state_->guard(now - std::min(now, state_->started.load()))) cancel(*why);
  }

  struct State {
    Guard guard;
    std::atomic<std::chrono::steady_clock::time_point> started = std::chrono::steady_clock::time_point::max();
    std::stop_source source;
    std::once_flag once;
    std::optional<UserError> reason;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// While the link lives, cancelling `outer` cancels `inner` too.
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
