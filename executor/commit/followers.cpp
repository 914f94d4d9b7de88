#include "executor/commit/followers.h"

#include <spdlog/spdlog.h>

#include <iterator>

#include "executor/connector/sink.h"
#include "executor/connector/variables.h"
#include "executor/platform/back_off.h"
#include "executor/platform/wait_scope.h"

namespace weir {

class Followers::Follower {
 public:
  Follower(Followers& all, StreamWriterPtr stream)
      : all_(all), stream_(std::move(stream)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

  std::vector<std::string> catch_up(Duration patience, const std::stop_token& cancelled) {
    std::unique_lock lock(mutex_);
    wanted_round_ = begun_rounds_ + 1;
    changed_.notify_all();
    const Duration start = all_.clock_.now().elapsed;
    const auto is_done = [this, round = wanted_round_] { return ended_rounds_ >= round; };
    while (!changed_.wait_for(lock, std::chrono::milliseconds{50}, is_done)) {
      if (cancelled.stop_requested() || all_.clock_.now().elapsed - start > patience)
        return {fmt::format("the stream {} is still catching up with its source", shown(stream_->name))};
    }
    std::vector<std::string> notices = std::exchange(notes_, {}).notices();
    if (trouble_ && !std::exchange(has_told_trouble_, true))
      notices.push_back(fmt::format("the stream {} waits, because {}", shown(stream_->name), *trouble_));
    return notices;
  }

  void ask_to_stop() { thread_.request_stop(); }

  /// For a stream that has been dropped. Gives a notice if its source cannot be tidied up.
  std::optional<std::string> release() try {
    thread_.request_stop();
    thread_.join();
    reader_.reset();
    stream_->rules()->source.followed->release(offsets_);
    return std::nullopt;
  } catch (const UserError& error) {
    return without_variables(error.with_hint());
  }

 private:
  using Steady = std::chrono::steady_clock;

  void run(const std::stop_token& stop) {
    // Each try of a held stream may repeat a whole snapshot, so it rests for this many times the work that it lost.
    constexpr int rest_factor = 10;
    constexpr Steady::duration longest_rest = std::chrono::hours{1};
    const WaitScope waits(stop);
    while (begin_round(stop)) {
      std::optional<std::string> trouble;
      progressed_at_ = rests_until_ = Steady::now();
      try {
        trouble = read_round(stop);
        failures_ = 0;
        stream_->is_source_held = false;
      } catch (const std::exception& error) {
        reader_.reset();
        const auto* obstacle = dynamic_cast<const Obstacle*>(&error);
        stream_->is_source_held = obstacle != nullptr;
        trouble = obstacle != nullptr ? obstacle->with_hint() : error.what();
        const Steady::duration lost = Steady::now() - progressed_at_;
        if (obstacle != nullptr) rests_until_ = Steady::now() + std::min(rest_factor * lost, longest_rest);
        ++failures_;
      }
      if (!stop.stop_requested()) end_round(trouble ? std::optional{without_variables(*trouble)} : std::nullopt);
    }
  }

  bool begin_round(const std::stop_token& stop) {
    const Duration interval =
        std::min<Duration>(stream_->rules()->definition.poll_interval.value(), std::chrono::days{1});
    const Duration pause = failures_ > 0 ? std::max(interval, back_off(failures_)) : interval;
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, stop, pause, [this] { return wanted_round_ > begun_rounds_; })) {
      // An `ALTER` ends the rest, because it may have removed the cause.
      if (stop.stop_requested() || Steady::now() >= rests_until_ || rules_ != stream_->rules()) break;
    }
    ++begun_rounds_;
    return !stop.stop_requested();
  }

  std::string without_variables(const std::string& text) const {
    UserError error(ErrorCode::io, text);
    hide_variables(error, stream_->rules()->definition.options);
    return error.what();
  }

  void open(const std::stop_token& stop) {
    reader_.reset();
    all_.committer_.call([this] {
      all_.committer_.flush();
      // A commit that has failed may yet be stored, with later offsets.
      all_.committer_.check_writable(stream_.get());
      rules_ = stream_->rules();
    });
    offsets_ = all_.queue_.apply_thread().call([this] {
      all_.queue_.check();
      return stream_->applied_offsets();
    });
    reader_ = rules_->source.followed->open(rules_->screener.schema(), offsets_, stop);
    reader_->use_stored_rows(all_.tables_(stream_->name));
  }

  std::optional<std::string> read_round(const std::stop_token& stop) {
    std::vector<Committer::Request> requests;
    while (!stop.stop_requested()) {
      if (!reader_ || (requests.empty() && rules_ != stream_->rules())) open(stop);
      std::optional<FollowedRows> step = reader_->read(all_.pool_);
      if (const std::optional<uint64_t> lag = reader_->lag_bytes())
        stream_->source_lag_bytes = static_cast<int64_t>(*lag);
      if (!step) return reader_->trouble();
      if (step->loss) spdlog::warn("stream {}: {}", shown(stream_->name), loss_.emplace(printable(*step->loss)));
      requests.push_back({screen(*step), step->partition, std::nullopt, std::move(step->progress)});
      if (!step->has_companion) commit(std::exchange(requests, {}));
    }
    return std::nullopt;
  }

