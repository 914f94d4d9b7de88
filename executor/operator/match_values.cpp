#include "executor/operator/match_values.h"

namespace weir {
namespace {

std::vector<AggregateCall> calls_by_variable(const MatchTerms& terms, size_t variable_leaf) {
  std::vector<AggregateCall> calls;
  for (const MatchCall& each : terms.calls) {
    AggregateCall& call = calls.emplace_back(each.call);
    if (!each.variable) continue;
    Expr is_own = predicate("=", {Expr::column_at(variable_leaf, {TypeKind::bigint}),
                                  bigint_constant(static_cast<int64_t>(*each.variable))});
    call.filter = call.filter ? conjunction_of({is_own, *call.filter}) : is_own;
  }
  return calls;
}

bool has_any(const std::vector<bool>& leaves, size_t first, size_t count) {
  const auto begin = leaves.begin() + static_cast<ptrdiff_t>(first);
  return std::count(begin, begin + static_cast<ptrdiff_t>(count), true) > 0;
}

}  // namespace

MatchValues::MatchValues(const Match& plan, const MatchTerms& terms, const Schema& input, size_t batch_rows)
    : terms_(terms),
      kept_(plan.input.kept),
      input_(input),
      batch_rows_(batch_rows),
      no_row_(kept_.size(), '\0'),
      calls_(calls_by_variable(terms, input.size())),
      accumulators_(calls_, false),
      totals_(accumulators_.layout()),
      saved_(accumulators_.layout()),
      waiting_rows_(plan.input, input, batch_rows, std::array{Storage::int64}) {
  for (const AggregateCall& call : calls_) {
    const std::optional<Expr> value = input_of(call);
    call_inputs_.push_back(value ? compile(*value) : nullptr);
  }
}

Batch MatchValues::rows_for(std::span<const PathPlace> places, const std::vector<bool>& needed, ValueErrors& errors) {
  Batch batch{places.size(), std::vector<ColumnPtr>(terms_.leaves.size())};
  for (const RowPick& pick : terms_.picks) {
    if (has_any(needed, pick.leaf, input_.size())) add_pick(pick, places, batch);
  }
  if (needed[input_.size()]) {
    Column times(Storage::int64, places.size());
    for (const Row row : batch.rows()) times.set(row, micros_of(places[row].time));
    batch.columns[input_.size()] = share(std::move(times));
  }
  if (std::ranges::any_of(terms_.calls, [&needed](const MatchCall& call) { return needed[call.leaf]; }))
    add_calls(places, batch, errors);
  return batch;
}

void MatchValues::add_pick(const RowPick& pick, std::span<const PathPlace> places, Batch& batch) const {
  std::vector<Column> columns;
  columns.reserve(kept_.size());
  for (const size_t leaf : kept_) columns.emplace_back(input_[leaf].type.storage(), places.size());
  for (Row row = 0; const auto& [rows, start, path, time] : places) {
    const std::optional<uint32_t> found = path->find(pick);
    decode_row(found ? (*rows)[start + *found].values : no_row_, columns, row++);
  }
  for (size_t i = 0; i < kept_.size(); ++i) batch.columns[pick.leaf + kept_[i]] = share(std::move(columns[i]));
}

/// Paths that have forked share an entry, so each gets a new one.
void MatchValues::add_calls(std::span<const PathPlace> places, Batch& batch, ValueErrors& errors) {
  constexpr size_t most_bytes = size_t{4} << 20U;
  if (totals_.bytes() > most_bytes) clear();
  std::vector<StateRef> groups;
  std::vector<Merge> merges;
  for (const PathPlace& place : places) {
    PatternPath& path = *place.path;
    const StateRef group = groups.emplace_back(StateRef{&totals_, totals_.append()});
    path.generation == generation_ ? merges.push_back({{&totals_, path.totals}, group}) : void(path.totalled = 0);
    path.totals = group.entry;
    path.generation = generation_;
  }
  accumulators_.merge(merges);
  for (const auto& [rows, start, path, time] : places) {
    for (auto run = std::ranges::upper_bound(path->runs, path->totalled, {}, &PatternPath::Run::end);
         run != path->runs.end(); ++run) {
      for (; path->totalled < run->end; ++path->totalled) {
        const Row row = waiting_rows_.add((*rows)[start + path->totalled].values, RowState::final);
        waiting_rows_.further()[0].set(row, int64_t{run->variable});
        updates_.push_back({{&totals_, path->totals}, row});
        if (updates_.size() == batch_rows_) add_waiting_rows(errors);
      }
    }
  }
  add_waiting_rows(errors);
  std::vector<Column> results;
  results.reserve(calls_.size());
  for (const AggregateCall& call : calls_) results.emplace_back(call.type.storage(), places.size());
  accumulators_.finish(groups, results, 0, errors);
  for (size_t i = 0; i < results.size(); ++i) batch.columns[terms_.calls[i].leaf] = share(std::move(results[i]));
}

void MatchValues::add_waiting_rows(ValueErrors& errors) {
  for (const Batch& rows : waiting_rows_.take()) {
    std::vector<ColumnPtr> inputs;
    inputs.reserve(call_inputs_.size());
    for (const EvaluatorPtr& input : call_inputs_)
      inputs.push_back(input ? input->evaluate(rows, rows.rows(), errors) : nullptr);
    accumulators_.add(inputs, updates_);
  }
  updates_.clear();
}

std::vector<MatchValues::Saved> MatchValues::save(std::span<const PatternPath> paths) {
  std::vector<Saved> saved;
  std::vector<Merge> merges;
  for (const PatternPath& path : paths) {
    const bool has_totals = path.generation == generation_;
    std::string key;
    append_bytes(key, ++saved_count_);
    saved.push_back({saved_.insert(key).entry, has_totals ? path.totalled : 0});
    if (has_totals) merges.push_back({{&totals_, path.totals}, {&saved_, saved.back().entry}});
  }
  accumulators_.merge(merges);
  return saved;
}

void MatchValues::restore(std::span<const Saved> saved, std::span<PatternPath> paths) {
  std::vector<Merge> merges;
  for (size_t i = 0; i < saved.size(); ++i) {
    paths[i].totals = totals_.append();
    paths[i].totalled = saved[i].rows;
    paths[i].generation = generation_;
    merges.push_back({{&saved_, saved[i].entry}, {&totals_, paths[i].totals}});
  }
  accumulators_.merge(merges);
  for (const Saved& each : saved) saved_.erase(each.entry);
}

void MatchValues::clear() {
  totals_.clear();
  ++generation_;
}

}  // namespace weir
