#pragma once

#include <set>

#include "executor/engine/statement.h"

namespace weir {

/// Tells which statements of a script that runs at every start have been done by an earlier run.
class InitScript {
 public:
  /// Asked of each statement in turn, before it runs.
  bool is_done(const StatementContext& context);

 private:
  /// In lower case.
  std::set<std::string> new_streams_;
};

}  // namespace weir
