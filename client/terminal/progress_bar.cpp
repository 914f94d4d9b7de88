#include "client/terminal/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "client/terminal/screen.h"

namespace weir::client {
namespace {

using namespace std::chrono_literals;

std::string size_text(double bytes) {
  return bytes < 1e6   ? fmt::format("{:.0f} kB", bytes / 1e3)
         : bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                       : fmt::format("{:.2f} GB", bytes / 1e9);
}

std::string bar_of(double share) {
  constexpr int cells = 24;
  std::string bar;
  for (int cell = 1; cell <= cells; ++cell) bar += cell <= share * cells ? "█" : "░";
  return fmt::format("{} {:3.0f}%  ", bar, 100 * share);
}

}  // namespace

ProgressBar::ProgressBar() {
  if (!Screen::of(stderr).is_terminal()) return;
  painter_ = std::jthread([this](const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    while (!never.wait_for(lock, stop, 100ms, [&stop] { return stop.stop_requested(); })) draw();
  });
}

ProgressBar::~ProgressBar() { reset(); }

void ProgressBar::expect(std::optional<uint64_t> bytes) {
  const std::lock_guard lock(mutex_);
  if (!start_) start_ = std::chrono::steady_clock::now();
  total_ = total_ && bytes ? std::optional{*total_ + *bytes} : std::nullopt;
}

void ProgressBar::set_note(std::string note) {
  const std::lock_guard lock(mutex_);
  note_ = std::move(note);
}

void ProgressBar::reset() {
  const std::unique_lock hidden = hide();
  start_.reset();
  total_ = done_ = 0;
}

std::unique_lock<std::mutex> ProgressBar::hide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
  return lock;
}

void ProgressBar::draw() {
  if (!start_) return;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - *start_;
  const auto done = static_cast<double>(done_);
  if (time < 500ms || done == 0) return;
  const double total = std::max(done, static_cast<double>(total_.value_or(0)));
  const double rate = done / time.count();
  std::string line = fmt::format("{}{}  {}/s", total_ ? bar_of(done / total) : "", size_text(done), size_text(rate));
  if (total_) line += fmt::format("  {:.0f} s left", (total - done) / rate);
  line = fitted(line + "  " + note_, std::max<size_t>(Screen::of(stderr).columns, 1) - 1);
  std::fputs(('\r' + line + "\x1b[K").c_str(), stderr);
  is_shown_ = true;
}

}  // namespace weir::client
