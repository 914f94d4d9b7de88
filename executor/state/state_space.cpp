#include "executor/state/state_space.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir {
namespace {

void add_tables(StateShard& shard, std::vector<StateTable*>& tables) {
  for (PanedTable& paned : shard.tables()) {
    for (auto& [pane, table] : paned.panes) tables.push_back(&table);
  }
}

template <class Measure>
size_t sum_over(std::deque<StateShard>& shards, Measure measure) {
  size_t total = 0;
  for (StateShard& shard : shards) {
    for (const PanedTable& paned : shard.tables()) {
      for (const auto& [pane, table] : paned.panes) total += measure(table);
    }
  }
  return total;
}

}  // namespace

StateSpace::StateSpace(const StateHome& home, size_t shards) : home_(home) {
  for (size_t index = 0; index < shards; ++index)
    shards_.emplace_back(home.below(std::string(1, static_cast<char>(index))));
}

std::vector<StateTable*> StateSpace::tables() const {
  std::vector<StateTable*> all;
  for (StateShard& shard : shards_) add_tables(shard, all);
  return all;
}

size_t StateSpace::resident_bytes() const {
  return sum_over(shards_, [](const StateTable& table) { return table.bytes(); });
}

size_t StateSpace::bytes() const {
  return sum_over(shards_, [](const StateTable& table) { return table.bytes() + table.evicted_bytes(); });
}

std::string StateSpace::layout_signature() const {
  std::string text = fmt::format("groups={} tables=", shards_.size());
  for (const PanedTable& table : shards_.front().tables()) {
    const StateLayout& layout = table.layout;
    if (table.is_overflow) continue;
    text += fmt::format("({} bytes, {} blobs, {} sets{})", layout.field_bytes, layout.blobs, layout.member_sets,
                        layout.timed ? ", timed" : "");
  }
  return text;
}

bool StateSpace::needs_relief() const {
  // A small owner would pay for a write and free next to nothing.
  constexpr size_t least_share = 256;
  return home_.store && home_.store->is_over_budget() && resident_bytes() > home_.store->memory_bytes() / least_share;
}

void StateSpace::relieve() {
  InlineRunner runner;
  relieve(runner);
}

void StateSpace::relieve(TaskRunner& runner) {
  if (!needs_relief()) return;
  std::vector<StateTable*> all = tables();
  std::ranges::sort(all, std::greater{}, &StateTable::bytes);
  std::atomic<size_t> next = 0;
  runner.run(runner.threads(), [&](size_t /*thread*/) {
    for (size_t i = next++; i < all.size(); i = next++) {
      if (all[i]->bytes() == 0 || home_.store->resident_bytes() <= home_.store->memory_bytes() / 8 * 7 ||
          !all[i]->try_to_evict())
        return;
    }
  });
}

void StateSpace::relieve_shard(size_t shard) {
  std::vector<StateTable*> own;
  add_tables(shards_[shard], own);
  for (StateTable* table : own) {
    if (home_.store->is_over_budget() && table->bytes() > 0) table->try_to_evict();
  }
}

void StateSpace::evict() {
  for (StateTable* table : tables()) table->try_to_evict();
}

void StateSpace::reload(size_t shard) {
  std::vector<StateTable*> own;
  add_tables(shards_[shard], own);
  for (StateTable* table : own) table->reload();
}

void StateSpace::save(const BatchSink& sink, TaskRunner& runner) {
  const std::vector<StateTable*> all = tables();
  runner.run(all.size(), [&](size_t index) { all[index]->save(sink); });
}

void StateSpace::restore() {
  for (StateTable* table : tables()) table->clear();
  const auto cursor = home_.store->for_reading().scan(home_.prefix, "");
  for (size_t count = 1; cursor->next(); ++count) {
    ByteReader key(cursor->key().substr(home_.prefix.size()));
    const size_t shard = key.fixed<uint8_t>();
    const size_t table = key.fixed<uint8_t>();
    const auto number = [&key] { return static_cast<int64_t>(unsorted(key.raw(sizeof(int64_t)).data())); };
    const Pane pane{number(), number()};
    if (shard >= shards_.size() || table >= shards_[shard].tables().size()) throw DamagedRecord();
    shards_[shard].tables()[table].open(pane).restore(key.rest(), cursor->value());
    if (count % StateTable::chunk_entries == 0) relieve();
  }
  for (StateTable* table : tables()) table->finish_restoring();
  relieve();
}

}  // namespace weir
