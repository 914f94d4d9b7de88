// The part of Pipeline that runs one stage.
#include <iterator>

#include "executor/column/retractions.h"
#include "executor/dataflow/pipeline.h"

namespace weir {
namespace {

/// Fewer rows than this cost less to handle than to share out.
constexpr size_t small_epoch_rows = 2048;

/// A small output comes as a few rows from each key group. It is cheap to put those in one batch, in order of time.
std::vector<Batch> tidied(std::vector<Batch> batches, const Aggregate* aggregate, size_t batch_rows) {
  if (batches.size() < 2 || count_rows(batches) > small_epoch_rows) return batches;
  if (aggregate == nullptr || !aggregate->window.has_bounds()) return gather(batches, locate_rows(batches), batch_rows);
  return sorted_by(batches, aggregate->keys.size() + 1, batch_rows);
}

/// Thrown when the steps that have no state turn a part of the input into more than fits. They are run again on less.
struct TooManyRows : std::exception {};

}  // namespace

/// One stage in one epoch. It never holds more than a bounded amount of rows. Before a step with state, it keeps to
/// that bound by taking its input in parts; after one, by passing rows on while the step is still giving them.
class Pipeline::StageRun {
 public:
  StageRun(Pipeline& pipeline, Stage& stage, const Emit& emit_part)
      : pipeline_(pipeline), means_(pipeline.means_), stage_(stage), emit_part_(emit_part) {
    const bool retractions_go_first = stage.keyed && stage.keyed->step().takes_retractions_first;
    for (size_t port = 0; port < stage.inlets.size(); ++port) {
      std::vector<Batch> batches = std::exchange(stage.inlets[port].waiting, {});
      for (Batch& batch : retractions_go_first ? retractions_first(std::move(batches)) : std::move(batches))
        input_.push_back({port, retractions_go_first && is_of_retractions(batch), std::move(batch)});
    }
    if (retractions_go_first) std::stable_partition(input_.begin(), input_.end(), std::mem_fn(&Waiting::goes_first));
  }

  /// Returns the rows that it has not passed on.
  std::vector<Batch> run() {
    for (bool is_last = false; !is_last;) {
      means_.cancellation.check();
      std::vector<Waiting> part = take_part();
      HeldRows held(pipeline_.bounds_, means_.home.budget());
      std::vector<Prepared> prepared(part.size());
      try {
        runner().run(part.size(), [&](size_t i) { prepared[i] = prepare(part[i], held); });
      } catch (const TooManyRows&) {
        stage_.rows_at_once = std::max<size_t>(part_rows_ / 4, 1);
        input_.insert(input_.begin(), part.begin(), part.end());
        continue;
      }
      const bool was_cut_short = part_rows_ == stage_.rows_at_once;
      if (was_cut_short && held.would_fit(3 * held.bytes())) stage_.rows_at_once *= 2;
      run_part(part, std::move(prepared));
      is_last = input_.empty();
      if (!is_last && was_cut_short) pass_on({});
    }
    stage_.settled_times = stage_.times;
    return std::move(ready_);
  }

 private:
  struct Waiting {
    size_t port = 0;
    bool goes_first = false;
    Batch batch;
  };
  /// What the steps with no state have made of one batch.
  struct Prepared {
    Output output;
    std::vector<KeyedBatch> keyed;
    /// After each of those steps, and then before the exchange.
    std::vector<size_t> row_counts;
  };

  std::vector<Waiting> take_part() {
    std::vector<Waiting> part;
    part_rows_ = 0;
    while (!input_.empty() && part_rows_ < stage_.rows_at_once &&
           (part.empty() || part[0].goes_first == input_.front().goes_first)) {
      const Rows rows = input_.front().batch.rows();
      const size_t taken = std::min(rows.size(), stage_.rows_at_once - part_rows_);
      part_rows_ += taken;
      if (taken == rows.size()) {
        part.push_back(std::move(input_.front()));
        input_.pop_front();
      } else {
        const auto middle = rows.begin() + static_cast<ptrdiff_t>(taken);
        part.emplace_back(input_.front()).batch.selection = std::vector(rows.begin(), middle);
        input_.front().batch.selection = std::vector(middle, rows.end());
      }
    }
    return part;
  }

  /// Time moves on only with the last part.
  KeyedStage::Times times() const { return input_.empty() ? stage_.times : stage_.settled_times; }

