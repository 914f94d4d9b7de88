#include "executor/engine/followers.h"

#include <spdlog/spdlog.h>

#include "executor/engine/core.h"
#include "parser/value/text.h"

namespace weir {

class Followers::Follower {
 public:
  Follower(Core& core, StreamPtr stream)
      : core_(core), stream_(std::move(stream)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

  std::vector<std::string> catch_up(Duration patience, const std::stop_token& cancelled) {
    std::unique_lock lock(mutex_);
    wanted_round_ = begun_rounds_ + 1;
    changed_.notify_all();
    const Duration start = core_.options.clock->elapsed();
    const auto is_done = [this, round = wanted_round_] { return ended_rounds_ >= round; };
    while (!changed_.wait_for(lock, std::chrono::milliseconds{50}, is_done)) {
      if (cancelled.stop_requested() || core_.closing.stop_requested() ||
          core_.options.clock->elapsed() - start > patience)
        return {fmt::format("the stream {} is still catching up with its source", shown(stream_->name))};
    }
    std::vector<std::string> notices = std::exchange(notes_, {}).notices();
    if (trouble_ && !std::exchange(has_told_trouble_, true))
      notices.push_back(fmt::format("the stream {} waits, because {}", shown(stream_->name), *trouble_));
    return notices;
  }

 private:
  void run(const std::stop_token& stop) {
    while (begin_round(stop)) {
      std::optional<std::string> trouble;
      try {
        trouble = read_round(stop);
      } catch (const std::exception& error) {
        reader_.reset();
        trouble = error.what();
      }
      end_round(trouble);
    }
  }

  bool begin_round(const std::stop_token& stop) {
    const Duration interval =
        std::min<Duration>(stream_->rules()->definition.poll_interval.value(), std::chrono::days{1});
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, interval, [this] { return wanted_round_ > begun_rounds_; });
    ++begun_rounds_;
    return !stop.stop_requested();
  }

  void open() {
    reader_.reset();
    const SourceOffsets offsets = core_.coordinator->call([this] {
      core_.committer.flush();
      // A commit that has failed may yet be stored, with later offsets.
      core_.committer.check_writable(stream_.get());
      rules_ = stream_->rules();
      return stream_->status.offsets();
    });
    reader_ = rules_->source.followed->open(rules_->screener.schema(), offsets);
  }

  std::optional<std::string> read_round(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (!reader_ || rules_ != stream_->rules()) open();
      std::optional<FollowedRows> step = reader_->read(core_.pool);
      if (!step) return reader_->trouble();
      commit(std::move(*step));
    }
    return std::nullopt;
  }

  /// Rows that were decoded before an `ALTER` are dropped, and read again.
  void commit(FollowedRows step) {
    ScreenedRows rows = rules_->screener.screen(std::move(step.rows), core_.clock.wall(), step.place, core_.pool);
    const InputNotes notes = rows.notes;
    bool is_current = false;
    wait_for<IngestReply>([&](const Done<IngestReply>& done) {
      core_.coordinator->call([&] {
        is_current = rules_ == stream_->rules();
        if (!is_current) return done(IngestReply{});
        core_.committer.admit(*stream_, {std::move(rows), step.partition, std::nullopt, std::move(step.progress)},
                              done);
      });
    });
    const std::lock_guard lock(mutex_);
    if (is_current) notes_.add(notes);
  }

  void end_round(const std::optional<std::string>& trouble) {
    if (trouble != trouble_) core_.coordinator->call([&] { stream_->source_error = trouble; });
    if (trouble != trouble_ && trouble && core_.log->is_durable())
      spdlog::warn("stream {}: {}", shown(stream_->name), printable(*trouble));
    const std::lock_guard lock(mutex_);
    has_told_trouble_ = has_told_trouble_ && trouble == trouble_;
    trouble_ = trouble;
    ended_rounds_ = begun_rounds_;
    changed_.notify_all();
  }

  Core& core_;
  StreamPtr stream_;
  StreamRulesPtr rules_;
  std::unique_ptr<FollowingReader> reader_;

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

void Followers::update() {
  const std::lock_guard lock(mutex_);
  std::map<StreamId, std::shared_ptr<Follower>> before = std::exchange(followers_, {});
  for (const StreamPtr& stream : core_.coordinator->call([this] { return core_.registry.streams(); })) {
    if (!stream->rules()->source.followed) continue;
    const std::shared_ptr<Follower>& running = before[stream->id];
    followers_[stream->id] = running ? running : std::make_shared<Follower>(core_, stream);
  }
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
  followers_.clear();
}

}  // namespace weir
