#include "executor/runtime/sinks/sink_driver.h"

#include <spdlog/spdlog.h>

#include "executor/connector/variables.h"
#include "executor/platform/back_off.h"
#include "executor/platform/thread_priority.h"
#include "executor/platform/wait_scope.h"

namespace weir {
namespace {

/// Past this, catching up from the result is cheaper than replaying its changes.
constexpr size_t most_waiting_bytes = size_t{64} << 20U;
constexpr size_t most_generations = 16;

}  // namespace

SinkDriver::SinkDriver(Setup setup, SinkServices services)
    : feed_(std::move(setup.feed)),
      sink_(std::move(setup.sink)),
      origin_(setup.origin),
      keys_(std::move(setup.keys)),
      services_(std::move(services)),
      record_(std::move(setup.record)) {
  // A target that cannot be read belongs to this sink alone.
  const uint64_t generation =
      traits_.holds == SinkTraits::Holds::nothing ? static_cast<uint64_t>(origin_.created_at) : feed_.generation();
  std::erase(record_.generations, generation);
  if (record_.generations.size() >= most_generations) record_.generations.erase(record_.generations.begin());
  record_.generations.push_back(generation);
  result().keep_for(progress_);
}

void SinkDriver::attach() {
  // A view that was there before the sink has not heard of this commit yet.
  result().begin(std::max(result().position(), origin_.created_at));
  if (!traits_.takes_each_commit) return;
  const SinkCourse course = choose_course(situation({control().remembered()}));
  early_queue_ = new_queue();
  result().feed(early_queue_, course.erasures_since, course.rows_since);
}

void SinkDriver::start(Mandate mandate, std::optional<uint64_t> recovered_sequence) {
  const std::lock_guard lock(signal_->mutex);
  mandate_ = mandate;
  mandates_given_ = 1;
  is_memory_exact_ = record_.memory && record_.memory->sequence &&
                     (!recovered_sequence || record_.memory->sequence == recovered_sequence);
  thread_ = std::thread([this] { run(); });
}

void SinkDriver::stop() {
  stopping_.request_stop();
  if (thread_.joinable()) thread_.join();
}

void SinkDriver::set_choice(ExistingRows choice) {
  const std::lock_guard lock(signal_->mutex);
  record_.choice = choice;
}

void SinkDriver::act_on_choice() {
  const std::lock_guard lock(signal_->mutex);
  const bool keeps = record_.choice == ExistingRows::keep;
  const bool has_nothing_to_do = keeps && status_.state == Status::State::running && mandate_ == Mandate::none;
  if (has_nothing_to_do || traits_.holds == SinkTraits::Holds::nothing || status_.state == Status::State::stopped)
    return;
  mandate_ = keeps ? Mandate::keep : Mandate::erase;
  ++mandates_given_;
  signal_->changed.notify_all();
}

std::optional<UserError> SinkDriver::await_mandate(const std::function<bool()>& is_cancelled) {
  std::unique_lock lock(signal_->mutex);
  const auto has_tried = [this, given = mandates_given_] {
    return mandate_tried_ >= given || status_.state == Status::State::stopped;
  };
  while (!signal_->changed.wait_for(lock, std::chrono::milliseconds{50}, has_tried)) {
    if (is_cancelled() || stopping_.stop_requested()) return std::nullopt;
  }
  return status_.state == Status::State::running ? std::nullopt : status_.last_error;
}

SinkDriver::Status SinkDriver::status() const {
  const std::lock_guard lock(signal_->mutex);
  return status_;
}

SinkRecord SinkDriver::record() const {
  const std::lock_guard lock(signal_->mutex);
  return record_;
}

SinkRecord SinkDriver::hand_over(LogPosition position, SinkKeys& keys) {
  SinkRecord next = record();
  const SinkDefinition& old = feed_.definition();
  const LiveView& view = *feed_.view;
  // Such a sink has the old view's rows, and is given only those that the new one gives from now on.
  const bool has_appended_all = old.appends() && !view.failure() && !view.hold_reason();
  const SinkMemory from_now{{services_.lineage.run_at(position), static_cast<uint64_t>(position), position}};
  if (traits_.holds == SinkTraits::Holds::nothing) {
    return {.first_created_at = position, .choice = next.choice, .memory = has_appended_all ? from_now : next.memory};
  }

  SinkRecord::Replacement replacement{position, position, feed_.bound_of(result().departed().expired())};
  if (has_appended_all) {
    replacement.covered_from = next.memory ? next.memory->position.position : LogPosition{};
    replacement.old_columns = old.shape.schema;
  } else if (!old.appends() && !view.failure()) {
    replacement.covered_from = result().departed().erasures_complete_from();
    if (next.replacement) replacement.covered_from = std::max(replacement.covered_from, next.replacement->covered_from);
    keys.retired.add_all(keys_->retired.copy());
  }
  // The memory is of the old view's rows. For a sink that appends, only the position in the target can now say more.
  if (old.appends()) next.memory = from_now;
  keys.protected_rows.add_all(keys_->protected_rows.copy());
  if (traits_.holds == SinkTraits::Holds::rows && replacement.covered_from < position)
    keys.retire(feed_, sink_->speller(), position);
  next.replacement = std::move(replacement);
  return next;
}

void SinkDriver::hurry_to(uint64_t sequence) {
  awaited_ = std::max(awaited_, sequence);
  signal_->changed.notify_all();
}

uint64_t SinkDriver::present_sequence() {
  return services_.apply_thread.call([this] { return result().sequence(); });
}

void SinkDriver::catch_up() {
  const uint64_t sequence = present_sequence();
  const size_t most_failures = traits_.is_remote ? 8 : 3;
  std::unique_lock lock(signal_->mutex);
  hurry_to(sequence);
  const auto is_done = [&] { return holds(sequence) && mandate_ == Mandate::none; };
  signal_->changed.wait(
      lock, [&] { return is_done() || status_.state >= Status::State::held || status_.failures >= most_failures; });
  if (is_done() || !status_.last_error) return;
  throw UserError(status_.last_error->code(),
                  fmt::format("the sink {} is incomplete: {}", shown(feed_.entry->name), status_.last_error->what()));
}

bool SinkDriver::catches_up_by(std::chrono::steady_clock::time_point deadline) {
  const uint64_t sequence = present_sequence();
  std::unique_lock lock(signal_->mutex);
  hurry_to(sequence);
  signal_->changed.wait_until(lock, deadline,
                              [&] { return holds(sequence) || status_.state > Status::State::running; });
  return status_.state != Status::State::starting && status_.sequence >= sequence;
}

void SinkDriver::run() {
  // A held sink looks at its target again now and then, but spends only a small share of its time on that.
  constexpr int rest_factor = 20;
  lower_thread_priority();
  const WaitScope waits(stopping_.get_token());
  while (!stopping_.stop_requested()) {
    const auto begun = std::chrono::steady_clock::now();
    const bool was_held = status().state == Status::State::held;
    try {
      if (!follow()) return;
    } catch (const Obstacle& obstacle) {
      const auto spent = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - begun);
      if (!stopping_.stop_requested())
        pause_after(obstacle, was_held && status().state == Status::State::held ? rest_factor * spent : Duration{});
    } catch (const std::exception& error) {
      if (!stopping_.stop_requested()) pause_after(UserError::from(error), {});
    }
  }
}

