// What goes on inside the running views.

#include "executor/session/sys/system_table.h"
#include "planner/plan/explain.h"
#include "planner/plan/signatures.h"

namespace weir::sys {
namespace {

Value millis(Duration time) {
  return time == forever ? Value{} : std::chrono::ceil<std::chrono::milliseconds>(time).count();
}

Table operators(const Sources& sources) {
  Table rows;
  for (const RunningObject& object : sources.registry.objects()) {
    if (!object.view || object.view->pipeline() == nullptr) continue;
    const std::vector<OperatorText> texts = describe_operators(object.view->plan(), sources.threads);
    const std::vector<OperatorWork> work = object.view->work();
    for (size_t i = 0; i < work.size(); ++i) {
      std::vector<std::string> reads;
      for (const size_t source : texts[i].sources) reads.push_back(std::to_string(source + 1));
      rows.push_back({object.entry->name, count(i + 1), texts[i].name, texts[i].detail, joined(texts[i].notes, "\n"),
                      count(texts[i].parallelism), count(work[i].rows_out),
                      std::chrono::duration_cast<Duration>(work[i].time).count(), count(work[i].state_bytes),
                      joined(reads, ", ")});
    }
  }
  return rows;
}

Table signatures(const Sources& sources) {
  Table rows;
  for (const RunningObject& object : sources.registry.objects()) {
    if (object.stream) rows.push_back({object.entry->name, Value{}, object.stream->signature()});
    if (!object.view || object.view->pipeline() == nullptr) continue;
    rows.push_back({object.entry->name, Value{}, "Rows " + rows_signature(object.view->plan().output)});
    for (const auto& [owner, text] : object.view->pipeline()->signatures())
      rows.push_back({object.entry->name, count(unsorted(owner.data() + 1)), text});
  }
  return rows;
}

/// Its own; or else, if its rows are still in windows, that of the view that it reads.
const Aggregate* windowing_of(const LiveView& view) {
  if (view.pipeline() == nullptr) return nullptr;
  if (const Aggregate* own = view.pipeline()->windowing_step()) return own;
  return view.plan().output.window && view.inputs()[0].view ? windowing_of(*view.inputs()[0].view) : nullptr;
}

Table windows(const Sources& sources) {
  Table rows;
  for (const RunningObject& object : sources.registry.objects()) {
    const Aggregate* step = object.view ? windowing_of(*object.view) : nullptr;
    if (step == nullptr) continue;
    const bool is_session = step->window.kind == WindowKind::session;
    const Pipeline& pipeline = *object.view->pipeline();
    const Frontier time = pipeline.windowing_step() != nullptr ? pipeline.windowing_time() : object.view->output_time();
    rows.push_back({object.entry->name, to_string(step->window),
                    step->window.months != 0 ? Value{} : millis(is_session ? step->window.size : step->window.slide),
                    flag(is_session), flag(object.view->follows_clock()), millis(step->lateness),
                    watermark(time.watermark), watermark(time.seal)});
  }
  return rows;
}

Table timeline(const Sources& sources) {
  Table rows;
  for (const RunningObject& object : sources.registry.objects()) {
    const Pipeline* pipeline = object.view ? object.view->pipeline() : nullptr;
    const Timeline* sample = pipeline != nullptr ? pipeline->timeline() : nullptr;
    if (sample == nullptr) continue;
    for (const bool late : {false, true}) {
      for (const Timeline::Event& event : sample->events(late)) {
        const Window window = sample->window_at(event.time).value_or(Window{start_of_time, start_of_time});
        rows.push_back({object.entry->name, micros_of(truncated(event.arrival, 3)), micros_of(event.time),
                        watermark(event.watermark), flag(late), watermark(window.start), watermark(window.end)});
      }
    }
  }
  return rows;
}

}  // namespace

std::vector<SystemTable> dataflow_tables() {
  return {
      {"sys.operators",
       operators,
       {text_column("view"), count_column("position"), text_column("operator"), text_column("detail"),
        text_column("notes"), count_column("parallelism"), count_column("rows_out"), count_column("time_us"),
        count_column("state_bytes"), text_column("reads")}},
      {"sys.signatures", signatures, {text_column("object"), count_column("step"), text_column("signature")}},
      {"sys.windows",
       windows,
       {text_column("view"), text_column("definition"), count_column("step_ms"), flag_column("is_session"),
        flag_column("follows_clock"), count_column("allowed_lateness_ms"), time_column("closed_until"),
        time_column("final_until")}},
      {"sys.timeline",
       timeline,
       {text_column("view"), time_column("arrived_at", 3), time_column("event_time"), time_column("watermark"),
        flag_column("late"), time_column("window_start"), time_column("window_end")}},
  };
}

}  // namespace weir::sys
