#include "tests/property/timed_events.h"

#include <fmt/format.h>

#include "parser/value/text.h"
#include "tests/property/scenario.h"

namespace weir::test {

std::string TimedEventsTest::interval(int64_t millis) { return fmt::format("INTERVAL '{}' SECOND", millis / second); }

Rig TimedEventsTest::random_rig() {
  return {.threads = static_cast<size_t>(1 + below(4)),
          .batch_rows = one_in(2) ? static_cast<size_t>(1 + below(5)) : max_batch_rows,
          .is_durable = one_in(2),
          .memory_bytes = one_in(3) ? 1 : size_t{1} << 30U};
}

void TimedEventsTest::create(const Stream& stream, bool is_keyed) {
  weir.query(
      fmt::format("CREATE TABLE {} (id BIGINT, k INT{}, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - {}) WITH "
                  "('watermark.max-future' = 'off')",
                  stream.name, is_keyed ? " PRIMARY KEY" : "", interval(delay_)));
}

void TimedEventsTest::send(Stream& stream, int64_t most_rows, bool is_keyed) {
  std::vector<std::string> rows;
  for (int64_t count = 1 + below(most_rows); count > 0; --count) {
    stream.time += below(one_in(15) ? 12 : 2) * second;
    TimedEvent event{next_id_++,       below(3),
                     below(4),         stream.time - below(one_in(6) ? 10 : 3) * second,
                     stream.watermark, is_keyed && one_in(5)};
    if (!is_keyed && one_in(15)) event.key.reset();
    if (one_in(15)) event.value.reset();
    const auto spelt = [](std::optional<int64_t> value) { return value ? text_of(value) : "NULL"; };
    rows.push_back(fmt::format("({}, {}, {}, '{}'{})", event.id, spelt(event.key), spelt(event.value),
                               iso_time(event.time),
                               !is_keyed       ? ""
                               : event.deletes ? ", 'delete'"
                                               : ", NULL"));
    stream.watermark = std::max(stream.watermark, event.time - delay_);
    stream.events.push_back(event);
  }
  weir.query(fmt::format("INSERT INTO {} (id, k, v, ts{}) VALUES {}", stream.name, is_keyed ? ", _op" : "",
                         joined(rows, ", ")));
}

void TimedEventsTest::advance(Stream& stream, int64_t to) {
  stream.watermark = std::max(stream.watermark, to);
  weir.query(fmt::format("ADVANCE WATERMARK ON {} TO TIMESTAMP '{}'", stream.name, iso_time(to)));
}

void TimedEventsTest::maybe_restart() {
  if (weir.rig().is_durable && one_in(4)) weir.query("CHECKPOINT");
  if (weir.rig().is_durable && one_in(5)) weir.restart();
}

std::vector<TimedEvent> TimedEventsTest::in_time(const Stream& stream) const {
  std::vector<TimedEvent> events = stream.events;
  std::erase_if(events, [this](const TimedEvent& event) { return event.time < event.watermark - lateness; });
  std::ranges::stable_sort(events, {}, &TimedEvent::time);
  return events;
}

}  // namespace weir::test