SinkControl SinkDriver::control() {
  const SinkRecord now = record();
  const auto is_own = [this, now](const SinkPosition& position) {
    return is_own_position(position, now, services_.lineage);
  };
  const auto pause = [this](const UserError& error, Duration at_least) {
    if (!stopping_.stop_requested()) pause_after(error, at_least);
    if (stopping_.stop_requested() || must_start_again()) throw error;
  };
  return {.memory = now.memory, .is_own = is_own, .stop = stopping_.get_token(), .pause_after = pause};
}

SinkSituation SinkDriver::situation(Target target) {
  const DepartedRows& departed = result().departed();
  const std::lock_guard lock(signal_->mutex);
  return {feed_.definition(),
          traits_,
          std::move(target),
          record_,
          origin_,
          mandate_in_use_ == mandates_given_ ? mandate_ : Mandate::none,
          services_.lineage,
          result().position(),
          departed.complete_from(),
          departed.erasures_complete_from(),
          is_memory_exact_};
}

std::shared_ptr<ChangeQueue> SinkDriver::new_queue() {
  return std::make_shared<ChangeQueue>(most_waiting_bytes, [signal = signal_] {
    const std::lock_guard lock(signal->mutex);
    signal->has_news = true;
    signal->changed.notify_all();
  });
}

bool SinkDriver::must_start_again() const {
  const std::lock_guard lock(signal_->mutex);
  return mandate_in_use_ != mandates_given_;
}

/// Returns whether to follow again.
bool SinkDriver::follow() {
  std::unique_lock lock(signal_->mutex);
  mandate_in_use_ = mandates_given_;
  lock.unlock();

  std::optional<UserError> end =
      services_.apply_thread.call([this] { return early_queue_ ? std::nullopt : result().closed(); });
  if (end) {
    fail(std::move(*end), Status::State::stopped);
    return false;
  }
  Target target = sink_->open(control());
  SinkSession session(*sink_, feed_, *keys_, services_,
                      services_.apply_thread.call([&] { return situation(std::move(target)); }));
  const bool is_attached = early_queue_ != nullptr;
  const std::shared_ptr<ChangeQueue> queue = is_attached ? std::exchange(early_queue_, nullptr) : new_queue();
  if (!is_attached) session.begin(queue);
  return pass_on(*queue, session);
}

