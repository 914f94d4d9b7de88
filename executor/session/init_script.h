#pragma once

#include <map>

#include "executor/session/statement.h"

namespace weir {

/// Finds the statements of an `--init` script that an earlier start has already run, so that they are skipped.
class InitScript {
 public:
  explicit InitScript(std::span<const ast::Statement> statements) : statements_(statements) {}

  /// Call this for each statement in order. Returns true if it has skipped or run the statement, and false if the
  /// caller must run it.
  bool takes_care_of(const StatementContext& context);
  /// Call this when the script has run to its end. Later starts then skip the script's writes to its streams.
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
  /// The lower-case names of the objects that this run of the script creates.
  std::set<std::string> new_objects_;
  /// How many of the script's writes to each stream have been met so far.
  std::map<StreamId, uint64_t> inserts_;
};

}  // namespace weir
