#include "executor/ingest/finite_reader.h"

namespace weir {

FiniteReader::FiniteReader(const StreamDefinition& stream, const FiniteSource& source, const Screener& screener,
                           ArrivalClock& clock, const StateHome& home)
    : source_(source),
      screener_(screener),
      clock_(clock),
      gate_(stream, screener.schema().batch_rows, home),
      arrival_(clock.now().clock) {
  for (const std::string& name : source.partitions()) {
    gate_.watermarks().wake(name, {});
    partitions_.push_back({name});
  }
  if (partitions_.empty()) gate_.watermarks().lift(end_of_time);
  if (stream.event_time) readers_ = partitions_.size();
  // Blocks of the usual size would take too much of a small budget.
  if (home.store && home.store->memory_bytes() < size_t{1} << 30U) readers_ *= 4;
}

void FiniteReader::refill(Gate::Partition index, TaskRunner& runner) {
  Partition& partition = partitions_[index];
  if (!partition.reader) partition.reader = source_.open(partition.name, screener_.schema(), readers_);
  std::optional<DecodedRows> decoded = partition.reader->read(runner);
  arrival_ = clock_.now().clock;
  if (!decoded) {
    partition.reader.reset();
    return gate_.watermarks().raise(index, end_of_time);
  }
  ScreenedRows rows = screener_.screen(std::move(*decoded), clock_.wall(), partition.name, runner);
  std::ranges::move(rows.batches, std::back_inserter(partition.waiting));
  gate_.reject(std::move(rows.rejected));
  notes_.add(rows.notes);
}

std::optional<StreamUpdate> FiniteReader::read(TaskRunner& runner) {
  if (ended_) return std::nullopt;
  while (gate_.watermarks().stream() != end_of_time) {
    const Gate::Partition index = gate_.watermarks().lowest().second;
    Partition& partition = partitions_[index];
    if (partition.waiting.empty()) {
      // Reading can wait on a pipe, so what is known goes out first.
      if (gate_.pending_rows() > 0) break;
      refill(index, runner);
      continue;
    }
    partition.next_row = gate_.admit_while_lowest(partition.waiting.front(), partition.next_row, index, arrival_);
    if (partition.next_row < partition.waiting.front().batch.size) continue;
    partition.waiting.pop_front();
    partition.next_row = 0;
  }
  ended_ = gate_.watermarks().stream() == end_of_time;
  return gate_.take_update({}, {}, arrival_);
}

}  // namespace weir
