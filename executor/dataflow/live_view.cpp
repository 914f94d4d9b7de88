#include "executor/dataflow/live_view.h"

#include <fmt/core.h>

#include "parser/value/size_text.h"
#include "planner/plan/query_signature.h"
#include "planner/shape/partial_rows.h"

namespace weir {
namespace {

bool has_processing_time_window(const PhysicalPlan& plan) {
  return std::ranges::any_of(plan.steps,
                             [](const Step& step) { return basis_of(step.operation) == TimeBasis::processing; });
}

std::string subject_of(const CatalogEntryPtr& entry) { return entry ? describe(*entry) : "the query"; }

std::optional<size_t> age_leaf_of(const PhysicalPlan& plan) {
  if (plan.options.trimmed_with_stream) return plan.output.key.back();
  return plan.options.retention ? plan.output.age_leaf() : std::nullopt;
}

uint64_t fingerprint_of(const PhysicalPlan& plan, std::span<const LiveView::Input> inputs) {
  std::string text = query_signature(plan);
  for (const LiveView::Input& input : inputs) {
    append_bytes(text,
                 input.view ? input.view->fingerprint() : static_cast<uint64_t>(input.stream.value_or(StreamId{})));
    if (plan.options.from_now) append_bytes(text, input.gap.rows);
  }
  return hash_bytes(text);
}

}  // namespace

LiveView::LiveView(Setup setup)
    : setup_(std::move(setup)),
      follows_clock_(has_processing_time_window(plan())),
      pipeline_(entry() && entry()->fault ? nullptr : std::make_unique<Pipeline>(plan(), setup_.means)),
      rows_(plan().output, result_options(), setup_.means.home.below("r")),
      input_times_(inputs().size()) {
  for (size_t i = 0; const Input& input : inputs()) {
    if (!plan().inputs[i++].scan.is_looked_up && input.stream) origins_.insert(*input.stream);
    if (!input.view) continue;
    origins_.insert(input.view->origins().begin(), input.view->origins().end());
    follows_clock_ = follows_clock_ || input.view->follows_clock();
  }
  partial_until_ = find_partial_rows();
  if (!pipeline_) {
    hold_reason_ = entry()->fault;
  } else if (entry()) {
    pipeline_->keep_timeline();
    fingerprint_ = fingerprint_of(plan(), inputs());
  }
  if (const std::optional<LateOutput>& late = plan().late) {
    late_ = std::make_unique<ResultTable>(
        late->shape,
        ResultTable::Options{.batch_rows = setup_.means.batch_rows,
                             .age_leaf = late->shape.in_arrival_order ? late->shape.key.back() : late->watermark,
                             .sink_leaf = late->watermark,
                             .owner = setup_.owner},
        setup_.means.home.below("l"));
  }
}

ResultTable::Options LiveView::result_options() const {
  return {.batch_rows = setup_.means.batch_rows,
          .publish_every = plan().publish_every,
          .age_leaf = age_leaf_of(plan()),
          .sink_leaf = plan().output.window ? std::optional{plan().output.window->start} : std::nullopt,
          .owner = setup_.owner,
          .takes_replacements = plan().forgets_keys()};
}

Instant LiveView::find_partial_rows() const {
  Instant missing_until = start_of_time;
  Instant inherited = start_of_time;
  for (size_t i = 0; const auto& [stream, view, ends, gap, is_gap_harmless] : inputs()) {
    const Scan& scan = plan().inputs[i++].scan;
    if (scan.is_looked_up || is_gap_harmless) continue;
    const Instant latest = follows_clock_ && !view ? gap.arrival : gap.event_time;
    if (!gap.is_empty()) missing_until = std::max(missing_until, latest == start_of_time ? end_of_time : latest);
    const Instant upstream = scan.source == Scan::Source::view && view ? view->partial_until() : start_of_time;
    if (upstream == start_of_time) continue;
    inherited = std::max(inherited, upstream == end_of_time || !plan().output.window ? end_of_time : upstream);
    missing_until = std::max(missing_until, upstream == end_of_time
                                                ? upstream
                                                : upstream + longest_window(view->plan().output.window.value().spec));
  }
  return std::max(inherited, weir::partial_until(plan(), missing_until));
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

void LiveView::begin(LogPosition position, Instant clock, bool settles) {
  is_settling_ = settles;
  // A key could expire before its row was shown.
  const bool may_hold_back = !settles && clock < rows_.held_until() && !plan().forgets_keys();
  if (pipeline_) pipeline_->set_terms({clock, may_hold_back});
  rows_.begin(position);
  if (late_) late_->begin(position);
}

bool LiveView::feeds_nothing() const {
  return entry() && entry()->sink() != nullptr && entry()->sink()->takes == ConnectorSignature::Takes::nothing;
}

void LiveView::pass_on(Scan::Source which, Epoch epoch, const Listener& listener) {
  if (which == Scan::Source::late || !feeds_nothing()) {
    if (std::optional<std::vector<Batch>> made = result(which).apply(epoch.batches)) epoch.batches = std::move(*made);
  }
  result(which).relieve();
  if (listener) listener(which, epoch);
}

void LiveView::run(size_t input, Epoch rows, const Listener& listener) {
  if (hold_reason_) return;
  guarded([&] {
    const bool has_rows = !rows.batches.empty();
    input_times_[input] = rows.time;
    pipeline_->run(input, std::move(rows), [&](Epoch output) {
      pipeline_time_ = output.time;
      if (history_) history_->keep_own(Scan::Source::view, output.batches);
      pass_on(Scan::Source::view, {std::move(output.batches), output_time()}, listener);
      if (has_rows) check_state_limit(true);
    });
    counters_ = pipeline_->counters();
    if (late_) pass_on(Scan::Source::late, take_late_rows(), listener);
    if (has_rows) check_state_limit(false);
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

/// In the middle of an epoch, tasks may be changing the state of steps, so only the rows are counted.
void LiveView::check_state_limit(bool is_mid_epoch) {
  const uint64_t limit = plan().options.state_limit.value_or(setup_.state_limit);
  constexpr size_t replay_slack = size_t{64} << 20U;
  const size_t bytes = is_mid_epoch ? result_bytes() : state_bytes() + result_bytes();
  if (bytes <= limit || (is_replaying_ && bytes / 4 <= std::max<uint64_t>(limit, replay_slack))) return;
  throw UserError(ErrorCode::limit, fmt::format("{} has more state and rows than its 'state-limit' of {}",
                                                subject_of(entry()), size_text(limit)));
}

void LiveView::end(bool everything, Instant clock, const InputGap& trimmed) {
  guarded([&] {
    rows_.publish(input_time(), everything || hold_reason_);
    if (late_) late_->publish(input_time(), everything);
    if (hold_reason_) return;
    pipeline_->set_terms({clock, false});
    // No system table lists a subscription's query.
    if (!entry() && !plan().hides_notices)
      rows_.publisher().set_notices(counters().notices("a materialized view keeps them, in LATE(view)"));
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
  if (!failure_) return;
  const std::string subject = subject_of(entry());
  std::string cause = failure_->what();
  if (cause.starts_with(subject + " has ")) cause.replace(0, subject.size(), "it");
  throw UserError(failure_->code(), fmt::format("{} has stopped: {}", subject, cause), {},
                  entry() ? "remove the cause and then replace it with CREATE OR REPLACE, or drop it" : "");
}

std::pair<ResultTable::RowSource, Frontier> LiveView::contents(Scan::Source which, SnapshotRequest request) {
  check_running();
  return {result(which).rows(std::move(request)), which == Scan::Source::late ? late_time() : output_time()};
}

size_t LiveView::state_bytes() const {
  size_t bytes = 0;
  for (const StateSpace* space : pipeline_ ? pipeline_->state() : std::vector<StateSpace*>{}) bytes += space->bytes();
  return bytes;
}

std::vector<StateSpace*> LiveView::state() {
  if (failure_) return {};
  std::vector<StateSpace*> spaces = pipeline_ ? pipeline_->state() : std::vector<StateSpace*>{};
  spaces.push_back(&rows_.state());
  if (late_) spaces.push_back(&late_->state());
  return spaces;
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

void LiveView::hold(const std::string& why) {
  if (failure_ || hold_reason_) return;
  hold_reason_ = why;
  pipeline_time_ = output_time();
  pipeline_.reset();
  predecessor_.reset();
  history_.reset();
}

bool LiveView::awaits_watermark() const {
  return pipeline_ && (pipeline_->next_due(TimeBasis::event) != end_of_time ||
                       (plan().options.retention && !ages_by_clock() && rows_.next_expiry() != INT64_MAX));
}

Instant LiveView::next_tick() const {
  if (!pipeline_) return end_of_time;
  Instant tick =
      std::min(holds_back() ? rows_.held_until() : rows_.next_publishing(), pipeline_->next_due(TimeBasis::processing));
  const std::optional<Duration> retention = plan().options.retention;
  if (retention && ages_by_clock() && !ends() && rows_.next_expiry() != INT64_MAX)
    tick = std::min(tick, instant_at(rows_.next_expiry()) + *retention);
  if (!follows_clock_) return tick;
  // Above a processing-time window, the watermark is the clock.
  return std::min(pipeline_->next_due(TimeBasis::event), tick);
}

}  // namespace weir