  TaskRunner& runner() {
    constexpr size_t small_state_bytes = size_t{256} << 10U;
    const bool is_large = part_rows_ >= small_epoch_rows || (stage_.keyed && stage_.keyed->is_due(times()) &&
                                                             stage_.keyed->state().bytes() > small_state_bytes);
    return is_large ? means_.pool : inline_;
  }

  /// For text that cannot be made in smaller parts.
  void check_text_fits(size_t bytes) const {
    constexpr size_t always_allowed = size_t{128} << 20U;
    means_.cancellation.check();
    const std::shared_ptr<MemoryBudget> budget = bytes > always_allowed ? means_.home.budget() : nullptr;
    if (budget && bytes > budget->bytes()) throw budget->exceeded("the values that the query needs at once");
  }

  /// Changes nothing but `held`, so it can be done again.
  Prepared prepare(const Waiting& input, HeldRows& held) {
    Prepared prepared;
    size_t counted = 0;
    size_t text_bytes = 0;
    // The columns that came in are there anyway.
    const size_t input_bytes = count_bytes({&input.batch, 1});
    const auto recount = [&](size_t bytes) {
      means_.cancellation.check();
      if (bytes > counted && !held.recount(std::exchange(counted, bytes), bytes) && part_rows_ > 1) throw TooManyRows();
    };
    const TextWatch watch([&](size_t bytes, size_t /*column_bytes*/) {
      recount(text_bytes += bytes);
      if (part_rows_ == 1) check_text_fits(text_bytes);
    });
    Output& output = prepared.output;
    output.on_yield = [&](Output& so_far) {
      recount(std::max(count_bytes(so_far.batches), input_bytes) - input_bytes);
    };
    output.batches.push_back(input.batch);
    for (const auto& step : stage_.inlets[input.port].steps) {
      step.second->time([&] {
        for (Batch& batch : std::exchange(output.batches, {})) step.first->apply(std::move(batch), output);
      });
      prepared.row_counts.push_back(count_rows(output.batches));
    }
    output.yield();
    output.on_yield = nullptr;
    prepared.row_counts.push_back(count_rows(output.batches));
    if (!stage_.keyed) return prepared;
    recount(counted + prepared.row_counts.back() * sizeof(KeyedRow));
    const Exchange& exchange = stage_.keyed->step().exchanges[input.port];
    pipeline_.meters_of(*stage_.step).exchange.time([&] {
      for (Batch& batch : std::exchange(output.batches, {}))
        prepared.keyed.emplace_back(exchange.split(std::move(batch), output.errors)).port = input.port;
    });
    return prepared;
  }

  void run_part(std::span<const Waiting> part, std::vector<Prepared> prepared) {
    std::vector<Batch> batches;
    std::vector<KeyedBatch> keyed;
    for (size_t i = 0; i < part.size(); ++i) {
      const auto& steps = stage_.inlets[part[i].port].steps;
      for (size_t step = 0; step < steps.size(); ++step) steps[step].second->count(prepared[i].row_counts[step]);
      if (stage_.keyed) pipeline_.meters_of(*stage_.step).exchange.count(prepared[i].row_counts.back());
      collect(std::move(prepared[i].output), batches);
      std::ranges::move(prepared[i].keyed, std::back_inserter(keyed));
    }
    if (stage_.keyed) batches = run_keyed(keyed);
    if (stage_.sorter) batches = run_sorter(std::move(batches));
    add_to_ready(std::move(batches));
    if (means_.on_spill && !part.empty() && has_spilled()) means_.on_spill();
  }

  bool has_spilled() const {
    return stage_.sorter ? stage_.sorter->has_spilled()
                         : stage_.keyed && (stage_.keyed->postponed() != nullptr || stage_.keyed->state().is_large());
  }

  void collect(Output output, std::vector<Batch>& batches) {
    std::ranges::move(output.batches, std::back_inserter(batches));
    std::ranges::move(output.late, std::back_inserter(pipeline_.late_));
    pipeline_.counters_.late_rows += output.late_rows;
    pipeline_.counters_.errors.add(output.errors);
    pipeline_.counters_.omissions.add(output.omissions);
  }

