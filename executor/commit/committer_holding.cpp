// The part of Committer that makes requests wait: for views that have fallen behind, a pause or a claimed stream.
#include "executor/commit/committer.h"

namespace weir {

void Committer::when_there_is_room(RoomTask task, Patience patience) {
  thread_.post([this, task = std::move(task), patience = std::move(patience)]() mutable {
    Held held{std::move(task), std::move(patience), std::chrono::steady_clock::now()};
    if (held_.empty() && !must_hold()) return run_or_defer(std::move(held));
    held_.push_back(std::move(held));
    if (is_closing_) release_held();
    ticker_.poke();
  });
}

void Committer::call_when_there_is_room(const std::function<void()>& work,
                                        const std::optional<Cancellation>& cancellation) {
  wait_for<bool>([&](const Done<bool>& done) {
    const auto task = [&work, done](const UserError* refusal) {
      done(outcome_of([&] {
        refusal != nullptr ? throw *refusal : work();
        return true;
      }));
    };
    when_there_is_room(task, {true, cancellation});
  });
}

UserError Committer::views_are_behind() const {
  return {ErrorCode::busy,
          fmt::format("commits are waiting for {}, which cannot keep up with its input", queue_.view_at_work()),
          {},
          "try again shortly, or drop it"};
}

void Committer::run_or_defer(Held held) {
  if (!held.patience.stream || !held.patience.stream->is_claimed) return held.task(nullptr);
  deferred_.push_back(std::move(held));
  ticker_.poke();
}

/// Refuses a request that can wait no longer, and returns whether it did.
bool Committer::gives_up(const Held& held, const std::function<UserError()>& timed_out) const {
  const std::optional<Cancellation>& cancellation = held.patience.cancellation;
  const bool is_cancelled = cancellation && cancellation->is_cancelled();
  const auto waited = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - held.since);
  if (!is_cancelled && !is_closing_ && (held.patience.has_no_timeout || waited < options_.timeout)) return false;
  const UserError refusal = is_cancelled ? cancellation->reason() : is_closing_ ? server_is_stopping() : timed_out();
  held.task(&refusal);
  return true;
}

void Committer::release_deferred() {
  for (Held& held : std::exchange(deferred_, {})) {
    const StreamWriter& stream = *held.patience.stream;
    const auto timed_out = [&stream] {
      return UserError(ErrorCode::busy,
                       fmt::format("writes to {} are waiting for a statement that reads it in order to change it",
                                   shown(stream.name)),
                       {}, "try again shortly, or find that statement in sys.queries and CANCEL it");
    };
    if (!stream.is_claimed) {
      held.task(nullptr);
    } else if (!gives_up(held, timed_out)) {
      deferred_.push_back(std::move(held));
    }
  }
}

void Committer::release_held() {
  release_deferred();
  const bool has_room = !must_hold();
  const auto now = std::chrono::steady_clock::now();
  if (has_room && !held_.empty()) {
    for (const StreamWriterPtr& stream : writers_)
      stream->gate.excuse_silence(std::chrono::floor<Duration>(now - held_.front().since), clock_.now().elapsed);
  }
  for (Held& held : std::exchange(held_, {})) {
    if (has_room) {
      run_or_defer(std::move(held));
    } else if (!gives_up(held, [this] { return views_are_behind(); })) {
      held_.push_back(std::move(held));
    }
  }
}

void Committer::stop_waiting() {
  thread_.post([this] {
    is_closing_ = true;
    release_held();
  });
}

std::optional<UserError> Committer::trouble() const {
  const Duration patience = std::min<Duration>(options_.timeout, std::chrono::seconds{5});
  if (is_failing_ || queue_.has_failed())
    return UserError(ErrorCode::busy, "commits are stuck after a failure, which the server's log describes");
  if (queue_.apply_thread().busy_for() > patience) return views_are_behind();
  if (thread_.busy_for() > patience) return UserError(ErrorCode::busy, "commits are waiting for the disk");
  return std::nullopt;
}

void Committer::end_pause() {
  is_pausing_ = false;
  release_held();
}

/// Returns whether the apply thread has caught up in time. Requests are then still being held.
bool Committer::hold_until_applied(std::chrono::milliseconds patience, const Cancellation& cancellation) {
  // Most of the waiting is done while requests are still taken.
  queue_.apply_thread().call([] {}, &cancellation);
  thread_.call([this] {
    flush();
    next_mending_ = {};
    try_to_mend();
    is_pausing_ = true;
  });
  if (queue_.apply_thread().start([] {}).wait_for(patience) == std::future_status::ready) return true;
  thread_.post([this] { end_pause(); });
  return false;
}

void Committer::pause(const std::function<void()>& work, const Cancellation& cancellation,
                      const std::function<void()>& then) {
  const auto only_one = lock_unless_cancelled(pause_mutex_, cancellation);
  // A slow epoch should not hold up acknowledgements. But under a steady overload, the pause must come in the end.
  for (std::chrono::milliseconds patience{50}; !hold_until_applied(patience, cancellation);)
    patience = std::min<std::chrono::milliseconds>(2 * patience, std::chrono::seconds{10});

  std::future<void> done;
  thread_.call([&] {
    flush();
    const auto given_back = std::make_shared<std::promise<void>>();
    const std::future<void> is_back = given_back->get_future();
    done = queue_.apply_thread().start([&, given_back] {
      const auto give_back = [&given_back](Committer* self) {
        self->is_lent_ = false;
        given_back->set_value();
      };
      std::unique_ptr<Committer, decltype(give_back)> loan(this, give_back);
      is_lent_ = true;
      work();
      loan.reset();
      if (then) then();
    });
    is_back.wait();
    // A held request may have to wait for a cut to end, which is for the caller to do.
    thread_.post([this] { end_pause(); });
  });
  done.get();
}

}  // namespace weir
