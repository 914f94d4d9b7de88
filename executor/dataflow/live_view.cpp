#include "executor/dataflow/live_view.h"

#include <fmt/core.h>

#include "parser/value/size_text.h"

namespace weir {
namespace {

bool has_processing_time_window(const PhysicalPlan& plan) {
  return std::ranges::any_of(plan.steps, [](const Step& step) {
    const auto* aggregate = std::get_if<Aggregate>(&step.operation);
    const auto* over = std::get_if<Over>(&step.operation);
    return (aggregate != nullptr ? aggregate->basis
            : over != nullptr    ? over->basis
                                 : TimeBasis::none) == TimeBasis::processing;
  });
}

/// No one can ever ask for the rows of such a sink's own query.
bool feeds_nothing(const CatalogEntryPtr& entry) {
  return entry && entry->sink() != nullptr && entry->sink()->takes == ConnectorSignature::Takes::nothing;
}

std::string subject_of(const CatalogEntryPtr& entry) { return entry ? describe(*entry) : "the query"; }

std::optional<size_t> age_leaf_of(const PhysicalPlan& plan) {
  if (plan.options.trimmed_with_stream) return plan.output.key.back();
  return plan.options.retention ? plan.output.age_leaf() : std::nullopt;
}

}  // namespace

LiveView::LiveView(Setup setup, TaskRunner& pool)
    : setup_(std::move(setup)),
      follows_clock_(has_processing_time_window(plan())),
      pipeline_(std::make_unique<Pipeline>(plan(), pool, setup_.batch_rows, setup_.home)),
      rows_(plan().output,
            {setup_.batch_rows, plan().publish_every, true, age_leaf_of(plan()),
             plan().output.window ? std::optional{plan().output.window->start} : std::nullopt},
            setup_.home.below("r")),
      input_times_(inputs().size()) {
  for (size_t i = 0; const Input& input : inputs()) {
    if (!plan().inputs[i++].scan.is_looked_up && input.stream) origins_.insert(*input.stream);
    if (!input.view) continue;
    origins_.insert(input.view->origins().begin(), input.view->origins().end());
    follows_clock_ = follows_clock_ || input.view->follows_clock();
  }
  if (entry()) pipeline_->keep_timeline();
  if (const std::optional<LateOutput>& late = plan().late) {
    late_ = std::make_unique<ResultTable>(
        late->shape,
        ResultTable::Options{.batch_rows = setup_.batch_rows,
                             .age_leaf = late->shape.in_arrival_order ? late->shape.key.back() : late->watermark,
                             .sink_leaf = late->watermark},
        setup_.home.below("l"));
  }
}

/// A late row can have any time, so for those only the end of the input means anything.
Frontier LiveView::late_time() const {
  return Frontier::of_stream(input_time().ended() ? end_of_time : start_of_time, input_time().clock);
}

Frontier LiveView::input_time() const {
  Frontier least = input_times_[0];
  for (size_t i = 1; i < input_times_.size(); ++i) {
    if (!plan().inputs[i].scan.is_looked_up) least = least_of(std::array{least, input_times_[i]});
  }
  return least;
}

bool LiveView::ends() const {
  return std::ranges::all_of(inputs(), [](const Input& input) { return input.ends || (!input.stream && !input.view); });
}

Frontier LiveView::output_time() const {
  Frontier time = pipeline_time_;
  if (predecessor_) time.seal = std::min(time.seal, predecessor_->output_time().seal);
  return time;
}

void LiveView::guarded(const std::function<void()>& work) {
  if (failure_) return;
  try {
    work();
  } catch (const std::exception& error) {
    stop(UserError::from(error));
  }
}

void LiveView::begin(LogPosition position) {
  rows_.begin(position);
  if (late_) late_->begin(position);
}

void LiveView::pass_on(Scan::Source which, const Epoch& epoch, const Listener& listener) {
  if (which == Scan::Source::late || !feeds_nothing(entry())) result(which).apply(epoch.batches);
  result(which).relieve();
  if (listener) listener(which, epoch);
}

void LiveView::run(size_t input, Epoch rows, const Listener& listener) {
  guarded([&] {
    const bool has_rows = !rows.batches.empty();
    input_times_[input] = rows.time;
    pipeline_->run(input, std::move(rows), [&](Epoch output) {
      pipeline_time_ = output.time;
      if (history_) history_->keep_own(Scan::Source::view, output.batches);
      pass_on(Scan::Source::view, {std::move(output.batches), output_time()}, listener);
    });
    counters_ = pipeline_->counters();
    if (late_) pass_on(Scan::Source::late, take_late_rows(), listener);
    if (has_rows) check_state_limit();
  });
}

Epoch LiveView::take_late_rows() {
  Epoch late{pipeline_->take_late_rows(), late_time()};
  if (!history_) return late;
  late_rows_correction_ -= count_rows(late.batches);
  history_->keep_own(Scan::Source::late, late.batches);
  late_rows_correction_ += count_rows(late.batches);
  return late;
}

PipelineCounters LiveView::counters() const {
  PipelineCounters counters = counters_;
  counters.late_rows += late_rows_correction_;
  return counters;
}

std::vector<OperatorWork> LiveView::work() {
  if (!pipeline_) return {};
  std::vector<OperatorWork> all = pipeline_->work();
  all.back().state_bytes = result_bytes();
  return all;
}

void LiveView::announce() {
  rows_.announce();
  if (late_) late_->announce();
}

void LiveView::check_state_limit() {
  const uint64_t limit = plan().options.state_limit.value_or(setup_.state_limit);
  if (state_bytes() + result_bytes() <= limit) return;
  throw UserError(ErrorCode::limit, fmt::format("{} has more state and rows than its 'state-limit' of {}",
                                                subject_of(entry()), size_text(limit)));
}

void LiveView::end(bool everything, Instant clock, const InputGap& trimmed) {
  guarded([&] {
    rows_.publish(input_time(), everything);
    if (late_) late_->publish(input_time(), everything);
    // No system table lists a subscription's query.
    if (!entry()) rows_.set_notices(counters().notices("a materialized view keeps them, in LATE(view)"));
    expire(clock, trimmed);
    release_predecessor_if_done();
    for (StateSpace* space : pipeline_->state()) space->relieve();
    rows_.relieve();
    if (late_) late_->relieve();
  });
}

bool LiveView::ages_by_clock() const {
  const std::optional<size_t> leaf = plan().output.age_leaf();
  return follows_clock_ || (leaf && plan().output.traits[*leaf].basis == TimeBasis::processing);
}

void LiveView::expire(Instant clock, const InputGap& trimmed) {
  const int64_t last_trimmed = static_cast<int64_t>(trimmed.rows) - 1;
  // The numbers of several streams' rows cannot be compared, so those go by the watermark that they met.
  if (late_) late_->expire(plan().late->shape.in_arrival_order ? last_trimmed : micros_of(trimmed.event_time));
  if (plan().options.trimmed_with_stream) rows_.expire(last_trimmed);
  const std::optional<Duration> retention = plan().options.retention;
  if (!retention) return;
  Instant now = ages_by_clock() ? clock : input_time().watermark;
  // The end of the input is later than any time, and would leave no row.
  if (ends() || now == end_of_time) now = std::min(now, instant_at(rows_.greatest_age()));
  rows_.expire(micros_of(delayed(now, *retention)));
}

void LiveView::check_running() const {
  if (failure_)
    throw UserError(failure_->code(), fmt::format("{} has stopped: {}", subject_of(entry()), failure_->what()));
}

std::pair<ResultTable::RowSource, Frontier> LiveView::contents(Scan::Source which) {
  check_running();
  return {result(which).rows(), which == Scan::Source::late ? late_time() : output_time()};
}

size_t LiveView::state_bytes() const {
  size_t bytes = 0;
  for (const StateSpace* space : pipeline_ ? pipeline_->state() : std::vector<StateSpace*>{}) bytes += space->bytes();
  return bytes;
}

std::vector<StateSpace*> LiveView::state() {
  if (failure_) return {};
  std::vector<StateSpace*> spaces = pipeline_->state();
  spaces.push_back(&rows_.state());
  if (late_) spaces.push_back(&late_->state());
  return spaces;
}

void LiveView::save(ByteWriter& out) const {
  for (const Frontier& time : input_times_) out.fixed(time);
  out.fixed(counters_, late_rows_correction_);
  out.flag(has_history_);
  out.flag(failure_.has_value());
  if (failure_) {
    out.flag(failure_->code() == ErrorCode::limit);
    return out.text(failure_->what());
  }
  out.flag(history_.has_value());
  if (history_) out.fixed(history_->boundary(), predecessor_needed_until_);
  rows_.save(out);
  if (late_) late_->save(out);
  out.flag(is_retired_);
}

void LiveView::restore(ByteReader& in, const std::shared_ptr<LiveView>& predecessor) {
  for (Frontier& time : input_times_) in.fixed_into(time);
  in.fixed_into(counters_, late_rows_correction_);
  has_history_ = in.flag();
  if (in.flag()) return stop({in.flag() ? ErrorCode::limit : ErrorCode::internal, in.string()});
  if (in.flag()) {
    history_.emplace(plan(), in.fixed<int64_t>());
    in.fixed_into(predecessor_needed_until_);
  }
  if (predecessor) set_predecessor(predecessor);
  pipeline_time_ = pipeline_->restore(input_times_, counters_);
  rows_.restore(in, input_time().watermark);
  if (late_) late_->restore(in, input_time().watermark);
  if (in.flag()) retire({ErrorCode::replaced, "the view was replaced"});
}

void LiveView::retire(const UserError& why) {
  is_retired_ = true;
  rows_.close(why);
  if (late_) late_->close(why);
}

void LiveView::stop(const UserError& why) {
  if (failure_) return;
  failure_ = why;
  pipeline_.reset();
  predecessor_.reset();
  retire(why);
}

bool LiveView::awaits_watermark() const {
  return pipeline_ && (pipeline_->next_due(TimeBasis::event) != end_of_time ||
                       (plan().options.retention && !ages_by_clock() && rows_.next_expiry() != INT64_MAX));
}

Instant LiveView::next_tick() const {
  if (failure_) return end_of_time;
  Instant tick = rows_.next_publishing();
  const std::optional<Duration> retention = plan().options.retention;
  if (retention && ages_by_clock() && !ends() && rows_.next_expiry() != INT64_MAX)
    tick = std::min(tick, instant_at(rows_.next_expiry()) + *retention);
  if (!follows_clock_) return tick;
  // Above a processing-time window, the watermark is the clock.
  return std::min({pipeline_->next_due(TimeBasis::processing), pipeline_->next_due(TimeBasis::event), tick});
}

}  // namespace weir
