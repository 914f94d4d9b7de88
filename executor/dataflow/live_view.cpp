#include "executor/dataflow/live_view.h"

namespace weir {
namespace {

bool has_processing_time_window(const PhysicalPlan& plan) {
  return std::ranges::any_of(plan.steps, [](const Step& step) {
    const auto* aggregate = std::get_if<Aggregate>(&step.operation);
    return aggregate != nullptr && aggregate->basis == TimeBasis::processing;
  });
}

}  // namespace

LiveView::LiveView(std::shared_ptr<const PhysicalPlan> plan, Input input, TaskRunner& pool, size_t batch_rows,
                   const StateHome& home)
    : plan_(std::move(plan)),
      input_(std::move(input)),
      follows_clock_(has_processing_time_window(*plan_) || (input_.view && input_.view->follows_clock())),
      pipeline_(std::make_unique<Pipeline>(*plan_, pool, batch_rows, home)),
      rows_(plan_->output, {batch_rows, plan_->publish_every}, home.below("r")),
      late_(plan_->late
                ? std::make_unique<ResultTable>(plan_->late->shape, ResultTable::Options{batch_rows}, home.below("l"))
                : nullptr) {}

/// A late row can have any time, so for those only the end of the input means anything.
Frontier LiveView::late_time() const {
  return Frontier::of_stream(input_time_.ended() ? end_of_time : start_of_time, input_time_.clock);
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

void LiveView::run(Epoch input, const Listener& listener) {
  const auto pass_on = [&](Scan::Source which, const Epoch& epoch) {
    result(which).apply(epoch.batches);
    result(which).relieve();
    if (listener) listener(which, epoch);
  };
  guarded([&] {
    input_time_ = input.time;
    pipeline_->run(std::move(input), [&](const Epoch& output) {
      output_time_ = output.time;
      pass_on(Scan::Source::view, output);
    });
    counters_ = pipeline_->counters();
    if (late_) pass_on(Scan::Source::late, {pipeline_->take_late_rows(), late_time()});
  });
}

void LiveView::publish(bool everything) {
  guarded([&] {
    rows_.publish(input_time_, everything);
    if (late_) late_->publish(input_time_, everything);
  });
}

void LiveView::relieve() {
  guarded([this] {
    for (StateSpace* space : pipeline_->state()) space->relieve();
    rows_.relieve();
    if (late_) late_->relieve();
  });
}

std::pair<ResultTable::RowSource, Frontier> LiveView::contents(Scan::Source which) {
  if (failure_) throw UserError(failure_->code(), std::string("the view has stopped: ") + failure_->what());
  return {result(which).rows(), which == Scan::Source::late ? late_time() : output_time_};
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
  out.fixed(input_time_, counters_);
  out.flag(failure_.has_value());
  if (failure_) return out.text(failure_->what());
  rows_.save(out);
  if (late_) late_->save(out);
}

void LiveView::restore(ByteReader& in) {
  in.fixed_into(input_time_, counters_);
  if (in.flag()) return stop({ErrorCode::internal, in.string()});
  output_time_ = pipeline_->restore(input_time_, counters_);
  rows_.restore(in);
  if (late_) late_->restore(in);
}

void LiveView::stop(const UserError& why) {
  if (failure_) return;
  failure_ = why;
  pipeline_.reset();
  rows_.close(why);
  if (late_) late_->close(why);
}

Instant LiveView::next_tick() const {
  if (failure_) return end_of_time;
  if (!follows_clock_) return rows_.next_publishing();
  // Above a processing-time window, the watermark is the clock.
  return std::min(
      {pipeline_->next_due(TimeBasis::processing), pipeline_->next_due(TimeBasis::event), rows_.next_publishing()});
}

}  // namespace weir
