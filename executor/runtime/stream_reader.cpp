#include "executor/runtime/stream_reader.h"

#include <fmt/core.h>

#include "executor/expression/evaluator.h"
#include "executor/ingest/finite_reader.h"

namespace weir {
namespace {

std::vector<bool> resized(std::vector<bool> leaves, size_t size) {
  leaves.resize(size);
  return leaves;
}

/// Rows that are left out would also be missing from what moves a watermark, or makes a later row a repeat or a delete.
std::vector<ValueRange> input_ranges(const ScanBounds& bounds, const StreamDefinition& stream) {
  std::vector<ValueRange> ranges;
  if (stream.event_time || stream.dedup || stream.text.is_change_feed) return ranges;
  const auto add = [&](size_t leaf, const Value& least, const Value& most) {
    const std::optional<Expr> column = leaf < stream.columns.size() ? stream.columns[leaf] : std::nullopt;
    if (column && column->is_column() && !column->type.is_floating()) ranges.push_back({column->column, least, most});
  };
  ValueErrors errors;
  for (const auto& [leaf, constants] : bounds.values) {
    std::set<Value> values;
    for (const Expr& constant : constants) values.insert(evaluate_constant(constant, errors));
    add(leaf, *values.begin(), *values.rbegin());
  }
  for (const auto& [leaf, constant, is_lower, is_strict] : bounds.limits) {
    Value value = evaluate_constant(constant, errors);
    if (auto* whole = std::get_if<int64_t>(&value);
        is_strict && whole != nullptr && *whole != (is_lower ? INT64_MAX : INT64_MIN))
      *whole += is_lower ? 1 : -1;
    add(leaf, is_lower ? value : Value{}, is_lower ? Value{} : value);
  }
  return ranges;
}

struct InPlace {
  InPlace(const ObjectFactory& factory, ArrivalClock& clock, StreamRulesPtr stream_rules, std::vector<bool> needed,
          const ScanBounds& bounds)
      : rules(std::move(stream_rules)),
        screener(rules->definition, resized(std::move(needed), rules->definition.columns.size()),
                 factory.options().batch_rows, factory.options().limits, input_ranges(bounds, rules->definition)),
        reader(rules->definition, *rules->source.finite, screener, clock, factory.new_home()),
        status(std::make_unique<StreamStatus>(factory.new_home())) {}

