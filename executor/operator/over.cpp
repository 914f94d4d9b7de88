#include "executor/aggregate/accumulators.h"
#include "executor/expression/packing.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// What the key groups of one step share. It never changes.
struct OverFunctions {
  explicit OverFunctions(const Over& plan) : accumulators(plan.calls, plan.rows || plan.range) {
    for (const AggregateCall& call : plan.calls) {
      add_input(input_of(call).value_or(Expr::constant(int64_t{1}, {TypeKind::boolean})));
      results.push_back(call.type.storage());
    }
    for (const Lag& lag : plan.lags) {
      add_input(lag.value);
      fallbacks.push_back(compile(lag.fallback));
      results.push_back(lag.value.type.storage());
      longest_lag = std::max(longest_lag, lag.rows);
    }
  }

  void add_input(const Expr& input) {
    inputs.push_back(compile(input));
    input_storages.push_back(input.type.storage());
  }

  Accumulators accumulators;
  /// One for each call, and then for each lag.
  std::vector<EvaluatorPtr> inputs;
  std::vector<Storage> input_storages;
  std::vector<Storage> results;
  std::vector<EvaluatorPtr> fallbacks;
  int64_t longest_lag = 0;
};

/// A key's rows wait in a set until their time has passed, and are then taken in order. Its entry has the aggregates
/// of the present frame. The inputs of the rows that have still to leave the frame, or that a lag can reach, are
/// entries of another table, by their number.
class OverOperator final : public KeyedOperator {
 public:
  OverOperator(const Over& plan, const OverFunctions& functions, const StepPlace& place, StateShard& state)
      : plan_(plan),
        functions_(functions),
        place_(place),
        layout_(key_layout()),
        waiting_(layout_.add_member_set()),
        numbers_(layout_.add_field<Numbers>()),
        past_layout_{.key_bytes = layout_.key_bytes + sizeof(int64_t)},
        past_inputs_(past_layout_.add_blob()),
        past_time_(past_layout_.add_field<Instant>()),
        keys_(state.declare(layout_)),
        past_(state.declare(past_layout_)),
        writer_(plan.input, place.input_leaves(), place.batch_rows) {}

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    for (Row i = begin; i < end; ++i) {
      const KeyedRow& row = input.rows[i];
      if (is_late(row, plan_.input, plan_.lateness)) {
        late_.push_back(i);
        continue;
      }
      const EntryId entry = keys_.insert(input.key(row), row.hash).entry;
      const Instant due = row.time + plan_.input.expiry.value().kept_for;
      append_bytes(buffer_.assign(input.inputs[0]->values<std::string_view>()[i]), due);
      keys_.add_member(entry, waiting_, buffer_, 1);
      keys_.schedule(entry, due);
    }
    report_late(place_.late(), input, late_, out);
  }

  void advance(Frontier time, Output& out) override {
    visit_due(keys_, true, time, [&](std::span<const EntryId> entries) {
      std::vector<Instant> next_rows(entries.size());
      std::ranges::transform(entries, next_rows.begin(), [&](EntryId entry) { return take_ready(entry, time.seal); });
      compute(out);
      for (size_t i = 0; i < entries.size() && !time.ended(); ++i) wait_or_forget(entries[i], next_rows[i], time.seal);
      past_.relieve();
      out.yield();
    });
    if (time.ended()) past_.clear();
  }

  Instant next_due() const override { return keys_.next_due(); }

 private:
  /// Rows are numbered from 0 for each key.
  struct Numbers {
    int64_t next;
    int64_t first_in_frame;
    int64_t first_kept;
    /// When the latest was due.
    Instant latest;
  };

  /// Some of the rows that are ready, and what is computed for them.
  struct Part {
    Batch batch;
    std::vector<ColumnPtr> inputs{};
    std::vector<ColumnPtr> fallbacks{};
    EncodedRows encoded_inputs{};
    EncodedRows peer_keys{};
    std::vector<Column> results{};
  };

  struct ReadyRow {
    EntryId entry;
    Part* part = nullptr;
    Row row = 0;

    std::string_view peer_key() const { return part->peer_keys[row]; }
  };

  StateLayout key_layout() const {
    StateLayout layout = functions_.accumulators.layout();
    layout.key_bytes = layout_keyed_by(plan_.input).key_bytes;
    layout.timed = true;
    return layout;
  }

  /// Returns when the next of the others is due.
  Instant take_ready(EntryId entry, Instant seal) {
    std::vector<std::string> rows;
    const Instant next = take_due_members({&keys_, entry}, waiting_, seal, rows);
    std::ranges::sort(rows);
    for (const std::string_view row : rows) {
      writer_.add(values_of_record(row.substr(0, row.size() - sizeof(Instant))), RowState::final);
      ready_.push_back({entry});
    }
    if (rows.empty()) return next;
    Numbers numbers = keys_.get(entry, numbers_);
    numbers.latest = due_of_member(rows.back());
    keys_.set(entry, numbers_, numbers);
    return next;
  }

  Part prepare(Batch rows, ValueErrors& errors) const {
    Part part{std::move(rows)};
    const Batch& batch = part.batch;
    std::vector<const Column*> columns;
    columns.reserve(functions_.inputs.size());
    for (const EvaluatorPtr& input : functions_.inputs)
      columns.push_back(part.inputs.emplace_back(input->evaluate(batch, batch.rows(), errors)).get());
    part.encoded_inputs = {columns, batch.rows(), Encoding::exact};
    columns.clear();
    for (const SortKey& key : std::span(plan_.order).first(plan_.peer_keys))
      columns.push_back(batch.columns[key.leaf].get());
    part.peer_keys = {columns, batch.rows(), Encoding::key};
    for (const EvaluatorPtr& fallback : functions_.fallbacks)
      part.fallbacks.push_back(fallback->evaluate(batch, batch.rows(), errors));
    for (const Storage storage : functions_.results) part.results.emplace_back(storage, batch.size);
    return part;
  }

  void compute(Output& out) {
    std::deque<Part> parts;
    auto unplaced = ready_.begin();
    for (Batch& batch : writer_.take()) {
      Part& part = parts.emplace_back(prepare(std::move(batch), out.errors));
      for (const Row row : part.batch.rows()) {
        *unplaced = {unplaced->entry, &part, row};
        ++unplaced;
      }
    }
    for (auto first = ready_.begin(), last = first; first != ready_.end(); first = last) {
      last = std::find_if(first, ready_.end(), [&](const ReadyRow& row) {
        return row.entry != first->entry || row.peer_key() != first->peer_key();
      });
      take_peers({first, last}, out.errors);
    }
    ready_.clear();
    for (Part& part : parts) {
      for (Column& result : part.results) part.batch.columns.push_back(share(std::move(result)));
      out.batches.push_back(std::move(part.batch));
    }
  }

  std::string_view past_key(EntryId entry, int64_t number) {
    append_bytes(buffer_.assign(keys_.key(entry)), number);
    return buffer_;
  }

  /// Columns of one row.
  std::vector<ColumnPtr> inputs_of(EntryId past_row) const {
    return decoded_columns(functions_.input_storages, 1,
                           [&](Row /*row*/) { return past_.blob(past_row, past_inputs_); });
  }

  Instant range_time_of(const ReadyRow& ready) const {
    return instant_at(plan_.range ? ready.part->batch.columns[plan_.range_time]->values<int64_t>()[ready.row] : 0);
  }

  void take_peers(std::span<const ReadyRow> peers, ValueErrors& errors) {
    const StateRef group{&keys_, peers[0].entry};
    Numbers numbers = group.get(numbers_);
    const bool is_bounded = plan_.rows || plan_.range;
    for (const ReadyRow& ready : peers) {
      functions_.accumulators.add(ready.part->inputs, std::array{Update{group, ready.row}});
      if (is_bounded || !plan_.lags.empty()) {
        const EntryId past_row = past_.insert(past_key(group.entry, numbers.next)).entry;
        past_.set_blob(past_row, past_inputs_, ready.part->encoded_inputs[ready.row]);
        past_.set(past_row, past_time_, range_time_of(ready));
      }
      write_lags(ready, numbers.next++);
    }
    const Instant oldest = delayed(range_time_of(peers[0]), plan_.range.value_or(Duration{}));
    for (; is_bounded; ++numbers.first_in_frame) {
      const EntryId first = past_.find_existing(past_key(group.entry, numbers.first_in_frame));
      if (plan_.rows ? numbers.next - 1 - numbers.first_in_frame <= *plan_.rows
                     : past_.get(first, past_time_) >= oldest)
        break;
      functions_.accumulators.add(inputs_of(first), std::array{Update{group, 0, -1}});
    }
    if (is_bounded || !plan_.lags.empty())
      forget_before(group.entry,
                    std::min(is_bounded ? numbers.first_in_frame : numbers.next, numbers.next - functions_.longest_lag),
                    numbers);
    group.set(numbers_, numbers);
    for (const ReadyRow& ready : peers)
      functions_.accumulators.finish({&group, 1}, ready.part->results, ready.row, errors);
  }

  void write_lags(const ReadyRow& ready, int64_t number) {
    for (size_t i = 0; i < plan_.lags.size(); ++i) {
      const size_t column = plan_.calls.size() + i;
      Column& result = ready.part->results[column];
      if (number < plan_.lags[i].rows) {
        result.copy_from(*ready.part->fallbacks[i], {&ready.row, 1});
      } else {
        result.gather_from(*inputs_of(past_.find_existing(past_key(ready.entry, number - plan_.lags[i].rows)))[column],
                           all_rows(1), ready.row);
      }
    }
  }

  void forget_before(EntryId entry, int64_t first_kept, Numbers& numbers) {
    for (; numbers.first_kept < first_kept; ++numbers.first_kept)
      past_.erase(past_.find_existing(past_key(entry, numbers.first_kept)));
  }

  /// Only a range of time ever leaves a key with nothing to remember. Windows' ends can be two hours further apart than
  /// their starts.
  void wait_or_forget(EntryId entry, Instant next_row, Instant seal) {
    if (next_row != end_of_time) return keys_.schedule(entry, next_row);
    if (!plan_.range || !plan_.lags.empty()) return;
    Numbers numbers = keys_.get(entry, numbers_);
    const Instant idle =
        numbers.latest + *plan_.range + std::chrono::hours{plan_.range_time == plan_.input.expiry.value().time ? 0 : 2};
    if (seal < idle) return keys_.schedule(entry, idle);
    forget_before(entry, numbers.next, numbers);
    keys_.erase(entry);
  }

  const Over& plan_;
  const OverFunctions& functions_;
  StepPlace place_;
  StateLayout layout_;
  MemberSet waiting_;
  FieldSlot<Numbers> numbers_;
  StateLayout past_layout_;
  BlobSlot past_inputs_;
  FieldSlot<Instant> past_time_;
  StateTable& keys_;
  StateTable& past_;

  // Scratch space, empty between epochs.
  StoredRowWriter writer_;
  std::vector<ReadyRow> ready_;
  std::vector<Row> late_;
  std::string buffer_;
};

}  // namespace

KeyedStep make_keyed_step(const Over& over, const StepPlace& place) {
  const auto functions = std::make_shared<const OverFunctions>(over);
  KeyedStep step{
      {},
      [&over, functions, place](StateShard& state) {
        return std::make_unique<OverOperator>(over, *functions, place, state);
      },
      [&over](std::span<const Frontier> inputs) { return expiry_frontier(inputs, over.lateness, over.basis); },
      [&over](std::span<const Frontier> inputs) { return frontier_after_expiry(inputs, over.lateness, false); },
      over.basis};
  step.exchanges.push_back(exchange_for(
      over.input, {{ranked_record(rankings_of(over.order), kept_columns(over.input, place.input_leaves()))}},
      over.basis == TimeBasis::event));
  return step;
}

}  // namespace weir