  ScreenedRows screen(FollowedRows& step) const try {
    return rules_->screener.screen(std::move(step.rows), all_.clock_.wall(), step.place, all_.pool_);
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::bad_row || rules_->definition.copied_key) throw;
    throw Obstacle(error.what(), fmt::format("to go on without such rows, run ALTER TABLE {} SET ('on-error' = 'skip')",
                                             printable(stream_->name)));
  }

  /// Rows that were decoded before an `ALTER` are dropped, and read again.
  void commit(std::vector<Committer::Request> requests) {
    const bool has_offsets = std::ranges::any_of(
        requests, [](const Committer::Request& request) { return !request.progress.offsets.empty(); });
    InputNotes notes;
    std::vector<std::future<Outcome<IngestReply>>> replies;
    all_.committer_.call_when_there_is_room([&] {
      if (rules_ != stream_->rules()) return;
      for (Committer::Request& request : requests) {
        notes.add(std::get<ScreenedRows>(request.rows).notes);
        const std::string partition = request.partition;
        for (const auto& [key, value] : request.progress.offsets)
          value.empty() ? void(offsets_.erase(key)) : void(offsets_[key] = value);
        const auto reply = std::make_shared<std::promise<Outcome<IngestReply>>>();
        replies.push_back(reply->get_future());
        all_.committer_.admit(*stream_, std::move(request),
                              [reply](Outcome<IngestReply> outcome) { reply->set_value(std::move(outcome)); });
        reader_->note_watermark(partition, stream_->gate.watermarks().of(partition));
      }
    });
    for (std::future<Outcome<IngestReply>>& reply : replies) {
      if (const Outcome<IngestReply> outcome = reply.get(); std::holds_alternative<UserError>(outcome))
        throw std::get<UserError>(outcome);
    }
    if (has_offsets) progressed_at_ = Steady::now();
    const std::lock_guard lock(mutex_);
    notes_.add(notes);
  }

  void end_round(const std::optional<std::string>& trouble) {
    if (const std::optional<std::string> error = trouble ? trouble : loss_; error != shown_error_)
      stream_->set_source_error(shown_error_ = error);
    if (trouble != trouble_ && trouble && all_.is_server_)
      spdlog::warn("stream {}: {}", shown(stream_->name), printable(*trouble));
    const std::lock_guard lock(mutex_);
    has_told_trouble_ = has_told_trouble_ && trouble == trouble_;
    trouble_ = trouble;
    ended_rounds_ = begun_rounds_;
    changed_.notify_all();
  }

  Followers& all_;
  StreamWriterPtr stream_;
  StreamRulesPtr rules_;
  std::unique_ptr<FollowingReader> reader_;
  SourceOffsets offsets_;
  size_t failures_ = 0;
  /// When the round began, or last stored offsets. A failure loses the work since then.
  Steady::time_point progressed_at_;
  Steady::time_point rests_until_;
  /// The latest, which stays on show.
  std::optional<std::string> loss_;
  std::optional<std::string> shown_error_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t wanted_round_ = 1;
  uint64_t begun_rounds_ = 0;
  uint64_t ended_rounds_ = 0;
  InputNotes notes_;
  std::optional<std::string> trouble_;
  bool has_told_trouble_ = false;

  std::jthread thread_;
};

std::vector<std::string> Followers::update() {
  const std::lock_guard lock(mutex_);
  std::map<StreamId, std::shared_ptr<Follower>> before = std::exchange(followers_, {});
  // A new thread takes its priority from the one that makes it.
  committer_.call([&] {
    for (const StreamWriterPtr& stream : committer_.writers()) {
      if (!stream->rules()->source.followed) continue;
      const std::shared_ptr<Follower>& running = before[stream->id];
      followers_[stream->id] = running ? running : std::make_shared<Follower>(*this, stream);
    }
  });
  std::vector<std::string> notices;
  for (const auto& [stream, follower] : before) {
    if (const std::optional<std::string> notice = followers_.contains(stream) ? std::nullopt : follower->release())
      notices.push_back(*notice);
  }
  return notices;
}

std::vector<std::string> Followers::catch_up(StreamId stream, Duration patience, const std::stop_token& cancelled) {
  std::unique_lock lock(mutex_);
  if (!followers_.contains(stream)) return {};
  const std::shared_ptr<Follower> follower = followers_.at(stream);
  lock.unlock();
  return follower->catch_up(patience, cancelled);
}

std::vector<std::string> Followers::finish() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> notices;
  for (const auto& [stream, follower] : std::exchange(followers_, {}))
    std::ranges::move(follower->catch_up(forever, {}), std::back_inserter(notices));
  return notices;
}

void Followers::stop() {
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, follower] : followers_) follower->ask_to_stop();
  followers_.clear();
}

}  // namespace weir
