#pragma once

#include <set>

#include "executor/engine/statement.h"

namespace weir {

/// Tells which statements of a script that runs at every start have been done by an earlier run.
class InitScript {
 public:
  explicit InitScript(std::span<const ast::Statement> statements) : statements_(statements) {}

  /// Asked of each statement in turn, before it runs.
  bool is_done(const StatementContext& context);

 private:
  std::span<const ast::Statement> after(const ast::Statement& statement) const {
    return {&statement + 1, std::to_address(statements_.end())};
  }
  bool is_set(const ast::Statement& statement, const StreamDefinition& stream, const ast::Option& option) const;
  bool is_replaced_later(const ast::Statement& statement, const std::string& name) const;

  std::span<const ast::Statement> statements_;
  /// In lower case.
  std::set<std::string> new_streams_;
};

}  // namespace weir
