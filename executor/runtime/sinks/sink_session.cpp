#include "executor/runtime/sinks/sink_session.h"

#include "executor/runtime/sinks/change_sources.h"
#include "executor/runtime/sinks/target_survey.h"

namespace weir {

SinkSession::SinkSession(Sink& sink, const SinkFeed& feed, SinkKeys& keys, const SinkServices& services,
                         SinkSituation situation)
    : sink_(sink),
      feed_(feed),
      keys_(keys),
      services_(services),
      situation_(std::move(situation)),
      protected_rows_(services.scratch()),
      spell_(sink.speller()) {}

SinkPosition SinkSession::position_at(LogPosition position) const {
  const std::string run = services_.lineage.run_at(position == LogPosition{} ? situation_.now : position);
  return {run, situation_.record.generations.back(), position, course_.key_suffix};
}

void SinkSession::begin(const std::shared_ptr<ChangeQueue>& queue) {
  using Step = SinkCourse::Step;
  course_ = choose_course(situation_);
  partial_until_ = services_.apply_thread.call([this] { return feed_.partial_until(); });
  const Step step = course_.first_step;
  const bool must_survey = step == Step::survey || step == Step::survey_lacking ||
                           (step == Step::protect && partial_until_ != start_of_time);
  if (must_survey) survey();
  if (step == Step::sweep_all && situation_.traits.holds == SinkTraits::Holds::lines) rewind_lines();

  // Whatever was protected before is no longer there, or has just been looked at again.
  const bool starts_afresh = situation_.target.is_empty || step == Step::protect || step == Step::sweep_all;
  if (starts_afresh) {
    store_protected_rows();
  } else {
    protected_rows_.add_all(services_.apply_thread.call([this] { return keys_.protected_rows.copy(); }));
  }
  sink_.prepare(course_.claims ? std::optional{position_at(course_.rows_since)} : std::nullopt);
  attach(queue);
}

void SinkSession::survey() {
  const ExpiredBound expired =
      services_.apply_thread.call([this] { return feed_.bound_of(feed_.result().departed().expired()); });
  TargetSurvey survey(feed_.definition(), sink_, situation_.target, expired, services_.scratch());
  const auto [rows, seal] = services_.apply_thread.call([this] {
    feed_.view->check_running();
    return std::pair{feed_.result().rows_for_sink(), feed_.view->output_time().seal};
  });
  for_each_row(rows, [&](const Batch& batch, Row row) { survey.compare(batch, row, partial_until_); });
  if (course_.first_step != SinkCourse::Step::protect)
    return survey.check_nothing_is_lost("With ALTER SINK, set", course_.first_step == SinkCourse::Step::survey_lacking);
  survey.check_no_total_is_overwritten(partial_until_);
  survey.find_rows_to_protect(seal, protected_rows_);
}

/// This must be durable before the target is claimed. After that, the sink could not tell those rows from its own.
void SinkSession::store_protected_rows() {
  const bool has_changed = services_.apply_thread.call([&] {
    if (protected_rows_.empty() && keys_.protected_rows.empty()) return false;
    // A sink that replaces this one has already taken over the keys as they were.
    if (feed_.result().closed()) throw UserError(*feed_.result().closed());
    keys_.protected_rows.clear();
    keys_.protected_rows.add_all(protected_rows_.copy());
    return true;
  });
  if (has_changed) services_.checkpoint();
}

/// Lines cannot be deleted one by one. To spare those that have expired from the view, only the later ones are cut off.
void SinkSession::rewind_lines() {
  const std::optional<SinkMemory>& memory = situation_.record.memory;
  const bool has_expired_rows =
      services_.apply_thread.call([this] { return feed_.result().departed().dropped().time != start_of_time; });
  if (has_expired_rows && memory && sink_.rewind(*memory))
    course_ = {SinkCourse::Step::none, situation_.now, memory->position.position, true};
}

void SinkSession::attach(const std::shared_ptr<ChangeQueue>& queue) {
  using Step = SinkCourse::Step;
  const bool sweeps = course_.first_step == Step::sweep_all || course_.first_step == Step::sweep_retired;
  ChangeSource view_rows;
  ExpiredBound expired;
  std::optional<RowSweep::Retired> retired;
  services_.apply_thread.call([&] {
    ResultTable& result = feed_.result();
    result.feed(queue, course_.erasures_since, course_.rows_since);
    if (!sweeps || situation_.traits.holds == SinkTraits::Holds::lines) return;
    view_rows = result.rows_for_sink();
    expired = feed_.bound_of(result.departed().dropped());
    if (course_.first_step == Step::sweep_retired)
      retired = {keys_.retired.copy(), situation_.record.replacement.value(),
                 situation_.target.position.value().position};
  });
  if (view_rows) sweep_.emplace(feed_.definition(), sink_.speller(), view_rows, expired, retired, services_.scratch);
}

SinkSession::Written SinkSession::write_snapshot(const Snapshot& snapshot) {
  SinkWrite all{snapshot.pages, position_at(snapshot.position), nullptr, snapshot.replaces};
  const RowVisit every_line;
  if (sweep_) {
    all.changes = sweep_->without_stored_rows(std::move(all.changes));
    all.sweep = &sweep_->deletions();
  } else if (course_.first_step == SinkCourse::Step::sweep_all) {
    all.sweep = &every_line;
  }

  // A position that moved with no row would make a savepoint from before seem to be behind the target.
  const std::optional<SinkPosition>& stored = situation_.target.position;
  const bool is_in_place = stored && *stored == position_at(course_.rows_since) && stored->position != LogPosition{} &&
                           !course_.claims && all.sweep == nullptr && !all.resets &&
                           !services_.lineage.is_fading(stored->position);
  if (is_in_place) {
    ChangeSetPtr first = all.changes();
    if (!first) return {*stored};
    all.changes = [first, rest = std::move(all.changes)]() mutable {
      return first ? std::exchange(first, nullptr) : rest();
    };
  }
  Written written = write(std::move(all));
  sweep_.reset();
  return written;
}

SinkSession::Written SinkSession::write(ChangeSource changes, LogPosition position) {
  return write({std::move(changes), position_at(position)});
}

bool SinkSession::may_write(const Batch& batch, Row row) {
  if (!is_partial(feed_.definition(), partial_until_, batch, row)) return true;
  spell_(batch, row, spelt_);
  if (protected_rows_.get(RowDigest::of_key(spelt_)).count == 0) return true;
  // A window is soon over, but a total that is left out would be stale for good.
  if (partial_until_ == end_of_time && ChangeSet::op(batch, row) != ChangeOp::erase)
    throw partial_total_obstacle(situation_.traits.description, 1);
  return false;
}

SinkSession::Written SinkSession::write(SinkWrite write) {
  Written written{write.position};
  if (!protected_rows_.empty())
    write.changes =
        filtered(std::move(write.changes), [this](const Batch& batch, Row row) { return may_write(batch, row); });
  write.changes = [&written, changes = std::move(write.changes)] {
    ChangeSetPtr set = changes();
    if (set) written.rows += count_rows(set->batches);
    return set;
  };
  sink_.write(write);
  return written;
}

}  // namespace weir
