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

LiveView::LiveView(std::shared_ptr<const PhysicalPlan> plan, Input input, TaskRunner& pool, size_t batch_rows)
    : plan_(std::move(plan)),
      input_(std::move(input)),
      follows_clock_(has_processing_time_window(*plan_) || (input_.view && input_.view->follows_clock())),
      pipeline_(std::make_unique<Pipeline>(*plan_, pool, batch_rows)),
      rows_(plan_->output, {batch_rows, plan_->publish_every}),
      late_(plan_->late ? std::make_unique<ResultTable>(plan_->late->shape, ResultTable::Options{batch_rows})
                        : nullptr) {}

/// A late row can have any time, so for those only the end of the input means anything.
Frontier LiveView::late_time() const {
  return Frontier::of_stream(input_time_.ended() ? end_of_time : start_of_time, input_time_.clock);
}

LiveView::Produced LiveView::run(Epoch input) {
  if (failure_) return {};
  try {
    input_time_ = input.time;
    Produced produced;
    produced.rows = pipeline_->run(std::move(input));
    produced.late = {pipeline_->take_late_rows(), late_time()};
    output_time_ = produced.rows.time;
    counters_ = pipeline_->counters();
    rows_.apply(produced.rows.batches);
    if (late_) late_->apply(produced.late.batches);
    return produced;
  } catch (const std::exception& error) {
    stop(UserError::from(error));
    return {};
  }
}

void LiveView::publish(LogPosition position, bool everything) {
  if (failure_) return;
  try {
    rows_.publish(position, input_time_, everything);
    if (late_) late_->publish(position, input_time_, everything);
  } catch (const std::exception& error) {
    stop(UserError::from(error));
  }
}

Epoch LiveView::contents(Scan::Source which) const {
  if (failure_) throw UserError(failure_->code(), std::string("the view has stopped: ") + failure_->what());
  return which == Scan::Source::late ? Epoch{late_->rows(), late_time()} : Epoch{rows_.rows(), output_time_};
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
