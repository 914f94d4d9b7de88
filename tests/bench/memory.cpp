// Measures memory. Each line is one run, in a process of its own.

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "executor/engine/engine.h"
#include "executor/ingest/deduplicator.h"

namespace weir {
namespace {

double status_bytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != name + ':') {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

void in_own_process(const std::function<void()>& measure) {
  std::fflush(stdout);
  if (fork() == 0) {
    measure();
    std::fflush(stdout);
    _exit(0);
  }
  int status = 0;
  if (wait(&status) < 0 || status != 0) throw std::runtime_error("a measurement failed");
}

/// One new id a millisecond, for two retentions, so that `remembered` ids are alive while as many expire.
void measure_dedup(int64_t remembered) {
  constexpr int64_t batch_rows = 1000;
  StreamDefinition stream;
  stream.shape = numbered_rows({{"id", {TypeKind::string}}});
  stream.dedup = {{0}, std::chrono::milliseconds{remembered}};
  const auto keys_from = [&](int64_t first) {
    Column ids(Storage::string, batch_rows);
    for (const Row row : all_rows(batch_rows)) ids.set<std::string_view>(row, fmt::format("{:016x}", first + row));
    return DedupKeys({batch_rows, {share(std::move(ids))}}, *stream.dedup);
  };
  keys_from(0);
  const double resident_before = status_bytes("RssAnon");

  Deduplicator dedup(stream, {});
  size_t most_bytes = 0;
  for (int64_t first = 0; first < 2 * remembered; first += batch_rows) {
    const DedupKeys keys = keys_from(first);
    const Instant now{std::chrono::milliseconds{first}};
    for (const Row row : all_rows(batch_rows)) {
      if (!dedup.accept(keys, row, now, now) || dedup.accept(keys, row, now, now))
        throw std::logic_error("deduplication is not exact");
    }
    dedup.sweep(now);
    most_bytes = std::max(most_bytes, dedup.state().bytes());
  }
  const auto count = static_cast<double>(remembered);
  fmt::print("{:>10} ids: {:.1f} bytes an id allocated at most, {:.1f} resident\n", remembered,
             static_cast<double>(most_bytes) / count, (status_bytes("RssAnon") - resident_before) / count);
}

class RowCounter final : public ResultReceiver {
 public:
  void rows(std::span<const Batch> batches, TaskRunner& /*pool*/) override { count += count_rows(batches); }
  void changes(const ChangeSet& changes, TaskRunner& /*pool*/) override { count += count_rows(changes.batches); }
  void notice(const std::string& text) override { throw std::logic_error(text); }

  size_t count = 0;
};

/// Every row has a new key. A count window never forgets a key, so that case draws from a fixed set of keys.
void measure_window(const std::string& name, const std::string& clauses, int64_t rows) {
  const std::string sql = fmt::format(
      "CREATE STREAM s (k BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND) WITH ('connector' = "
      "'datagen', "
      "'number-of-rows' = '{}', 'rows-per-second' = '10000', 'fields.k.kind' = 'sequence', 'fields.ts.max-past' = '1 "
      "s');"
      "SELECT COUNT(*), COUNT(DISTINCT ts) FROM s GROUP BY {}",
      rows, clauses);
  const auto counter = std::make_shared<RowCounter>();
  Engine engine({});
  wait_for<Settings>(
      [&](Done<Settings> done) { engine.execute({.sql = sql, .changelog = true}, counter, std::move(done)); });
  fmt::print("{:<18} {:>9} rows in, {:>9} changes out: peak {:.0f} MiB\n", name, rows, counter->count,
             status_bytes("VmHWM") / (1 << 20));
}

void measure_windows() {
  const std::vector<std::pair<std::string, std::string>> windows{
      {"tumble", "k, TUMBLE(ts, INTERVAL '10' SECOND)"},
      {"tumble, corrected", "k, TUMBLE(ts, INTERVAL '10' SECOND) ALLOWED LATENESS INTERVAL '10' SECOND EMIT CHANGES"},
      {"hop", "k, HOP(ts, INTERVAL '5' SECOND, INTERVAL '10' SECOND)"},
      {"cumulate", "k, CUMULATE(ts, INTERVAL '5' SECOND, INTERVAL '10' SECOND)"},
      {"session", "k, SESSION(ts, INTERVAL '10' SECOND)"},
      {"session, corrected", "k, SESSION(ts, INTERVAL '10' SECOND) ALLOWED LATENESS INTERVAL '10' SECOND EMIT CHANGES"},
      {"count", "k % 10000, COUNT_WINDOW(10)"},
  };
  for (const auto& window : windows) {
    for (const int64_t rows : {2'000'000, 20'000'000})
      in_own_process([&] { measure_window(window.first, window.second, rows); });
  }
}

}  // namespace
}  // namespace weir

int main(int argc, char** argv) {
  const std::string_view only = argc > 1 ? argv[1] : "";
  if (!only.empty() && only != "dedup" && only != "windows") {
    fmt::print(stderr, "usage: weir_bench [dedup|windows]\n");
    return 1;
  }
  if (only != "windows") {
    for (const int64_t ids : {300'000, 30'000'000}) weir::in_own_process([ids] { weir::measure_dedup(ids); });
  }
  if (only != "dedup") weir::measure_windows();
}