  void add_to_ready(std::vector<Batch> batches) {
    if (stage_.step != nullptr) pipeline_.meters_of(*stage_.step).own.count(count_rows(batches));
    std::ranges::move(batches, std::back_inserter(ready_));
  }

  /// Runs the later stages on these rows, after those that were ready. Any task may call it.
  void pass_on(std::vector<Batch> batches) {
    const std::lock_guard lock(passing_on_);
    const TextWatch unwatched({});
    add_to_ready(std::move(batches));
    if (!ready_.empty()) emit_part_({std::exchange(ready_, {}), stage_.output_time});
  }

  /// An output whose rows are passed on whenever `held` has too many. With none, it keeps them all.
  Output bounded_output(HeldRows* held) {
    Output output;
    output.terms = pipeline_.terms_;
    output.on_yield = [this, held, seen = size_t{0}, bytes = size_t{0}](Output& so_far) mutable {
      means_.cancellation.check();
      if (held == nullptr || seen == so_far.batches.size()) return;
      const size_t more = count_bytes(std::span(so_far.batches).subspan(std::exchange(seen, so_far.batches.size())));
      bytes += more;
      if (held->recount(0, more)) return;
      pass_on(std::exchange(so_far.batches, {}));
      held->recount(std::exchange(bytes, 0), seen = 0);
    };
    return output;
  }

  std::vector<Batch> run_sorter(std::vector<Batch> input) {
    HeldRows held(pipeline_.bounds_, means_.home.budget());
    Output output = bounded_output(&held);
    pipeline_.meters_of(*stage_.step).own.time([&] {
      stage_.sorter->run(std::move(input), times()[0].ended(), output);
    });
    return std::move(output.batches);
  }

  std::vector<Batch> run_keyed(std::span<const KeyedBatch> input) {
    KeyedStage& keyed = *stage_.keyed;
    HeldRows held(pipeline_.bounds_, means_.home.budget());
    const bool has_ended = std::ranges::all_of(times(), &Frontier::ended);
    const bool is_postponing = keyed.postponed() != nullptr;
    if (is_postponing) keyed.postponed()->add(input, times(), runner());
    if (is_postponing && !has_ended) return {};
    std::vector<Output> outputs(keyed.group_count());
    const bool is_large = keyed.state().is_large();
    const auto run_group = [&](size_t group) {
      const TextWatch watch([this](size_t /*bytes*/, size_t column_bytes) { check_text_fits(column_bytes / 2); });
      outputs[group] = bounded_output(keyed.step().moves_rows ? nullptr : &held);
      is_postponing ? keyed.catch_up(group, times(), outputs[group])
                    : keyed.run_group(group, input, times(), outputs[group]);
      if (is_large) keyed.state().relieve_shard(group);
    };
    // Closing windows reads their state back. If that is large, only a few key groups may have theirs at a time.
    const size_t most_at_once = is_large && keyed.is_due(times()) ? 2 : outputs.size();
    MeteredRunner(is_postponing ? inline_ : runner(), pipeline_.meters_of(*stage_.step).own)
        .run(std::min(most_at_once, outputs.size()), [&](size_t first) {
          for (size_t group = first; group < outputs.size(); group += most_at_once) run_group(group);
        });
    if (means_.may_postpone && !has_ended && !stage_.step->lifetime && keyed.can_postpone() &&
        keyed.state().needs_relief())
      keyed.start_postponing();
    keyed.state().relieve(means_.pool);

    std::vector<Batch> batches;
    for (Output& output : outputs) collect(std::move(output), batches);
    if (keyed.step().moves_rows) std::ranges::stable_partition(batches, is_of_retractions);
    if (pipeline_.timeline_ && &stage_ == pipeline_.windowing_)
      pipeline_.timeline_->add(input, pipeline_.late_, stage_.times[0].clock);
    if (keyed.step().passes_rows_on) return batches;
    return tidied(std::move(batches), stage_.aggregate(), means_.batch_rows);
  }

  Pipeline& pipeline_;
  const Means& means_;
  Stage& stage_;
  const Emit& emit_part_;
  InlineRunner inline_;
  std::deque<Waiting> input_;
  size_t part_rows_ = 0;
  std::mutex passing_on_;
  std::vector<Batch> ready_;
};

std::vector<Batch> Pipeline::run_stage(Stage& stage, const Emit& emit_part) {
  return StageRun(*this, stage, emit_part).run();
}

}  // namespace weir
