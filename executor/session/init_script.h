#pragma once

#include <map>

#include "executor/session/statement.h"

namespace weir {

/// Tells which statements of a script that runs at every start have been done by an earlier run.
class InitScript {
 public:
  explicit InitScript(std::span<const ast::Statement> statements) : statements_(statements) {}

  /// Asked of each statement in turn. Unless it returns true, the caller runs the statement.
  bool takes_care_of(const StatementContext& context);
  /// For when the script has run to its end. From then on, its streams are no longer new.
  static void finish(Backend& backend);

 private:
  std::span<const ast::Statement> after(const ast::Statement& statement) const {
    return {&statement + 1, std::to_address(statements_.end())};
  }
  bool is_set(const ast::Statement& statement, const StreamDefinition& stream, const ast::Option& option) const;
  bool is_done(const StatementContext& context, const ast::AlterSink& alter) const;
  void write_once(const StatementContext& context, const ast::Name& target,
                  const std::function<void(SourceOffsets)>& write);
  bool fill_once(const StatementContext& context, const ast::CreateTableAs& create);
  bool takes_care_of_write(const StatementContext& context);
  bool is_replaced_later(const ast::Statement& statement, const std::string& name) const;

  std::span<const ast::Statement> statements_;
  /// In lower case.
  std::set<std::string> new_objects_;
  /// How many of the script's writes to each stream have been met so far.
  std::map<StreamId, uint64_t> inserts_;
};

}  // namespace weir
