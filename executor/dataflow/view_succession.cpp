// The part of LiveView that goes on from a view that it has replaced.

#include "executor/dataflow/live_view.h"
#include "executor/window/window_grid.h"
#include "parser/value/timestamp_text.h"

namespace weir {

void LiveView::make_room_for_history() {
  has_history_ = true;
  history_.emplace(plan(), History::boundary_for(plan(), inputs()[0].gap, follows_clock_));
}

bool LiveView::can_succeed_held(const LiveView& old) const {
  const std::optional<RowWindow>& window = plan().output.window;
  const Instant boundary = instant_at(History::boundary_for(plan(), inputs()[0].gap, follows_clock_));
  if (!window || plan().output.in_arrival_order || boundary == start_of_time) return true;
  const Instant seal = old.output_time().seal;
  if (window->spec.kind == WindowKind::session || boundary == end_of_time) return seal == end_of_time;
  const WindowGrid grid(window->spec);
  return seal >= grid.bounds(grid.slice_at(boundary).last).end;
}

void LiveView::set_predecessor(const std::shared_ptr<LiveView>& old) {
  succession_ = plan_succession(old->plan(), plan());
  predecessor_ = old;
}

void LiveView::succeed(const std::shared_ptr<LiveView>& old) {
  const auto take_over = [&](Scan::Source which) {
    result(which).inherit_expiry(old->result(which));
    uint64_t rows = 0;
    const ResultTable::RowSource next = old->contents(which).first;
    while (std::optional<Batch> batch = next()) {
      rows += batch->size;
      if (which == Scan::Source::view) history_.value().check_can_show(*batch, old->plan());
      adopt(which, {{std::move(*batch)}, {}});
    }
    return rows;
  };
  guarded([&] {
    set_predecessor(old);
    partial_until_ = old->partial_until_;
    take_over(Scan::Source::view);
    if (late_ && old->late_) {
      const uint64_t retained = take_over(Scan::Source::late);
      late_rows_correction_ += old->counters().late_rows - retained;
    }
    const Instant boundary = instant_at(history_.value().boundary());
    if (const auto& window = plan().output.window;
        window && !plan().output.in_arrival_order && boundary != start_of_time) {
      predecessor_needed_until_ = boundary == end_of_time ? boundary : boundary + longest_window(window->spec);
    } else {
      predecessor_.reset();
      history_.reset();
    }
    if (!predecessor_ || !old->hold_reason()) return;
    if (!can_succeed_held(*old)) return hold(*old->hold_reason());
    predecessor_.reset();
    history_.reset();
  });
}

std::optional<std::string> LiveView::notice_of_inherited_windows() const {
  const std::optional<RowWindow>& window = plan().output.window;
  if (!predecessor_ || !history_ || !window) return std::nullopt;
  const Instant boundary = instant_at(history_->boundary());
  const std::string view = describe(*entry());
  if (!is_finite(boundary)) return fmt::format("all windows of {} go on under its old query", view);
  const TimeZone zone = entry()->origin.settings().zone;
  if (window->spec.kind == WindowKind::session)
    return fmt::format(
        "the open sessions of {} that began by {} have lost input, so they go on under its old query until they are "
        "final",
        view, iso_timestamp(boundary, zone));
  const WindowGrid grid(window->spec);
  const Window last = grid.bounds(grid.slice_at(boundary).last);
  if (predecessor_->output_time().seal >= last.end) return std::nullopt;
  return fmt::format(
      "the open windows of {} that start by {} have lost input, so they go on under its old query until they are "
      "final. The last of them ends at {}",
      view, iso_timestamp(last.start, zone), iso_timestamp(last.end, zone));
}

void LiveView::adopt(Scan::Source which, const Epoch& output, const Listener& listener) {
  guarded([&] {
    std::vector<Batch> rows = history_.value().adopt(which, output.batches, predecessor_->plan(), succession_);
    const bool are_late = which == Scan::Source::late;
    if (are_late) late_rows_correction_ += count_rows(rows);
    if (!rows.empty()) pass_on(which, {std::move(rows), are_late ? late_time() : output_time()}, listener);
  });
}

bool LiveView::has_session_from(Instant start) {
  if (predecessor_ && predecessor_->has_session_from(start)) return true;
  if (const std::optional<bool> own = pipeline_ ? pipeline_->has_session_from(start) : false) return *own;
  return inputs()[0].view && inputs()[0].view->has_session_from(start);
}

void LiveView::release_predecessor_if_done() {
  if (!predecessor_ || !history_) return;
  const Instant seal = output_time().seal;
  if (seal < predecessor_needed_until_) return;
  const std::optional<RowWindow>& window = plan().output.window;
  if (seal != end_of_time && window && window->spec.kind == WindowKind::session &&
      has_session_from(instant_at(history_->boundary()))) {
    predecessor_needed_until_ = seal + window->spec.size;
    return;
  }
  // Rows out of order can still stretch a later session back over the boundary. That is then this view's own.
  predecessor_.reset();
  history_.reset();
}

}  // namespace weir
