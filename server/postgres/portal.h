#pragma once

#include <condition_variable>
#include <thread>

#include "server/postgres/prepared.h"
#include "server/postgres/results.h"

namespace weir::postgres {

/// Runs some work on a thread of its own, in turns with its caller. Only one of the two runs at a time.
class TurnTaker {
 public:
  explicit TurnTaker(std::function<void()> work) : work_(std::move(work)) {}
  /// Work that is paused gets an error from `pause`, and must then end.
  ~TurnTaker();

  /// Returns true when the work has ended, or throws what that has thrown. Returns false when it has paused.
  bool resume();
  /// For the work.
  void pause();

 private:
  std::function<void()> work_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_working_ = false;
  bool is_abandoned_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

/// A prepared statement with values for its parameters, and how far its rows have been sent.
struct Portal {
  std::shared_ptr<Prepared> prepared;
  std::vector<ast::Parameter> values{};
  Formats formats{};
  std::unique_ptr<Allowance::Share> share{};
  /// Set once it has been described.
  std::optional<Schema> columns{};
  bool has_ended = false;

  // These are for one that is run with a limit on its rows, and so can be suspended.
  std::stop_source stop{std::nostopstate};
  std::optional<Script> script{};
  std::unique_ptr<ResultSender> sender{};
  std::unique_ptr<TurnTaker> run{};
};

}  // namespace weir::postgres
