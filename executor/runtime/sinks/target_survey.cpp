#include "executor/runtime/sinks/target_survey.h"

#include <fmt/core.h>

#include "executor/runtime/sinks/sink_feed.h"

namespace weir {
namespace {

constexpr int64_t overwritten_by_partial = INT64_MIN;

}  // namespace

TargetSurvey::TargetSurvey(const SinkDefinition& definition, Sink& sink, Target target, ExpiredBound expired,
                           const StateHome& scratch)
    : definition_(definition),
      description_(sink.traits().description),
      spell_(sink.speller()),
      target_(std::move(target)),
      stored_(scratch) {
  ExpiryTest expiry(expired);
  sink.read({definition.shape.schema, [&](const StoredRow& row) {
               add_stored(row, expiry.has_expired(row));
               return false;
             }});
}

/// A row that has expired, or is none, starts out as matched: it is lost only if a row of the view overwrites it.
void TargetSurvey::add_stored(const StoredRow& row, bool has_expired) {
  const bool stays = has_expired || row.is_foreign;
  lacking_ += stays ? 0 : 1;
  if (definition_.appends()) return;
  const RowDigest key = RowDigest::of_key(row);
  const RowTally::Entry earlier = stored_.get(key);
  const RowDigest values = row.is_foreign ? RowDigest{} : RowDigest::of_cells(row.cells);
  stored_.set(
      key, {earlier.count + 1, earlier.matched + (stays ? 1 : 0), values, micros_of(row.time.value_or(end_of_time))});
}

void TargetSurvey::compare(const Batch& batch, Row row, Instant partial_until) {
  if (definition_.appends()) return;
  spell_(batch, row, spelt_);
  const RowDigest key = RowDigest::of_key(spelt_);
  RowTally::Entry stored = stored_.get(key);
  if (stored.count == 0) return;
  for (const size_t column : target_.missing_columns) spelt_.cells[column].reset();
  const bool differs = stored.values != RowDigest::of_cells(spelt_.cells);
  const bool needs_protection = differs && is_partial(definition_, partial_until, batch, row);
  lacking_ -= stored.matched < stored.count ? 1 : 0;
  differing_ += differs ? 1 : 0;
  overwritten_by_partial_ += needs_protection ? 1 : 0;
  stored_.set(key, {needs_protection ? stored.count : 0, 0, {}, overwritten_by_partial});
}

void TargetSurvey::check_nothing_is_lost(const std::string& remedy, bool only_lacking) const {
  const uint64_t differing = only_lacking ? 0 : differing_;
  if (lacking_ + differing == 0) return;
  const std::string rows = counted(lacking_ + differing, "row");
  const std::string kinds =
      definition_.appends() ? ", and the sink only appends"
      : differing == 0      ? " that the view lacks"
      : lacking_ == 0
          ? " with other values than the view has"
          : fmt::format(" that would be lost ({} that the view lacks, and {} with other values)", lacking_, differing);
  throw Obstacle(fmt::format(
      "{} already holds {}{}. {} 'existing-rows' = 'keep' to {}, or 'existing-rows' = 'delete' to make it equal to the "
      "view",
      description_, rows, kinds, remedy,
      definition_.appends() ? "append after the rows that are there" : "upsert the view's rows and leave the others"));
}

void TargetSurvey::check_no_total_is_overwritten(Instant partial_until) const {
  if (partial_until == end_of_time && overwritten_by_partial_ > 0)
    throw partial_total_obstacle(description_, overwritten_by_partial_);
}

void TargetSurvey::find_rows_to_protect(Instant seal, RowTally& keys) {
  const std::optional<RowWindow>& window = definition_.shape.window;
  // A row's time may be the start of its window. A session's is always the end.
  const Instant earliest_open = window ? delayed(seal, longest_window(window->spec)) : start_of_time;
  stored_.copy()([&](const RowDigest& key, const RowTally::Entry& row) {
    if (row.count > 0 && (row.note == overwritten_by_partial || instant_at(row.note) >= earliest_open))
      keys.set(key, {1});
  });
}

Obstacle partial_total_obstacle(const std::string& target, uint64_t rows) {
  return Obstacle(fmt::format(
      "the view would overwrite {} in {} with totals of only part of their input, since the rest has been "
      "trimmed or skipped. Write to another place, or choose 'existing-rows' = 'delete' to give the stored rows up",
      counted(rows, "row"), target));
}

}  // namespace weir
