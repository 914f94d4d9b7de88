#include "executor/commit/committer.h"

#include <spdlog/spdlog.h>

namespace weir {

Committer::Committer(Log& log, StateStore& state, const Lineage& lineage, CommitQueue& queue, ArrivalClock& clock,
                     Ticker& ticker, TaskRunner& pool, Options options)
    : log_(log),
      state_(state),
      lineage_(lineage),
      queue_(queue),
      clock_(clock),
      ticker_(ticker),
      pool_(pool),
      options_(options) {
  queue_.set_producer([this] { thread_.post([this] { release_held(); }); });
}

void Committer::check_owner() const {
  if (!thread_.is_current() && !(queue_.apply_thread().is_current() && is_lent_))
    throw std::logic_error("the committer was used on a thread that does not own it");
}

const std::vector<StreamWriterPtr>& Committer::writers() const {
  check_owner();
  return writers_;
}

void Committer::set_writers(std::vector<StreamWriterPtr> writers) {
  check_owner();
  writers_ = std::move(writers);
}

void Committer::resume_at(LogPosition position) {
  position_ = position;
  for (const StreamWriterPtr& stream : writers()) stream->resume(clock_.now().elapsed);
}

void Committer::check_writable(const StreamWriter* stream) const {
  check_owner();
  queue_.check();
  if (failure_) throw UserError(*failure_);
  if (stream != nullptr && stream->is_dropped)
    throw UserError(ErrorCode::unknown_name, fmt::format("the stream {} was dropped", shown(stream->name)));
}

Moment Committer::group_time() { return group_time_ ? *group_time_ : group_time_.emplace(clock_.now()); }

void Committer::check_room(uint64_t bytes) const {
  if (log_.free_bytes() >= options_.reserved_bytes + bytes) return state_.check_can_grow();
  throw UserError(
      ErrorCode::disk_full,
      fmt::format("the data folder's disk has less than {} MiB free; rows are taken again as soon as it has more",
                  (options_.reserved_bytes + bytes) >> 20U));
}

void Committer::check_room_to_spill() const {
  if (log_.free_bytes() >= 2 * options_.reserved_bytes) return state_.check_can_grow();
  throw UserError(
      ErrorCode::disk_full,
      "the query does not fit in its share of --memory, and the data folder's disk has no room for the rest");
}

/// A commit that is small beside the reserve asks the disk only once.
void Committer::take_room(const ScreenedRows& rows) {
  uint64_t bytes = waiting_.empty() ? 0 : waiting_bytes_;
  for (const ScreenedBatch& each : rows.batches) bytes += count_bytes({&each.batch, 1});
  for (const RejectedRow& row : rows.rejected) bytes += row.message.size() + row.raw.size();
  const bool is_large = bytes > options_.reserved_bytes / 8;
  if (waiting_.empty() || is_large) check_room(is_large ? bytes : 0);
  waiting_bytes_ = bytes;
}

void Committer::set_failure(std::optional<UserError> failure) {
  failure_ = std::move(failure);
  is_failing_ = failure_.has_value();
  if (failure_) spdlog::error("{}", failure_->what());
}

void Committer::fail(const std::exception& error) {
  if (!failure_)
    set_failure(UserError(ErrorCode::storage, fmt::format("{}; the server must be restarted", error.what())));
}

std::optional<IngestReply> Committer::earlier_reply(StreamWriter& stream, const Receipt& receipt) {
  if (std::ranges::count(stream.gate.receipts(), receipt.key, &Receipt::key) > 0) flush();
  check_writable(&stream);
  stream.forget_receipts(queue_.applied());
  const std::optional<Receipt> earlier = stream.find_receipt(receipt.key, group_time().clock);
  if (!earlier) return std::nullopt;
  if (earlier->fingerprint == receipt.fingerprint) return earlier->reply;
  // The key of a scoped token goes on after a zero byte with the scope's id, which is not shown.
  throw UserError(ErrorCode::already_exists,
                  fmt::format("the idempotency key {} was used for another request", shown(receipt.key.c_str())));
}

void Committer::check_admissible(StreamWriter& stream, uint64_t bytes) const {
  check_writable(&stream);
  if (bytes > 0) check_room(bytes + (waiting_.empty() ? 0 : waiting_bytes_));
  if (const std::optional<UserError> refusal = stream.refusal()) throw UserError(*refusal);
  if (stream.has_ended())
    throw UserError(ErrorCode::invalid, fmt::format("the stream {} has ended", shown(stream.name)));
}

IngestReply Committer::pass_gate(StreamWriter& stream, Request request) {
  if (const auto* error = std::get_if<UserError>(&request.rows)) throw *error;
  check_admissible(stream, 0);
  auto& rows = std::get<ScreenedRows>(request.rows);
  take_room(rows);
  try {
    IngestReply reply = stream.admit(std::move(rows), request.partition, group_time(), request.progress);
    if (request.receipt) stream.gate.add_receipt({request.receipt->key, request.receipt->fingerprint, reply});
    return reply;
  } catch (const std::exception& error) {
    if (UserError::from(error).code() != ErrorCode::limit) fail(error);
    throw;
  }
}

void Committer::admit(StreamWriter& stream, Request request, Done<IngestReply> done) {
  check_owner();
  Outcome<IngestReply> outcome = outcome_of([&] {
    const std::optional<IngestReply> earlier = request.receipt ? earlier_reply(stream, *request.receipt) : std::nullopt;
    return earlier ? *earlier : pass_gate(stream, std::move(request));
  });
  if (std::holds_alternative<UserError>(outcome)) {
    if (waiting_.empty()) group_time_.reset();
    return done(std::move(outcome));
  }
  if (waiting_.empty()) {
    thread_.post([this] {
      flush();
      queue_.pace();
    });
  }
  waiting_.push_back({std::get<IngestReply>(std::move(outcome)), std::move(done)});
}

Commit Committer::begin_commit() {
  Commit commit{next(position_), group_time().clock, std::nullopt, {}};
  commit.run = lineage_.run_from(commit.position);
  group_time_.reset();
  try {
    for (const StreamWriterPtr& stream : writers_) {
      if (stream->gate.has_update()) commit.updates.push_back(stream->take_update(commit.position, commit.clock));
    }
  } catch (const std::exception& error) {
    fail(error);
  }
  if (!failure_) commit.stops = std::exchange(stops_, {});
  return commit;
}

void Committer::append(const Commit& commit) {
  if (failure_) throw UserError(*failure_);
  ticker_.poke();
  try {
    log_.append({&commit, 1});
    position_ = commit.position;
  } catch (const std::exception& error) {
    const UserError failure(log_.free_bytes() < options_.reserved_bytes ? ErrorCode::disk_full : ErrorCode::storage,
                            fmt::format("{}; writes are taken again as soon as the disk works", error.what()));
    set_failure(failure);
    unwritten_ = commit;
    // A definition has changed nothing yet, so a tick takes its place.
    unwritten_->definition.reset();
    throw UserError(failure.code(), fmt::format("{}, and this one may yet be stored", failure.what()));
  }
}

void Committer::append_and_queue(Commit commit) {
  append(commit);
  queue_.push(std::move(commit));
}

void Committer::try_to_mend() {
  constexpr Duration pause = std::chrono::seconds{1};
  if (!unwritten_ || clock_.now().elapsed < next_mending_) return;
  next_mending_ = clock_.now().elapsed + pause;
  try {
    log_.reopen();
    log_.append({&*unwritten_, 1});
  } catch (const std::exception&) {
    return;
  }
  spdlog::info("the log is being written again");
  set_failure(std::nullopt);
  position_ = unwritten_->position;
  queue_.push(std::move(*unwritten_));
  unwritten_.reset();
}

void Committer::flush() {
  check_owner();
  if (waiting_.empty()) return;
  Commit commit = begin_commit();
  std::optional<UserError> error = failure_;
  try {
    // The commit is queued first, so whatever these requesters read next comes after it.
    if (!commit.updates.empty() || !commit.stops.empty()) append_and_queue(std::move(commit));
  } catch (const UserError& thrown) {
    error = thrown;
  }
  for (Waiting& request : std::exchange(waiting_, {}))
    request.done(error ? Outcome<IngestReply>(*error) : std::move(request.reply));
}

void Committer::advance_watermark(StreamWriter& stream, Instant to) {
  flush();
  check_writable(&stream);
  stream.gate.watermarks().lift(to);
  if (stream.gate.has_update()) append_and_queue(begin_commit());
}

void Committer::copy(const StreamWriter& stream, StreamUpdate update) {
  flush();
  check_writable(&stream);
  check_room();
  Commit commit = begin_commit();
  update.stream = stream.id;
  for (Batch& batch : update.batches) batch.stamp.position = commit.position;
  commit.updates.push_back(std::move(update));
  append_and_queue(std::move(commit));
}

Commit Committer::define(Definition definition, std::vector<ViewStart> starts) {
  check_writable();
  if (!waiting_.empty()) throw std::logic_error("a definition would overtake rows");
  const LogPosition position = next(position_);
  Commit commit{position, clock_.now().clock, std::move(definition),
                {},       std::move(starts),  lineage_.run_from(position)};
  group_time_.reset();
  append(commit);
  return commit;
}

void Committer::log_stops(std::vector<ViewStop> stops) {
  thread_.post([this, stops = std::move(stops)] {
    stops_.insert(stops_.end(), stops.begin(), stops.end());
    tick({}, false);
  });
}

}  // namespace weir
