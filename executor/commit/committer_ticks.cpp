// The part of Committer that records the passing of time.
#include <spdlog/spdlog.h>

#include "executor/commit/committer.h"

namespace weir {

void Committer::poll(StreamWriter& stream) {
  const StreamRulesPtr rules = stream.rules();
  try {
    DecodedRows rows = rules->source.live->poll(rules->screener.schema(), stream.offered_rows(), clock_.wall());
    pass_gate(stream, {rules->screener.screen(std::move(rows), clock_.wall(), "", pool_), rules->definition.connector});
    stream.set_source_error(std::nullopt);
  } catch (const std::exception& error) {
    if (!stream.source_error()) spdlog::error("stream {}: {}", shown(stream.name), error.what());
    stream.set_source_error(error.what());
  }
}

void Committer::follow_clock(const Demands& demands, bool exact) {
  constexpr Duration gain_interval = std::chrono::milliseconds{200};
  group_time_.reset();
  const Moment now = group_time();
  const bool may_gain = now.elapsed >= next_gain_ && !demands.awaited.empty();
  if (may_gain) next_gain_ = now.elapsed + gain_interval;
  for (const StreamWriterPtr& stream : writers_) {
    if (StateSpace* keys = stream->gate.state()) keys->relieve();
    // Requests that are being held are not silence.
    if (stream->has_ended() || !held_.empty() || queue_.is_full()) continue;
    if (stream->rules()->source.live) poll(*stream);
    stream->gate.notice_idleness(now.elapsed);
    stream->gate.forget_quiet_partitions(now.elapsed);
    if (stream->definition().idle_advance && (exact || (may_gain && demands.awaited.contains(stream->id))))
      stream->gate.gain_quiet_time(now.elapsed);
  }
  Commit commit = begin_commit();
  // A later commit than the one that the demands come from has moved the clock already.
  const bool is_demanded = demands.next_tick <= commit.clock && (exact || demands.position == position_);
  if (commit.updates.empty() && commit.stops.empty() && !is_demanded && !demands.settles_views) return;
  commit.settles_views = demands.settles_views;
  try {
    append_and_queue(std::move(commit));
  } catch (const UserError&) {
    // Reading goes on without the tick, and the next write reports the failure.
    return;
  }
}

Duration Committer::tick(const Demands& demands, bool exact) {
  release_held();
  flush();
  try_to_mend();
  if (!failure_ && !queue_.has_failed()) follow_clock(demands, exact);
  if (unwritten_ || !held_.empty() || !deferred_.empty() || std::ranges::any_of(writers_, &StreamWriter::watches_clock))
    return {};
  const Instant now = clock_.now().clock;
  return std::clamp(demands.next_tick, now, now + longest_interval) - now;
}

}  // namespace weir
