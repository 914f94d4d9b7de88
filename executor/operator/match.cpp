#include <deque>
#include <unordered_map>

#include "executor/expression/packing.h"
#include "executor/operator/keyed_step.h"
#include "executor/operator/match_values.h"

namespace weir {
namespace {

/// An expression over some `MatchTerms`.
struct MatchExpression {
  MatchExpression(const std::optional<Expr>& expr, const MatchTerms& terms)
      : evaluator(expr ? compile(*expr) : nullptr), reads(terms.leaves.size()) {
    if (expr) for_each_column(*expr, [this](size_t leaf) { reads[leaf] = true; });
  }

  EvaluatorPtr evaluator;
  std::vector<bool> reads;
};

/// What the key groups of one step share. It never changes.
struct MatchExpressions {
  explicit MatchExpressions(const Match& plan) : measured(plan.measured.leaves.size()) {
    for (const PatternVariable& variable : plan.variables) tests.emplace_back(variable.match_test, plan.tested);
    for (const std::optional<Expr>& column : plan.columns) {
      columns.emplace_back(column, plan.measured);
      if (column) for_each_column(*column, [this](size_t leaf) { measured[leaf] = true; });
    }
  }

  std::vector<MatchExpression> tests;
  std::vector<MatchExpression> columns;
  std::vector<bool> measured;
};

/// A key's rows wait in a set until their time has passed. Its entry has its search, and the rows that this still
/// needs. The searches of many keys take turns, so that their tests are computed together.
class MatchOperator final : public KeyedOperator {
 public:
  MatchOperator(const Match& plan, const MatchExpressions& expressions, const StepPlace& place, StateShard& state)
      : plan_(plan),
        expressions_(expressions),
        place_(place),
        layout_(layout_keyed_by(plan.input)),
        waiting_(layout_.add_member_set()),
        search_(layout_.add_blob()),
        heads_(layout_.add_blob()),
        values_(layout_.add_blob()),
        keys_(state.declare(layout_)),
        tested_(plan, plan.tested, place.input_leaves(), place.batch_rows),
        measured_(plan, plan.measured, place.input_leaves(), place.batch_rows),
        questions_(plan.variables.size()) {}

  void expect(std::span<const Frontier> inputs) override {
    seal_ = expiry_frontier(inputs, plan_.lateness, plan_.basis).seal;
  }

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      if (is_late(row, plan_.input, plan_.lateness)) {
        late_.push_back(i);
        continue;
      }
      uint64_t passes = 0;
      for (size_t variable = 0; variable < plan_.variables.size(); ++variable) {
        if (const ColumnPtr& test = input.inputs[1 + variable]; !test || test->is_true(i))
          passes |= uint64_t{1} << variable;
      }
      add(input.key(row), row.hash, {row.time, passes, input.inputs[0]->values<std::string_view>()[i]});
    }
    report_late(place_.late(), input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    visit_due(keys_, true, time, [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        open(entry, time.seal);
        if (open_rows_ >= max_batch_rows) run_searches(time.seal, out);
      }
      run_searches(time.seal, out);
    });
    ready_.clear();
  }

  void resume(Frontier /*time*/) override {
    saved_totals_.clear();
    tested_.drop_saved();
  }

  Instant next_due() const override { return keys_.next_due(); }

 private:
  struct OpenKey {
    EntryId entry;
    PatternSearch search;
    /// When its next waiting row is due.
    Instant next_row;
  };

  Duration kept_for() const { return plan_.input.expiry.value().kept_for; }

  /// Until a row is given to a search, its `values` are its whole record. One that need not wait is never stored.
  void add(std::string_view key, uint32_t hash, const PatternRow& row) {
    const Instant due = row.time + kept_for();
    if (due <= seal_) {
      std::vector<PatternRow>& rows = ready_[key];
      if (rows.empty()) keys_.schedule(keys_.insert(key, hash).entry, due);
      return rows.push_back(row);
    }
    const EntryId entry = keys_.insert(key, hash).entry;
    append_bytes(buffer_.assign(row.values), row.passes);
    append_bytes(buffer_, due);
    keys_.add_member(entry, waiting_, buffer_, 1);
    keys_.schedule(entry, due);
  }

