#include "tests/bench/load/target.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace weir::bench {

double Latencies::percentile(size_t percent) {
  std::ranges::sort(all_);
  return all_.at((all_.size() - 1) * percent / 100);
}

Target::Target(std::string program, std::string checkpoint_interval)
    : program_(std::move(program)), checkpoint_interval_(std::move(checkpoint_interval)) {
  setenv("WEIR_TOKEN", owner_token, 1);
  setenv("WEIR_SIGNING_KEY", signing_key, 1);
  start();
}

void Target::restart() {
  stop();
  start();
}

void Target::start() {
  std::array<int, 2> output{};
  if (pipe(output.data()) != 0) throw std::runtime_error("cannot make a pipe");
  process_ = fork();
  if (process_ == 0) {
    if (chdir(folder_.path().c_str()) == 0 && dup2(output[1], STDOUT_FILENO) >= 0 &&
        std::freopen("errors", "w", stderr) != nullptr) {
      execl(program_.c_str(), "weir", "serve", "--listen", "127.0.0.1:0", "--checkpoint-interval",
            checkpoint_interval_.c_str(), nullptr);
    }
    _exit(1);
  }
  close(output[1]);
  std::array<char, 128> line{};
  const bool has_started = process_ > 0 && read(output[0], line.data(), line.size() - 1) > 0;
  close(output[0]);
  if (!has_started) throw std::runtime_error("cannot start " + program_);
  port_ = static_cast<uint16_t>(number_after(":", line.data()));
}

void Target::stop() {
  // After a start that failed there is no process, and `kill` would take 0 or -1 to mean many.
  if (process_ <= 0) return;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

std::string Target::sql(std::string_view script) const {
  Socket socket(port_);
  socket.post("/v1/sql", script);
  return socket.read_reply();
}

double Target::resident_mebibytes() const {
  std::string status = test::read_file(fmt::format("/proc/{}/status", process_));
  std::erase_if(status, [](char c) { return c == ' ' || c == '\t'; });
  return static_cast<double>(number_after("VmRSS:", status)) / 1024;
}

double Target::cpu_seconds() const {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process_, &clock) != 0 || clock_gettime(clock, &time) != 0)
    throw std::runtime_error("the server has gone");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

Latencies Target::time_bare_syncs() const {
  const int file = open((folder_ / "syncs").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  const std::string record(200, 'x');
  Latencies latencies;
  while (latencies.size() < 2000) {
    const uint64_t start = micros_now();
    if (write(file, record.data(), record.size()) < 0 || fsync(file) != 0)
      throw std::runtime_error("cannot sync a file");
    latencies.add_since(start);
  }
  close(file);
  return latencies;
}

}  // namespace weir::bench
