#include "executor/operator/row_operators.h"
#include "executor/window/window_grid.h"
#include "executor/window/window_time.h"

namespace weir {
namespace {

class AssignWindowsOperator final : public RowOperator {
 public:
  AssignWindowsOperator(const AssignWindows& assign, size_t batch_rows)
      : grid_(assign.window), time_(assign.time), batch_rows_(batch_rows) {}

  void apply(Batch batch, Output& out) const override {
    const Column& times = *batch.columns[time_];
    std::vector<Row> rows;
    std::vector<Window> windows;
    Slice slice;
    for (const Row row : batch.rows()) {
      if (times.is_null(row)) {
        out.errors.add(ValueError::no_time);
        continue;
      }
      const Instant time = instant_at(times.values<int64_t>()[row]);
      if (!slice.contains(time)) slice = grid_.slice_at(time);
      for (WindowNumber number = slice.first; number <= slice.last; ++number) {
        if (grid_.repeats_previous(number)) continue;
        rows.push_back(row);
        windows.push_back(grid_.bounds(number));
        if (rows.size() == batch_rows_) emit(batch, rows, windows, out);
      }
    }
    if (!rows.empty()) emit(batch, rows, windows, out);
  }

 private:
  static void emit(const Batch& input, std::vector<Row>& rows, std::vector<Window>& windows, Output& out) {
    Batch batch = repeated_rows(input, rows);
    std::array<Column, 3> bounds{
        {{Storage::int64, batch.size}, {Storage::int64, batch.size}, {Storage::int64, batch.size}}};

    for (const Row row : batch.rows()) {
      bounds[0].set(row, micros_of(windows[row].start));
      bounds[1].set(row, micros_of(windows[row].end));
      bounds[2].set(row, micros_of(windows[row].end - window_time_lag));
    }
    for (Column& bound : bounds) batch.columns.push_back(share(std::move(bound)));
    out.batches.push_back(std::move(batch));
    out.yield();
    rows.clear();
    windows.clear();
  }

  WindowGrid grid_;
  size_t time_;
  size_t batch_rows_;
};

}  // namespace

std::unique_ptr<RowOperator> make_assign_windows(const AssignWindows& assign, size_t batch_rows) {
  return std::make_unique<AssignWindowsOperator>(assign, batch_rows);
}

}  // namespace weir