  StreamRulesPtr rules;
  Screener screener;
  FiniteReader reader;
  std::unique_ptr<StreamStatus> status;
};

RowSelection rows_with_keys(std::span<const std::vector<Value>> keys, const StreamDefinition& table) {
  std::set<std::string> encoded;
  for (const std::vector<Value>& key : keys) {
    ScanBounds bounds;
    for (size_t i = 0; i < key.size(); ++i)
      bounds.values[table.key[i]] = {Expr::constant(key[i], table.shape.leaves[table.key[i]].type)};
    const std::vector<std::string> own = keys_within(bounds, table.key, table.shape.leaves).value();
    encoded.insert(own.begin(), own.end());
  }
  return {std::vector(encoded.begin(), encoded.end())};
}

}  // namespace

RowSelection rows_within(const ScanBounds& bounds, const StreamDefinition& stream) {
  return {keys_within(bounds, stream.key, stream.shape.leaves),
          stream.event_time && stream.key.empty() ? times_within(bounds, stream.event_time->leaf) : TimeRange{}};
}

UserError only_reads(std::string_view what, std::optional<Span> span) {
  return {ErrorCode::forbidden, fmt::format("a read token cannot {}", what), span};
}

std::string trimmed_notice(const Stream& stream, const InputGap& gap) {
  return fmt::format("the retention of {} has trimmed its first {}, so early windows may be partial",
                     shown(stream.name), counted(gap.rows, "row"));
}

StreamReader::StreamReader(const Log& log, Registry& registry, Committer& committer, ObjectFactory& factory,
                           ArrivalClock& clock, TaskRunner& pool)
    : log_(log),
      registry_(registry),
      committer_(committer),
      factory_(factory),
      clock_(clock),
      pool_(pool),
      rationing_{factory.new_home().budget(), std::counting_semaphore<>(static_cast<ptrdiff_t>(pool.threads()))} {}

StreamCut StreamReader::cut_from(const Stream& stream, LogPosition first) {
  return {stream.id,
          {{first, registry_.position()}},
          Frontier::of_stream(stream.status->watermark(), registry_.clock()),
          registry_.holds().hold(stream, first)};
}

StoredRows StreamReader::stored_rows(const std::string& table) {
  return [this, table](std::span<const std::vector<Value>> keys) {
    return registry_.call([&] {
      Stream& stream = *registry_.stream({table, {}});
      return cut_of(stream, false, {keys.empty() ? RowSelection{} : rows_with_keys(keys, stream.definition())}).base;
    });
  };
}

StreamCut StreamReader::cut_of(Stream& stream, bool with_history, SnapshotRequest request) {
  const LogPosition first = stream.retained.begin().position;
  const size_t batch_rows = factory_.options().batch_rows;
  if (stream.table && !with_history) {
    StreamCut cut = cut_from(stream, next(registry_.position()));
    cut.stretches.clear();
    cut.base = stream.table->present_rows(stream.definition(), batch_rows, std::move(request));
    return cut;
  }
  StreamCut cut = cut_from(stream, first);
  cut.stretches = stream.times.narrow(cut.stretches[0], request.rows.time);
  if (stream.table && first != LogPosition{})
    cut.base = stream.table->base_rows(stream.definition(), batch_rows, request, first);
  return cut;
}

void StreamReader::check_can_look_up(const Stream& table, const Stream& stream, LogPosition first) const {
  if (!table.table || table.table->discarded_until() < first) return;
  log_.read(stream.id, first, table.table->discarded_until(), [&](const StreamUpdate& update, LogPosition, Instant) {
    if (update.batches.empty()) return true;
    throw UserError(ErrorCode::invalid,
                    fmt::format("the oldest rows of {} need versions of {} that its 'retention' has discarded",
                                shown(stream.name), shown(table.name)),
                    {}, "give the table at least the stream's 'retention', or make a view WITH ('from' = 'now')");
  });
}

EpochSource StreamReader::read(StreamCut cut, LogReading::Pace pace) {
  // The rows of a log in memory are there anyway.
  if (log_.is_durable() && !registry_.thread()->is_current()) pace.rationing = &rationing_;
  return [reading = std::make_shared<LogReading>(log_, std::move(cut), std::move(pace))] { return reading->next(); };
}

void StreamReader::claim_source(Stream& stream) {
  if (stream.rules()->source.finite->is_repeatable() ||
      !registry_.call([&] { return std::exchange(stream.is_used_up, true); }))
    return;
  throw UserError(ErrorCode::io,
                  fmt::format("the stream {} reads a pipe, which has already been read", shown(stream.name)));
}

EpochSource StreamReader::read_in_place(const StreamPtr& stream, std::vector<bool> needed, InputNotes& notes,
                                        const ScanBounds& bounds) {
  claim_source(*stream);
  return [this, stream, &notes,
          reading = std::make_shared<InPlace>(factory_, clock_, stream->rules(), std::move(needed),
                                              bounds)]() -> std::optional<Epoch> {
    std::optional<StreamUpdate> update = reading->reader.read(pool_);
    notes = reading->reader.notes();
    if (!update) return std::nullopt;
    reading->status->add(*update, reading->reader.clock());
    if (reading->status->has_ended() && reading->screener.schema().ranges.empty())
      registry_.call([&] { stream->last_reading = std::move(reading->status); });
    return Epoch{std::move(update->batches), Frontier::of_stream(update->watermark, reading->reader.clock())};
  };
}

InputNotes StreamReader::copy_to_log(const StreamPtr& stream, const Cancellation& cancellation) {
  const auto lock = lock_unless_cancelled(copying_mutex_, cancellation);
  if (registry_.call([&] { return !stream->is_read_in_place(); }, &cancellation)) return {};
  claim_source(*stream);
  const StreamRulesPtr rules = stream->rules();
  FiniteReader reader(rules->definition, *rules->source.finite, rules->screener, clock_, factory_.new_home());
  bool is_first = true;
  while (std::optional<StreamUpdate> update = reader.read(pool_)) {
    cancellation.check();
    update->restarts = std::exchange(is_first, false);
    committer_.call_when_there_is_room([&] { committer_.copy(*stream->writer, std::move(*update)); }, cancellation);
  }
  return reader.notes();
}

}  // namespace weir
