#include "executor/commit/stream_writer.h"

namespace weir {

StreamWriter::StreamWriter(StreamRulesPtr rules, StreamId stream_id, size_t batch_rows, const StateHome& home,
                           std::shared_ptr<StreamStatus> applied)
    : name(rules->definition.name),
      id(stream_id),
      ends(rules->source.finite != nullptr),
      gate(rules->definition, batch_rows, home),
      applied_(std::move(applied)),
      rules_(std::move(rules)) {}

StreamRulesPtr StreamWriter::rules() const {
  const std::lock_guard lock(mutex_);
  return rules_;
}

void StreamWriter::alter(StreamRulesPtr rules, Duration elapsed) {
  gate.alter(rules->definition, elapsed);
  count_dedup_bytes();
  const std::lock_guard lock(mutex_);
  rules_ = std::move(rules);
}

bool StreamWriter::watches_clock() const {
  return rules_->source.live || definition().idle_timeout || definition().idle_advance;
}

void StreamWriter::count_dedup_bytes() { dedup_bytes_ = gate.state() != nullptr ? gate.state()->bytes() : 0; }

void StreamWriter::resume(Duration elapsed) {
  const StreamStatus::Counts& counts = applied_->counts();
  offered_rows_ = counts.rows + counts.duplicates + counts.rejected;
  gate.resume(elapsed);
  count_dedup_bytes();
}

IngestReply StreamWriter::admit(ScreenedRows rows, const std::string& partition, Moment now,
                                const SourceProgress& progress) {
  IngestReply reply{0, 0, rows.rejected.size(), {}, rows.notes.notices()};
  for (const RejectedRow& row :
       std::span(rows.rejected).first(std::min(rows.rejected.size(), IngestReply::most_errors)))
    reply.errors.push_back({row.line, row.message, ""});
  const Gate::Admission admission = gate.admit(std::move(rows), partition, now, progress);
  reply.accepted = admission.accepted;
  reply.duplicates = admission.duplicates;
  offered_rows_ += reply.accepted + reply.duplicates + reply.rejected;
  return reply;
}

StreamUpdate StreamWriter::take_update(LogPosition position, Instant clock) {
  StreamUpdate update = gate.take_update(id, position, clock);
  for (const Receipt& receipt : update.receipts) recent_receipts_.emplace_back(position, receipt);
  count_dedup_bytes();
  return update;
}

void StreamWriter::forget_receipts(LogPosition applied) {
  while (!recent_receipts_.empty() && recent_receipts_.front().first <= applied) recent_receipts_.pop_front();
}

std::optional<Receipt> StreamWriter::find_receipt(const std::string& key, Instant clock) {
  if (std::optional<Receipt> stored = applied_->find_receipt(key, clock)) return stored;
  const auto recent = std::ranges::find_if(recent_receipts_, [&](const auto& each) { return each.second.key == key; });
  return recent == recent_receipts_.end() ? std::nullopt : std::optional{recent->second};
}

std::optional<UserError> StreamWriter::refusal() const {
  const std::lock_guard lock(mutex_);
  return refusal_;
}

void StreamWriter::set_refusal(std::optional<UserError> refusal) {
  const std::lock_guard lock(mutex_);
  refusal_ = std::move(refusal);
}

std::optional<std::string> StreamWriter::source_error() const {
  const std::lock_guard lock(mutex_);
  return source_error_;
}

void StreamWriter::set_source_error(std::optional<std::string> error) {
  const std::lock_guard lock(mutex_);
  source_error_ = std::move(error);
}

}  // namespace weir
