#include "executor/runtime/stream.h"

#include "planner/plan/signatures.h"

namespace weir {

Stream::Stream(StreamRulesPtr rules, StreamId stream_id, size_t batch_rows, const StateHome& home,
               const std::shared_ptr<WorkQueue>& apply_thread)
    : name(rules->definition.name),
      id(stream_id),
      state_prefix(home.prefix),
      ends(rules->source.finite != nullptr),
      status(std::make_shared<StreamStatus>(home.below("s"))),
      writer(std::make_shared<StreamWriter>(std::move(rules), id, batch_rows, home.below("d"), status)),
      table(definition().key.empty() || definition().copied_key || ends
                ? nullptr
                : std::make_unique<KeyedTable>(home, apply_thread)) {}

void Stream::add(const StreamUpdate& update, const Commit& commit) {
  status->add(update, commit.clock);
  retained.add(update, commit, definition());
  if (update.restarts) times = {};
  if (table) {
    table->add(update, commit.position, definition(), retained.begin().position);
  } else if (const std::optional<EventTime>& time = definition().event_time; time && definition().key.empty()) {
    times.add(update, commit.position, time->leaf);
  }
}

void Stream::trim(Instant clock, const Log& log) {
  const LogPosition first = retained.begin().position;
  retained.trim(clock, definition());
  const LogPosition kept = retained.begin().position;
  status->trim_rejected(retained.begin().rejected);
  times.forget_before(kept);
  if (!table || kept == first) return;
  log.read(id, first, LogPosition{static_cast<uint64_t>(kept) - 1},
           [this](const StreamUpdate& update, LogPosition position, Instant /*clock*/) {
             table->trim(update, position, definition());
             return true;
           });
}

void Stream::relieve() {
  status->relieve();
  if (table) {
    for (StateSpace* space : table->state()) space->relieve();
  }
}

std::vector<StateSpace*> Stream::shared_state() {
  std::vector<StateSpace*> spaces{&status->state()};
  if (StateSpace* keys = writer->gate.state()) spaces.push_back(keys);
  return spaces;
}

std::string Stream::signature() {
  std::string text = stream_signature(definition());
  for (const StateSpace* space : shared_state()) text += "; " + space->layout_signature();
  return text;
}

void Stream::save(ByteWriter& out) const {
  retained.save(out);
  status->save(out);
  times.save(out);
  if (table) table->save(out);
}

void Stream::restore(ByteReader& in, const Log& log, LogPosition position) {
  retained.restore(in);
  status->restore(in);
  if (!ends) writer->gate.restore(*status);
  const bool is_of_format_3 = in.rest().empty();
  if (!is_of_format_3) times.restore(in);
  if (!table) return;
  if (!is_of_format_3) return table->restore(in);
  // That format has a keyed table's rows only in its log, which is whole.
  log.read(id, {}, position, [this](const StreamUpdate& update, LogPosition at, Instant /*clock*/) {
    table->add(update, at, definition(), {});
    return true;
  });
}

}  // namespace weir