  void open(EntryId entry, Instant seal) {
    std::vector<PatternRow> rows;
    if (auto found = ready_.extract(keys_.key(entry))) rows = std::move(found.mapped());
    std::vector<std::string>& waited = waited_.emplace_back();
    const Instant next_row = take_due_members({&keys_, entry}, waiting_, seal, waited);
    for (const std::string_view stored : waited) {
      const size_t size = stored.size() - sizeof(uint64_t) - sizeof(Instant);
      rows.push_back({due_of_member(stored) - kept_for(), load<uint64_t>(&stored[size]), stored.substr(0, size)});
    }
    const auto order = [](const PatternRow& row) { return std::pair{row.time, row.values}; };
    if (!std::ranges::is_sorted(rows, {}, order)) std::ranges::sort(rows, {}, order);
    for (PatternRow& row : rows) row.values = values_of_record(row.values);
    open_rows_ += rows.size();
    open_.push_back(
        {entry,
         {plan_, {keys_.blob(entry, heads_), keys_.blob(entry, values_), std::move(rows)}, keys_.blob(entry, search_)},
         next_row});
    if (saved_totals_.empty()) return;
    if (const auto saved = saved_totals_.extract(std::string(keys_.key(entry))))
      tested_.restore(saved.mapped(), open_.back().search.paths());
  }

  void run_searches(Instant seal, Output& out) {
    std::vector<PatternSearch*> running;
    running.reserve(open_.size());
    for (OpenKey& key : open_) running.push_back(&key.search);
    while (!running.empty()) {
      std::erase_if(running, [&](PatternSearch* search) { return !take_turn(*search, seal, out); });
      for (size_t variable = 0; variable < questions_.size(); ++variable) answer(variable, out);
      out.yield();
    }
    give_matches(out);
    for (OpenKey& key : open_) {
      save_totals(key);
      close(key);
    }
    open_.clear();
    waited_.clear();
    open_rows_ = 0;
    tested_.clear();
  }

  /// Returns whether the search needs another.
  bool take_turn(PatternSearch& search, Instant seal, Output& out) {
    const bool goes_on = search.run(seal);
    for (PatternSearch::Found& found : search.found()) {
      matches_.push_back({&search.rows(), found.start, &match_paths_.emplace_back(std::move(found.path)), found.time});
      if (matches_.size() == place_.batch_rows) give_matches(out);
    }
    search.found().clear();
    for (PatternPath& path : search.is_asking() ? search.paths() : std::span<PatternPath>{}) {
      const size_t variable = plan_.program.states[path.state].variable;
      if (!path.has_failed && plan_.variables[variable].match_test)
        questions_[variable].push_back({&search.rows(), search.start(), &path});
    }
    return goes_on;
  }

  void answer(size_t variable, Output& out) {
    const MatchExpression& test = expressions_.tests[variable];
    for (std::span<const PathPlace> rest = questions_[variable]; !rest.empty();) {
      const Batch batch =
          tested_.rows_for(rest.first(std::min(rest.size(), place_.batch_rows)), test.reads, out.errors);
      const ColumnPtr holds = test.evaluator->evaluate(batch, batch.rows(), out.errors);
      for (const Row row : batch.rows()) rest[row].path->has_failed = !holds->is_true(row);
      rest = rest.subspan(batch.size);
    }
    questions_[variable].clear();
  }

  void give_matches(Output& out) {
    if (matches_.empty()) return;
    // What a path knows of its aggregates is of those in the tests.
    for (PatternPath& path : match_paths_) path.generation = 0;
    const Batch terms = measured_.rows_for(matches_, expressions_.measured, out.errors);
    Batch rows{terms.size};
    for (const MatchExpression& column : expressions_.columns)
      rows.columns.push_back(column.evaluator ? column.evaluator->evaluate(terms, terms.rows(), out.errors) : nullptr);
    matches_.clear();
    match_paths_.clear();
    measured_.clear();
    out.give({std::move(rows)});
  }

