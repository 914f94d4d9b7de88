#pragma once

#include "server/postgres/prepared.h"
#include "server/postgres/results.h"
#include "server/postgres/turn_taker.h"

namespace weir::postgres {

/// A prepared statement with values for its parameters, and how far its rows have been sent.
struct Portal {
  std::shared_ptr<Prepared> prepared;
  std::vector<ast::Parameter> values{};
  Formats formats{};
  std::unique_ptr<Allowance::Share> share{};
  /// Set once the portal has been described.
  std::optional<Schema> columns{};
  bool has_ended = false;

  // These members are for a portal that runs with a row limit, and so can be suspended.
  std::stop_source stop{std::nostopstate};
  std::optional<Script> script{};
  std::unique_ptr<ResultSender> sender{};
  std::unique_ptr<TurnTaker> run{};
};

}  // namespace weir::postgres
