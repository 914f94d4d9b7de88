// The part of LiveView that goes on from a view that it has replaced.

#include "executor/dataflow/live_view.h"

namespace weir {

void LiveView::make_room_for_history() {
  history_.emplace(plan(), History::boundary_for(plan(), input().gap, follows_clock_));
}

void LiveView::set_predecessor(const std::shared_ptr<LiveView>& old) {
  succession_ = plan_succession(old->plan(), plan());
  predecessor_ = old;
}

void LiveView::succeed(const std::shared_ptr<LiveView>& old) {
  guarded([&] {
    set_predecessor(old);
    rows_.inherit_expiry(old->rows_);
    const ResultTable::RowSource next = old->contents(Scan::Source::view).first;
    while (std::optional<Batch> batch = next()) adopt({{std::move(*batch)}, {}});
    const Instant boundary = instant_at(history_.value().boundary());
    if (const auto& window = plan().output.window;
        window && !plan().output.in_arrival_order && boundary != start_of_time) {
      predecessor_needed_until_ = boundary == end_of_time ? boundary : boundary + longest_window(window->spec);
    } else {
      predecessor_.reset();
    }
  });
}

void LiveView::adopt(const Epoch& output, const Listener& listener) {
  guarded([&] {
    std::vector<Batch> rows = history_.value().adopt(output.batches, predecessor_->plan().output, succession_);
    if (!rows.empty()) pass_on(Scan::Source::view, {std::move(rows), output_time()}, listener);
  });
}

bool LiveView::has_session_from(Instant start) {
  if (predecessor_ && predecessor_->has_session_from(start)) return true;
  if (const std::optional<bool> own = pipeline_ ? pipeline_->has_session_from(start) : false) return *own;
  return input().view && input().view->has_session_from(start);
}

void LiveView::release_predecessor_if_done() {
  if (!predecessor_ || !history_) return;
  const Instant seal = predecessor_->output_time().seal;
  if (seal < predecessor_needed_until_) return;
  const std::optional<RowWindow>& window = plan().output.window;
  if (seal != end_of_time && window && window->spec.kind == WindowKind::session &&
      predecessor_->has_session_from(instant_at(history_->boundary()))) {
    predecessor_needed_until_ = seal + window->spec.size;
  } else {
    predecessor_.reset();
  }
}

}  // namespace weir