bool SinkDriver::pass_on(ChangeQueue& queue, SinkSession& session) {
  std::vector<ChangeSetPtr> changes;
  while (!must_start_again()) {
    const std::optional<ChangeQueue::Item> item = queue.take();
    const auto* next = item ? std::get_if<ChangeSetPtr>(&*item) : nullptr;
    if (next != nullptr) changes.push_back(*next);
    if (!changes.empty() &&
        (next == nullptr || traits_.takes_each_commit || changes.size() == traits_.most_commits_a_write)) {
      const ChangeSource all = [&changes, done = size_t{0}]() mutable {
        return done < changes.size() ? changes[done++] : nullptr;
      };
      note_written(session.write(all, changes.back()->position), changes.back()->sequence, changes.back()->position);
      changes.clear();
      if (next == nullptr) sleep(traits_.pause);
      if (stopping_.stop_requested()) return false;
    }
    if (!item) {
      if (!wait_for_news()) return false;
    } else if (const auto* snapshot = std::get_if<Snapshot>(&*item)) {
      note_written(session.write_snapshot(*snapshot), snapshot->sequence, snapshot->position);
      forget_retired_rows();
    } else if (const auto* error = std::get_if<UserError>(&*item)) {
      fail(*error, Status::State::stopped);
      return false;
    } else if (next == nullptr) {
      return true;
    }
  }
  return true;
}

void SinkDriver::note_written(const SinkSession::Written& written, uint64_t sequence, LogPosition position) {
  const std::lock_guard lock(signal_->mutex);
  // A checkpoint that lacks the rows which this lets go of must have the memory too.
  record_.memory = {written.position, sink_->bookmark(), sequence};
  is_memory_exact_ = true;
  *progress_ = position;
  if (mandate_in_use_ == mandates_given_) mandate_ = Mandate::none;
  mandate_tried_ = mandate_in_use_;
  status_.rows_written += written.rows;
  status_.sequence = sequence;
  if (status_.state == Status::State::held) status_.last_error.reset();
  status_.state = Status::State::running;
  if (std::exchange(status_.failures, 0) > 0) spdlog::info("sink {} is writing again", shown(feed_.entry->name));
  signal_->changed.notify_all();
}

void SinkDriver::forget_retired_rows() {
  const std::optional<SinkRecord::Replacement> replacement = record().replacement;
  if (!replacement || replacement->covered_from == replacement->at) return;
  services_.apply_thread.call([this] {
    keys_->retired.clear();
    const std::lock_guard lock(signal_->mutex);
    record_.replacement->covered_from = record_.replacement->at;
  });
}

/// Returns false if it is to stop.
bool SinkDriver::wait_for_news() {
  constexpr std::chrono::seconds rest_interval{1};
  std::unique_lock lock(signal_->mutex);
  const auto has_work = [this] { return signal_->has_news || mandate_in_use_ != mandates_given_; };
  while (!signal_->changed.wait_for(lock, stopping_.get_token(), rest_interval, has_work)) {
    if (stopping_.stop_requested()) return false;
    lock.unlock();
    sink_->rest();
    lock.lock();
  }
  signal_->has_news = false;
  return true;
}

void SinkDriver::sleep(Duration time) {
  if (time == Duration{}) return;
  std::unique_lock lock(signal_->mutex);
  signal_->changed.wait_for(lock, stopping_.get_token(), time,
                            [this] { return status_.sequence < awaited_ || mandate_in_use_ != mandates_given_; });
}

void SinkDriver::pause_after(const UserError& error, Duration at_least) {
  const bool is_held = dynamic_cast<const Obstacle*>(&error) != nullptr;
  fail(error, is_held ? Status::State::held : Status::State::retrying);
  std::unique_lock lock(signal_->mutex);
  const Duration pause = std::max(at_least, back_off(status_.failures) * (is_held ? 4 : 1));
  signal_->changed.wait_for(lock, stopping_.get_token(), pause, [this] { return mandate_in_use_ != mandates_given_; });
}

void SinkDriver::fail(UserError error, Status::State state) {
  hide_variables(error, feed_.definition().options);
  const std::lock_guard lock(signal_->mutex);
  if (state == Status::State::retrying && status_.state != state)
    spdlog::warn("sink {} will try again: {}", shown(feed_.entry->name), error.what());
  if (state == Status::State::held && status_.state != state)
    spdlog::warn("sink {} is held, and writes nothing: {}", shown(feed_.entry->name), error.describe());
  // What the CREATE found in the target may no longer be true by the next attempt.
  if (mandate_ == Mandate::begin && record_.choice != ExistingRows::keep) mandate_ = Mandate::none;
  ++status_.failures;
  status_.state = state;
  status_.last_error = error;
  mandate_tried_ = mandate_in_use_;
  signal_->changed.notify_all();
}

}  // namespace weir
