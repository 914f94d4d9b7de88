#include "server/postgres/turn_taker.h"

#include <utility>

#include "parser/user_error.h"

namespace weir::postgres {

TurnTaker::~TurnTaker() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_abandoned_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

bool TurnTaker::resume() {
  std::unique_lock lock(mutex_);
  is_working_ = true;
  if (!thread_.joinable()) {
    thread_ = std::thread([this] {
      std::exception_ptr failure;
      try {
        work_();
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
      const std::lock_guard ending(mutex_);
      failure_ = std::move(failure);
      has_ended_ = true;
      changed_.notify_all();
    });
  }
  changed_.notify_all();
  changed_.wait(lock, [this] { return !is_working_ || has_ended_; });
  if (has_ended_ && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return has_ended_;
}

void TurnTaker::pause() {
  std::unique_lock lock(mutex_);
  is_working_ = false;
  changed_.notify_all();
  changed_.wait(lock, [this] { return is_working_ || is_abandoned_; });
  if (is_abandoned_) throw UserError(ErrorCode::cancelled, "the portal was closed");
}

}  // namespace weir::postgres
