#pragma once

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
  /// Throws the reason, if there is one.
  void check() const {
    if (is_cancelled()) throw UserError(state_->reason.value());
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

inline UserError server_is_stopping() { return {ErrorCode::cancelled, "the server is stopping"}; }

}  // namespace weir