  void save_totals(OpenKey& key) {
    constexpr size_t least_rows = 256;
    const std::span<const PatternPath> paths = key.search.paths();
    if (!plan_.tested.calls.empty() && !paths.empty() && paths[0].size() >= least_rows)
      saved_totals_.emplace(keys_.key(key.entry), tested_.save(paths));
  }

  void close(const OpenKey& key) {
    const auto& [entry, search, next_row] = key;
    const PatternRows& rows = search.rows();
    if (search.start() == rows.size() && next_row == end_of_time) return keys_.erase(entry);
    if (const Instant due = std::min(next_row, search.deadline()); due != end_of_time) keys_.schedule(entry, due);
    // The stored rows are written anew only once half of them are no longer needed.
    const bool keeps_stored = 2 * search.start() < rows.stored();
    const size_t dropped = keeps_stored ? 0 : search.start();
    const size_t kept_heads = keeps_stored ? keys_.blob(entry, heads_).size() : 0;
    const size_t kept_values = keeps_stored ? keys_.blob(entry, values_).size() : 0;
    std::string heads;
    buffer_.clear();
    for (size_t number = keeps_stored ? rows.stored() : dropped; number < rows.size(); ++number) {
      const PatternRow row = rows[number];
      append_bytes(heads, PatternRows::Head{row.time, row.passes, kept_values + buffer_.append(row.values).size()});
    }
    std::ranges::copy(heads, keys_.resize_blob(entry, heads_, kept_heads + heads.size()).subspan(kept_heads).begin());
    std::ranges::copy(buffer_,
                      keys_.resize_blob(entry, values_, kept_values + buffer_.size()).subspan(kept_values).begin());
    keys_.set_blob(entry, search_, search.store(dropped));
  }

  const Match& plan_;
  const MatchExpressions& expressions_;
  StepPlace place_;
  StateLayout layout_;
  MemberSet waiting_;
  BlobSlot search_;
  BlobSlot heads_;
  BlobSlot values_;
  StateTable& keys_;
  MatchValues tested_;
  MatchValues measured_;
  /// By key, for the long partial matches. They can be computed again, so no checkpoint has them.
  std::unordered_map<std::string, std::vector<MatchValues::Saved>> saved_totals_;

  // Scratch space, empty between epochs. It refers to the epoch's input.
  Instant seal_ = start_of_time;
  std::unordered_map<std::string_view, std::vector<PatternRow>> ready_;
  std::vector<OpenKey> open_;
  size_t open_rows_ = 0;
  std::deque<std::vector<std::string>> waited_;
  /// By variable.
  std::vector<std::vector<PathPlace>> questions_;
  std::vector<PathPlace> matches_;
  std::deque<PatternPath> match_paths_;
  std::vector<Row> late_;
  std::string buffer_;
};

}  // namespace

KeyedStep make_keyed_step(const Match& match, const StepPlace& place) {
  const auto expressions = std::make_shared<const MatchExpressions>(match);
  KeyedStep step{
      {},
      [&match, expressions, place](StateShard& state) {
        return std::make_unique<MatchOperator>(match, *expressions, place, state);
      },
      [&match](std::span<const Frontier> inputs) { return expiry_frontier(inputs, match.lateness, match.basis); },
      [&match](std::span<const Frontier> inputs) { return frontier_after_expiry(inputs, match.lateness, false); },
      match.basis};
  std::vector<std::optional<Expr>> computed{
      ranked_record(rankings_of(match.order), kept_columns(match.input, place.input_leaves()))};
  for (const PatternVariable& variable : match.variables) computed.push_back(variable.row_test);
  step.exchanges.push_back(exchange_for(match.input, computed, match.basis == TimeBasis::event));
  return step;
}

}  // namespace weir
