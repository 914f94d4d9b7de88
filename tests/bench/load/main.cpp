// The load generator: writes files of clicks, and measures a real server.

#include <fmt/core.h>
#include <sys/resource.h>

#include <map>
#include <thread>

#include "executor/platform/file_system.h"
#include "executor/platform/worker_pool.h"
#include "tests/bench/load/clicks.h"
#include "tests/bench/load/target.h"

namespace weir::bench {

void measure_idle(const std::string& program) {
  const auto start = Clock::now();
  const Target weir(program);
  const double starting = seconds_since(start);
  std::this_thread::sleep_for(std::chrono::seconds{1});
  const double before = weir.cpu_seconds();
  std::this_thread::sleep_for(std::chrono::seconds{5});
  fmt::print("idle: starts in {:.0f} ms, {:.0f} MiB resident, {:.2f} ms of CPU a second\n", starting * 1000,
             weir.resident_mebibytes(), (weir.cpu_seconds() - before) * 1000 / 5);
}

namespace {

/// Copies a file's bytes on all cores and does nothing with them, which no query over the file can beat.
void read_only(const std::string& path) {
  constexpr size_t slice_bytes = size_t{256} << 10U;
  const std::unique_ptr<InputFile> file = local_file_system()->open(path);
  const uint64_t size = file->size().value_or(0);
  WorkerPool(usable_cores()).run(size / slice_bytes + 1, [&](size_t slice) {
    // Some processors copy several times slower to a place just after the start of a page.
    struct alignas(4096) Slice : std::array<char, slice_bytes> {};
    thread_local const auto bytes = std::make_unique<Slice>();
    file->read(slice * slice_bytes, *bytes);
  });
}

bool run(const std::vector<std::string>& arguments) {
  const std::map<std::string, void (*)(const std::string&)> measures{
      {"ingest", measure_ingest},   {"requests", measure_small_requests},    {"views", measure_many_views},
      {"fan-out", measure_fan_out}, {"stalled", measure_stalled_subscriber}, {"idle", measure_idle},
      {"tenants", measure_tenants}, {"reconnect", measure_reconnecting}};
  if (arguments.size() == 2 && measures.contains(arguments[0])) {
    measures.at(arguments[0])(std::filesystem::absolute(arguments[1]));
    return true;
  }
  if (arguments.size() == 2 && arguments[0] == "read") {
    read_only(arguments[1]);
    return true;
  }
  if (arguments.size() != 3 || (arguments[0] != "json" && arguments[0] != "csv" && arguments[0] != "untidy"))
    return false;
  const Clicks clicks{arguments[0] == "csv", std::stoul(arguments[2])};
  const uint64_t events = std::stoul(arguments[1]);
  for (uint64_t first = 0; first < events; first += 10'000) {
    const uint64_t count = std::min<uint64_t>(10'000, events - first);
    fmt::print("{}", arguments[0] == "untidy" ? untidy_clicks(first, count) : clicks.text(first, count));
  }
  return true;
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  try {
    if (weir::bench::run({argv + 1, argv + argc})) return 0;
    std::fputs(
        "usage: weir_load ingest|requests|views|fan-out|stalled|tenants|reconnect|idle WEIR\n"
        "       weir_load json|csv|untidy EVENTS HOT_PERCENT\n"
        "       weir_load read FILE\n"
        "untidy ignores HOT_PERCENT, because its ads follow Zipf's law.\n",
        stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return 1;
}
