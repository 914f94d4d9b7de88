#include "executor/engine/stream.h"

#include "planner/plan/signatures.h"

namespace weir {

Stream::Stream(StreamRulesPtr rules, StreamId stream_id, size_t batch_rows, const StateHome& home)
    : name(rules->definition.name),
      id(stream_id),
      state_prefix(home.prefix),
      ends(rules->source.finite != nullptr),
      gate(rules->definition, batch_rows, home.below("d")),
      status(home.below("s")),
      rules_(std::move(rules)) {}

StreamRulesPtr Stream::rules() const {
  const std::lock_guard lock(rules_mutex_);
  return rules_;
}

void Stream::alter(StreamRulesPtr rules, Duration elapsed) {
  gate.alter(rules->definition, elapsed);
  const std::lock_guard lock(rules_mutex_);
  rules_ = std::move(rules);
}

void Stream::add(const StreamUpdate& update, const Commit& commit) {
  status.add(update, commit.clock);
  retained.add(update, commit, definition());
}

void Stream::trim(Instant clock) {
  retained.trim(clock, definition());
  status.trim_rejected(retained.begin().rejected);
}

std::vector<StateSpace*> Stream::state() {
  std::vector<StateSpace*> spaces{&status.state()};
  if (StateSpace* keys = gate.state()) spaces.push_back(keys);
  return spaces;
}

std::string Stream::signature() {
  std::string text = stream_signature(definition());
  for (const StateSpace* space : state()) text += "; " + space->layout_signature();
  return text;
}

void Stream::save(ByteWriter& out) const {
  retained.save(out);
  status.save(out);
}

void Stream::restore(ByteReader& in) {
  retained.restore(in);
  status.restore(in);
  if (!ends) gate.restore(status);
}

}  // namespace weir
