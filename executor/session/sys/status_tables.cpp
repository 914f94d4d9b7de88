// How streams, views, sinks, queries and checkpoints are doing.

#include "executor/session/sys/system_table.h"
#include "parser/secrets.h"

namespace weir::sys {
namespace {

Value text_of(const std::optional<UserError>& error) { return error ? Value{std::string(error->what())} : Value{}; }

Table streams(const Sources& sources) {
  Table rows;
  for (const StreamPtr& stream : sources.registry.streams()) {
    const StreamStatus::Counts& counts = stream->shown_status().counts();
    const std::optional<std::string> error = stream->writer->source_error();
    const int64_t lag = stream->writer->source_lag_bytes;
    rows.push_back({stream->name, count(counts.rows), count(counts.duplicates), count(counts.rejected),
                    watermark(stream->shown_status().watermark()), count(stream->retained.bytes()),
                    count(stream->writer->dedup_bytes()), error ? Value{*error} : Value{},
                    count(stream->retained.begin().gap.rows), stream->writer->is_source_held ? "held" : "running",
                    lag >= 0 ? Value{lag} : Value{}});
  }
  return rows;
}

Table partitions(const Sources& sources) {
  Table rows;
  for (const StreamPtr& stream : sources.registry.streams()) {
    for (const auto& [name, partition] : stream->shown_status().partitions()) {
      rows.push_back({stream->name, name, watermark(partition.watermark), flag(partition.idle),
                      flag(stream->definition().event_time && stream->shown_status().is_held_back_by(partition))});
    }
  }
  return rows;
}

Pages rejected(const Sources& sources) {
  return [streams = sources.registry.streams(), at = size_t{0}, next = StreamStatus::RejectedRows()]() mutable {
    Table rows;
    for (size_t bytes = 0; at < streams.size() && bytes < size_t{256} << 10U;) {
      if (!next && !streams[at]->writer->is_dropped) next = streams[at]->shown_status().rejected_rows();
      const auto found = next ? next() : std::nullopt;
      if (!found) {
        next = nullptr;
        ++at;
        continue;
      }
      const auto& [row, received_at] = *found;
      rows.push_back({streams[at]->name, micros_of(truncated(received_at, 3)), count(row.line), row.message, row.raw});
      bytes += row.message.size() + row.raw.size();
    }
    return rows;
  };
}

Value holding_back(Stream* stream) {
  constexpr size_t most_names = 10;
  if (stream == nullptr || !stream->definition().event_time) return {};
  std::vector<std::string> names;
  for (const auto& [name, partition] : stream->shown_status().partitions()) {
    if (stream->shown_status().is_held_back_by(partition) && names.size() <= most_names)
      names.push_back(names.size() < most_names ? name : "…");
  }
  return names.empty() ? Value{} : joined(names, ", ");
}

StreamPtr slowest_origin(const Sources& sources, const LiveView& view) {
  StreamPtr slowest;
  for (const StreamId origin : view.origins()) {
    const StreamPtr stream = sources.registry.stream(origin);
    if (stream && (!slowest || stream->shown_status().watermark() < slowest->shown_status().watermark()))
      slowest = stream;
  }
  return slowest;
}

Table views(const Sources& sources) {
  Table rows;
  for (const RunningObject& object : sources.registry.objects()) {
    if (!object.view || object.sink) continue;
    LiveView& view = *object.view;
    const PipelineCounters counters = view.counters();
    const StreamPtr stream = slowest_origin(sources, view);
    const Instant next_close = view.next_close();
    // This runs after the commits that were waiting, so only a view that has stopped or is held is behind.
    uint64_t offered = 0;
    for (const LiveView::Input& input : view.inputs()) {
      const StreamPtr read =
          input.stream && view.pipeline() == nullptr ? sources.registry.stream(*input.stream) : nullptr;
      if (read) offered += read->status->counts().rows - std::min(read->status->counts().rows, input.gap.rows);
    }
    const uint64_t lag = offered - std::min(offered, counters.rows_in);
    rows.push_back({object.entry->name,
                    std::string(view.failure()       ? "failed"
                                : view.hold_reason() ? "held"
                                                     : "running"),
                    count(counters.rows_in), count(counters.rows_out), count(counters.late_rows),
                    count(counters.errors.total()), watermark(view.input_time().watermark),
                    next_close == end_of_time ? Value{} : watermark(next_close), count(view.state_bytes()), count(lag),
                    count(view.result_bytes()), stream ? Value{stream->name} : Value{}, holding_back(stream.get()),
                    view.failure() || !view.hold_reason() ? text_of(view.failure()) : *view.hold_reason(),
                    count(counters.omissions.expired_keys)});
  }
  return rows;
}

Table sinks(const Sources& sources) {
  static constexpr std::array states{"starting", "running", "retrying", "held", "stopped"};
  Table rows;
  for (const RunningObject& object : sources.registry.objects()) {
    if (!object.sink) continue;
    SinkDriver::Status status = object.sink->status();
    if (const LiveView& view = *object.sink->feed().view;
        view.hold_reason() && status.state <= SinkDriver::Status::State::running) {
      status.state = SinkDriver::Status::State::held;
      status.last_error.emplace(ErrorCode::invalid,
                                fmt::format("{} is held, because {}", describe(*view.entry()), *view.hold_reason()));
    }
    rows.push_back(
        {object.entry->name, std::string(states.at(static_cast<size_t>(status.state))), count(status.rows_written),
         count(object.sink->result().sequence() - std::min(status.sequence, object.sink->result().sequence())),
         status.last_error ? Value{status.last_error->with_hint()} : Value{},
         object.view ? count(object.view->counters().late_rows) : Value{}});
  }
  return rows;
}

Table queries(const Sources& sources) {
  Table rows;
  for (const std::shared_ptr<RunningQuery>& query : sources.queries.list()) {
    rows.push_back({count(query->id), without_secrets(query->sql), micros_of(truncated(query->started_at, 3)),
                    count(query->rows), count(query->memory_bytes())});
  }
  return rows;
}

Table refusals(const Sources& sources) {
  Table rows;
  std::ranges::transform(sources.refusals->list(), std::back_inserter(rows), [](const Refusals::Refusal& each) {
    return std::vector<Value>{micros_of(truncated(each.time, 3)), each.request, count(each.count),
                              std::string(to_string(each.code)), each.message};
  });
  return rows;
}

Table checkpoints(const Sources& sources) {
  const auto millis = [](Duration time) { return std::chrono::ceil<std::chrono::milliseconds>(time).count(); };
  Table rows;
  for (const CheckpointRecord& record : sources.checkpointer.history()) {
    rows.push_back({count(record.id), micros_of(truncated(record.finished_at, 3)), millis(record.duration),
                    count(record.bytes), millis(record.pause)});
  }
  return rows;
}

}  // namespace

std::vector<SystemTable> status_tables() {
  return {
      {"sys.streams",
       streams,
       {text_column("name"), count_column("rows"), count_column("duplicates"), count_column("rejected"),
        time_column("watermark"), count_column("bytes"), count_column("dedup_bytes"), text_column("last_error"),
        count_column("trimmed_rows"), text_column("status"), count_column("lag_bytes")},
       true},
      {"sys.partitions",
       partitions,
       {text_column("stream"), text_column("partition"), time_column("watermark"), flag_column("idle"),
        flag_column("holding_back")},
       true},
      {"sys.rejected",
       rejected,
       {text_column("stream"), time_column("received_at", 3), count_column("line"), text_column("message"),
        text_column("raw")},
       true},
      {"sys.views",
       views,
       {text_column("name"), text_column("status"), count_column("rows_in"), count_column("rows_out"),
        count_column("late_rows"), count_column("value_errors"), time_column("watermark"), time_column("next_close"),
        count_column("state_bytes"), count_column("lag_rows"), count_column("result_bytes"), text_column("stream"),
        text_column("held_back_by"), text_column("last_error"), count_column("expired_keys")}},
      {"sys.queries",
       queries,
       {count_column("id"), text_column("sql"), time_column("started_at", 3), count_column("rows"),
        count_column("memory_bytes")},
       false,
       false},
      {"sys.refusals",
       refusals,
       {time_column("last_at", 3), text_column("request"), count_column("times"), text_column("code"),
        text_column("message")},
       false,
       false},
      {"sys.checkpoints",
       checkpoints,
       {count_column("id"), time_column("finished_at", 3), count_column("duration_ms"), count_column("bytes"),
        count_column("pause_ms")}},
      {"sys.sinks",
       sinks,
       {text_column("name"), text_column("status"), count_column("rows_written"), count_column("lag_rows"),
        text_column("last_error"), count_column("late_rows")}},
  };
}

}  // namespace weir::sys
