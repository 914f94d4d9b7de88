#include "client/terminal/watch.h"

#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "client/terminal/live_table.h"

namespace weir::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Keys that are pressed meanwhile would move the cursor away from the table.
class NoEcho {
 public:
  NoEcho() : is_terminal_(tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &before_) == 0) {
    termios quiet = before_;
    quiet.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  }
  NoEcho(const NoEcho&) = delete;
  NoEcho& operator=(const NoEcho&) = delete;
  ~NoEcho() {
    if (is_terminal_) tcsetattr(STDIN_FILENO, TCSANOW, &before_);
  }

 private:
  termios before_{};
  bool is_terminal_;
};

void redraw(std::string& shown, std::string frame) {
  if (frame == shown) return;
  const auto lines = std::ranges::count(shown, '\n');
  std::string text = lines > 0 ? fmt::format("\r\x1b[{}A", lines) : "";
  for (const char c : frame) text += c == '\n' ? "\x1b[K\n" : std::string(1, c);
  print(text + "\x1b[J");
  shown = std::move(frame);
}

void show_table(Subscription& subscription) {
  const NoEcho quiet;
  LiveTable table;
  std::string shown;
  Screen screen = Screen::of(stdout);
  while (true) {
    for (const auto next_frame = Clock::now() + 100ms; Clock::now() < next_frame;) {
      std::optional<Event> event =
          subscription.next(std::chrono::ceil<std::chrono::milliseconds>(next_frame - Clock::now()));
      if (!event) break;
      if (event->kind == Event::Kind::subscribed && shown.empty()) std::ranges::for_each(event->notices, print_notice);
      table.apply(*event, subscription.columns());
    }
    // A terminal that is resized wraps its lines anew, so there is no telling where the table begins.
    const Screen before = std::exchange(screen, Screen::of(stdout));
    if (before.columns != screen.columns || before.rows != screen.rows) {
      print("\x1b[H\x1b[2J");
      shown.clear();
    }
    if (screen.is_terminal() && !subscription.columns().empty())
      redraw(shown, table.frame(screen, subscription.watermark()));
  }
}

/// Makes one unbroken series of changes out of a subscription's: after a `reset`, only what differs is told.
class Changelog {
 public:
  std::string lines_for(Event event) {
    std::string lines;
    if (event.kind == Event::Kind::reset) unconfirmed_.merge(told_);
    for (Json& change : event.changes) {
      if (is_news(change)) lines += change.dump() + '\n';
    }
    if (event.kind != Event::Kind::ready) return lines;
    for (const auto& [key, hash] : std::exchange(unconfirmed_, {}))
      lines += fmt::format(R"({{"op":"delete","key":{}}})", Json::string(key).dump()) + '\n';
    return lines;
  }

 private:
  bool is_news(Json& change) {
    const std::string key = change["key"].text;
    if (change["op"].text == "delete") return told_.erase(key) > 0;
    const size_t hash = std::hash<std::string>{}(change["final"].text + change["row"].dump());
    told_.insert(unconfirmed_.extract(key));
    const auto [told, is_new] = told_.try_emplace(key, hash);
    std::ranges::find(change.items, "op", &Json::name)->text = is_new ? "insert" : "update";
    return std::exchange(told->second, hash) != hash || is_new;
  }

  /// A hash of each row, by key; and of those from before a reset that have not come again yet.
  std::unordered_map<std::string, size_t> told_;
  std::unordered_map<std::string, size_t> unconfirmed_;
};

/// Prints notices, but those whose counts keep rising only now and then.
class NoticeLog {
 public:
  NoticeLog() = default;
  NoticeLog(const NoticeLog&) = delete;
  NoticeLog& operator=(const NoticeLog&) = delete;
  ~NoticeLog() { print_waiting(); }

  void take(const Event& event) {
    if (event.kind == Event::Kind::changes) {
      if (!event.notices.empty()) waiting_ = event.notices;
      return;
    }
    for (const std::string& notice : event.notices)
      print_notice(event.kind == Event::Kind::disconnected ? notice + "; trying again" : notice);
  }

  void print_if_due() {
    if (waiting_.empty() || Clock::now() < quiet_until_) return;
    quiet_until_ = Clock::now() + 10s;
    print_waiting();
  }

 private:
  void print_waiting() { std::ranges::for_each(std::exchange(waiting_, {}), print_notice); }

  std::vector<std::string> waiting_;
  Clock::time_point quiet_until_;
};

bool has_reader_left() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) > 0;
}

void show_changes(Subscription& subscription) {
  Changelog changelog;
  NoticeLog notices;
  while (!has_reader_left()) {
    notices.print_if_due();
    std::optional<Event> event = subscription.next(200ms);
    if (!event) continue;
    notices.take(*event);
    print(changelog.lines_for(std::move(*event)));
  }
  throw OutputClosed();
}

}  // namespace

void watch(const Options& options, const Target& target, bool prints_changes) try {
  Subscription subscription(options, target);
  prints_changes || !Screen::of(stdout).is_terminal() ? show_changes(subscription) : show_table(subscription);
} catch (const Error& error) {
  const bool was_interrupted = error.code == "cancelled" && options.is_cancelled && options.is_cancelled();
  if (!was_interrupted) throw;
}

}  // namespace weir::client
