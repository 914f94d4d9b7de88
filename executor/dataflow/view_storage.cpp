// The part of LiveView that goes into checkpoints and comes out of them.

#include <fmt/core.h>

#include "executor/dataflow/live_view.h"

namespace weir {
namespace {

Frontier read_frontier(ByteReader& in) { return {in.time(), in.time(), in.time()}; }

}  // namespace

void LiveView::save(StoredView& stored) const {
  stored.prefix = state_prefix();
  if (pipeline_) stored.steps = pipeline_->signatures();
  stored.row_layout = rows_.state().layout_signature();
  stored.hold = hold_reason_;
  stored.partial_until = partial_until_;

  ByteWriter out;
  for (const Frontier& time : input_times_) out.fixed(time);
  out.fixed(counters_.rows_in, counters_.rows_out, counters_.late_rows, counters_.errors, late_rows_correction_);
  out.flag(has_history_);
  out.flag(failure_.has_value());
  if (failure_) {
    out.flag(failure_->code() == ErrorCode::limit);
    out.text(failure_->what());
  } else {
    out.flag(history_.has_value());
    if (history_) out.fixed(history_->boundary(), predecessor_needed_until_);
    rows_.save(out);
    if (late_) late_->save(out);
    out.flag(is_retired_);
    out.fixed(output_time(), counters_.omissions);
  }
  stored.own = out.take();
}

void LiveView::restore_own(ByteReader& in) {
  if (in.flag()) {
    const int64_t boundary = micros_of(in.time());
    predecessor_needed_until_ = in.time();
    if (pipeline_ && !plan().output.window && plan().output.key.empty()) throw DamagedRecord();
    if (pipeline_) history_.emplace(plan(), boundary);
  }
  rows_.restore(in, input_time().watermark);
  if (late_) late_->restore(in, input_time().watermark);
  if (in.flag()) retire({ErrorCode::replaced, "the view was replaced"});
  pipeline_time_ = read_frontier(in);
  counters_.omissions = {in.fixed<uint64_t>(), in.fixed<uint64_t>(), in.time(), in.time()};
  in.expect_end();
}

void LiveView::restore(const StoredView& stored, const std::shared_ptr<LiveView>& predecessor) {
  ByteReader in(stored.own);
  for (Frontier& time : input_times_) time = read_frontier(in);
  in.fixed_into(counters_.rows_in, counters_.rows_out, counters_.late_rows, counters_.errors, late_rows_correction_);
  has_history_ = in.flag();
  partial_until_ = stored.partial_until.value_or(has_history_ ? start_of_time : partial_until_);
  if (in.flag()) return stop({in.flag() ? ErrorCode::limit : ErrorCode::internal, in.string()});
  if (stored.row_layout != rows_.state().layout_signature())
    throw UserError(ErrorCode::invalid, fmt::format("the rows of {} are stored in a way that this release cannot read",
                                                    describe(*entry())));

  const auto owners = pipeline_ && !stored.hold ? pipeline_->owners_in(stored.steps) : std::nullopt;
  if (owners) {
    pipeline_ = std::make_unique<Pipeline>(plan(), setup_.means, *owners);
    pipeline_->keep_timeline();
  } else {
    hold_without_state(stored.hold.value_or("this release of Weir cannot use the state that was stored for it"));
  }
  restore_own(in);
  if (!pipeline_) return;
  if (predecessor && !history_) throw DamagedRecord();
  if (predecessor && predecessor->hold_reason()) return hold(*predecessor->hold_reason());
  if (predecessor) set_predecessor(predecessor);
  pipeline_time_ = pipeline_->restore(input_times_, counters_);
}

void LiveView::hold_without_state(const std::string& why) {
  hold(why);
  setup_.means.home.store->discard(state_prefix() + Pipeline::owner_prefix);
}

bool LiveView::rebuild(const InputReader& read, const CorrectionPermit& permit) {
  auto pipeline = std::make_unique<Pipeline>(plan(), setup_.means);
  std::vector<Frontier> times(input_times_.size());
  Frontier output_time;
  ResultTable::Options options = result_options();
  options.owner = nullptr;
  ResultTable computed(plan().output, options, setup_.means.home.fresh());
  const bool keeps_rows = !is_retired_ && !feeds_nothing();
  const Instant expired_until = rows_.departed().expired().time;
  read([&](size_t input, Epoch rows) {
    times[input] = rows.time;
    pipeline->run(input, std::move(rows), [&](const Epoch& output) {
      output_time = output.time;
      if (keeps_rows) computed.apply(output.batches);
      computed.relieve();
    });
    computed.publish(output_time, true);
    if (expired_until != start_of_time) computed.expire(micros_of(expired_until));
    pipeline->take_late_rows();
    for (StateSpace* space : pipeline->state()) space->relieve();
  });

  using Difference = ResultTable::Difference;
  const Difference difference = keeps_rows ? rows_.difference_from(computed) : Difference::none;
  const std::optional<LogPosition> unseen = difference != Difference::none ? permit() : std::nullopt;
  if (unseen) {
    rows_.correct(computed, *unseen);
  } else if (difference == Difference::keys || (difference == Difference::values && plan().output.retracts)) {
    return false;
  }

  pipeline_ = std::move(pipeline);
  pipeline_->keep_timeline();
  input_times_ = std::move(times);
  pipeline_time_ = output_time;
  hold_reason_.reset();
  return unseen.has_value();
}

void LiveView::try_out_state() {
  if (failure_) return;
  rows_.check_rows(plan().output);
  if (late_) late_->check_rows(plan().late->shape);
  // Ending the input makes each operator read all that it has stored.
  for (size_t input = 0; input < inputs().size(); ++input)
    run(input, {{}, Frontier::of_stream(end_of_time, input_times_[input].clock)});
  // A limit can be passed only because everything is emitted at once.
  if (failure_ && failure_->code() == ErrorCode::storage) check_running();
  if (failure_ && failure_->code() != ErrorCode::limit) throw DamagedRecord();
}

}  // namespace weir
