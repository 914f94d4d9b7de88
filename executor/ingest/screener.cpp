#include "executor/ingest/screener.h"

#include <fmt/core.h>

#include "executor/column/row_op.h"
#include "executor/format/text_decoder.h"
#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "planner/shape/keys.h"

namespace weir {
namespace {

Instant latest_of(const Column& times) {
  int64_t latest = INT64_MIN;
  for (const int64_t time : std::span(times.values<int64_t>(), times.size())) latest = std::max(latest, time);
  return instant_at(latest);
}

}  // namespace

void InputNotes::add(const InputNotes& later) {
  rejected += later.rejected;
  if (!first_rejected) first_rejected = later.first_rejected;
  ahead_of_clock += later.ahead_of_clock;
  errors.add(later.errors);
  for (auto remark = later.remarks.begin(); remark != later.remarks.end() && remarks.size() < 10; ++remark)
    remarks.insert(*remark);
}

std::vector<std::string> InputNotes::notices(bool keeps_rejected) const {
  std::vector<std::string> all = errors.notices();
  all.insert(all.begin(), remarks.begin(), remarks.end());
  if (first_rejected) {
    all.push_back(fmt::format("{} skipped{}; the first is on line {}: {}", counted(rejected, "bad row"),
                              keeps_rejected ? " and put in sys.rejected" : "", first_rejected->line,
                              first_rejected->message));
  }
  if (ahead_of_clock > 0) {
    all.push_back(
        fmt::format("{} stamped in the future; such a row is kept, but moves the watermark only as far as the clock "
                    "(see 'watermark.max-future')",
                    counted(ahead_of_clock, "row")));
  }
  return all;
}

struct Screener::Piece {
  ScreenedBatch rows;
  std::vector<BadRow> bad;
  InputNotes notes;
};

Screener::Screener(const StreamDefinition& stream, size_t batch_rows, const Limits& limits)
    : Screener(stream, std::vector(stream.columns.size(), true), batch_rows, limits) {}

Screener::Screener(const StreamDefinition& stream, std::vector<bool> needed, size_t batch_rows, const Limits& limits,
                   std::vector<ValueRange> ranges)
    : stream_(stream),
      schema_{
          stream.input, leaves_of(stream.input),         {}, stream.zone, stream.text, batch_rows, stream.skip_bad_rows,
          limits,       stream.poll_interval.has_value()} {
  if (stream.event_time) {
    needed[stream.event_time->leaf] = true;
    for_each_column(stream.event_time->watermark, [&](size_t leaf) { needed[leaf] = true; });
    watermark_ = compile(stream.event_time->watermark);
  }
  for (const size_t leaf : stream.dedup.value_or(Deduplication{}).key) needed[leaf] = true;
  if (!stream.key.empty()) needed[StreamDefinition::op_leaf] = true;
  for (const size_t leaf : stream.key) needed[leaf] = true;

  // Which rows are skipped must not depend on which columns a query reads.
  schema_.wanted.assign(schema_.leaves.size(), stream.skip_bad_rows);
  for (const size_t leaf : stream.not_null) schema_.wanted[leaf] = true;
  schema_.ends_with_op = !stream.key.empty();
  schema_.key_fields = key_fields(stream);
  schema_.outside_fields = stream.outside_fields;
  schema_.metadata = stream.metadata;
  schema_.ranges = std::move(ranges);
  const auto in_batch = [this](const Expr& metadata) {
    return Expr::column_at(schema_.leaves.size() + static_cast<size_t>(std::get<int64_t>(metadata.arguments[0].value)),
                           metadata.type);
  };
  for (size_t leaf = 0; leaf < stream.columns.size(); ++leaf) {
    const std::optional<Expr>& column = stream.columns[leaf];
    columns_.push_back(needed[leaf] && column ? compile(with_calls(*column, metadata_function, in_batch)) : nullptr);
    if (needed[leaf] && column) for_each_column(*column, [this](size_t input) { schema_.wanted[input] = true; });
  }
}

std::vector<std::pair<Row, std::string>> Screener::find_faults(const Batch& input, const Batch& batch,
                                                               Instant now) const {
  std::vector<std::pair<Row, std::string>> faults;
  const Column* ops = stream_.key.empty() ? nullptr : batch.columns[StreamDefinition::op_leaf].get();
  const auto truncates = [&](Row row) { return stream_.text.is_change_feed && has_op(ops, row, truncate_op); };
  for (Row row = 0; ops != nullptr && !stream_.copied_key && row < batch.size; ++row) {
    if (!ops->is_null(row) && !is_delete(ops, row) && !truncates(row) && !has_op(ops, row, "insert") &&
        !has_op(ops, row, "update"))
      faults.emplace_back(row, fmt::format("_op must be insert, update or delete, not {}",
                                           shown(ops->values<std::string_view>()[row])));
  }
  for (const size_t leaf : stream_.not_null) {
    const Column& column = *input.columns[leaf];
    const bool is_key = std::ranges::any_of(stream_.key, [&](size_t part) {
      return stream_.columns[part] == Expr::column_at(leaf, schema_.leaves[leaf].type);
    });
    for (Row row = 0; column.may_have_nulls() && row < batch.size; ++row) {
      if (column.is_null(row) && !truncates(row) && (is_key || !is_delete(ops, row)))
        faults.emplace_back(
            row, fmt::format("the column {} is NOT NULL, but has no value", shown(schema_.leaves[leaf].name)));
    }
  }
  if (!stream_.event_time) return faults;
  const Column& times = *batch.columns[stream_.event_time->leaf];
  const Instant limit = stream_.max_future ? now + *stream_.max_future : end_of_time;
  if (!times.may_have_nulls() && latest_of(times) <= limit) return faults;

  const std::string name = shown(stream_.shape.leaves[stream_.event_time->leaf].name);
  const Expr& source = stream_.columns[stream_.event_time->leaf].value();
  const std::string cause =
      source.is_column() ? " or missing" : fmt::format(", because {} has no value", to_string(source, schema_.leaves));
  for (const Row row : batch.rows()) {
    const Instant time = instant_at(times.values<int64_t>()[row]);
    if (times.is_null(row)) {
      if (!is_delete(ops, row) && !truncates(row))
        faults.emplace_back(row, fmt::format("the event time {} is NULL{}", name, cause));
    } else if (time > limit) {
      faults.emplace_back(
          row, fmt::format("{} in the column {} is further ahead of the clock than 'watermark.max-future' allows ({})",
                           iso_timestamp(time, stream_.zone), name, to_string(limit - now)));
    }
  }
  return faults;
}

ColumnPtr Screener::marks_of(Batch batch, Instant now, InputNotes& notes) const {
  const size_t leaf = stream_.event_time->leaf;
  ColumnPtr& times = batch.columns[leaf];
  if (stream_.max_future && latest_of(*times) > now) {
    const int64_t arrival = micros_of(truncated(now, stream_.shape.leaves[leaf].type.precision));
    Column clamped(Storage::int64, batch.size);
    for (const Row row : batch.rows()) {
      const int64_t time = times->values<int64_t>()[row];
      notes.ahead_of_clock += time > arrival ? 1 : 0;
      clamped.set(row, std::min(time, arrival));
    }
    times = share(std::move(clamped));
  }
  return watermark_->evaluate(batch, batch.rows(), notes.errors);
}

Screener::Piece Screener::screen_batch(DecodedBatch decoded, Instant now) const {
  Piece piece;
  Batch& batch = piece.rows.batch;
  batch.size = decoded.batch.size;
  for (const EvaluatorPtr& column : columns_) {
    batch.columns.push_back(column ? column->evaluate(decoded.batch, batch.rows(), piece.notes.errors) : nullptr);
  }
  if (auto faults = find_faults(decoded.batch, batch, now); !faults.empty()) {
    std::vector<bool> is_bad(batch.size);
    for (auto& [row, message] : faults) {
      if (is_bad[row]) continue;
      is_bad[row] = true;
      const RowOrigin origin = decoded.origins.empty() ? RowOrigin{row + size_t{1}, {}} : decoded.origins[row];
      piece.bad.push_back({decoded.lines_before + origin.line, 0, std::move(message), std::string(origin.text)});
    }
    std::vector<Row> good;
    std::ranges::copy_if(batch.rows(), std::back_inserter(good), [&](Row row) { return !is_bad[row]; });
    for (ColumnPtr& column : batch.columns) column = column ? gather(*column, good) : nullptr;
    batch.size = good.size();
  }
  if (batch.size == 0) return piece;
  if (watermark_) piece.rows.marks = marks_of(batch, now, piece.notes);
  if (stream_.dedup) piece.rows.keys = DedupKeys(batch, *stream_.dedup);
  return piece;
}

ScreenedRows Screener::screen(DecodedRows rows, Instant now, const std::string& source, TaskRunner& runner) const {
  std::vector<Piece> pieces(rows.batches.size());
  runner.run(pieces.size(), [&](size_t i) { pieces[i] = screen_batch(std::move(rows.batches[i]), now); });

  ScreenedRows screened;
  screened.notes.remarks = std::move(rows.notices);
  for (Piece& piece : pieces) {
    if (piece.rows.batch.size > 0) screened.batches.push_back(std::move(piece.rows));
    std::ranges::move(piece.bad, std::back_inserter(rows.bad));
    screened.notes.add(piece.notes);
  }
  std::ranges::stable_sort(rows.bad, {}, &BadRow::line);
  for (BadRow& bad : rows.bad) {
    if (!stream_.skip_bad_rows || bad.over_limit) throw bad_row_error(bad, source);
    const std::string message =
        printable(source.empty() ? bad.message : fmt::format("{} (in '{}')", bad.message, source));
    screened.rejected.push_back({bad.line, message, is_valid_utf8(bad.raw) ? std::move(bad.raw) : printable(bad.raw)});
  }
  screened.notes.rejected = screened.rejected.size();
  if (!screened.rejected.empty()) screened.notes.first_rejected = screened.rejected.front();
  return screened;
}

}  // namespace weir
