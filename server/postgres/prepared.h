#pragma once

#include "executor/session/session.h"
#include "planner/postgres/types.h"
#include "server/allowance.h"

namespace weir::postgres {

/// A statement that a client has had parsed.
struct Prepared {
  Script script;
  /// Nothing if the text has none.
  std::optional<ast::Statement> statement{};
  /// For each parameter. One that the client has left open is 0 and has no type, until the statement is described.
  std::vector<Oid> oids{};
  std::vector<std::optional<SqlType>> types{};
  /// Set once it has been described. A run must then give columns of the same types.
  std::optional<Schema> columns{};
  std::unique_ptr<Allowance::Share> share{};

  void describe(Session& session);
};

/// Whether it gives a table, perhaps an empty one.
bool gives_table(const ast::Statement& statement);
/// With the names that PostgreSQL gives to columns that have no alias.
Schema as_labelled(Schema columns, const ast::Statement& statement);
/// What a statement that has ended is reported as, such as `INSERT 0 5`.
std::string command_tag(const ast::Statement& statement, std::string_view sql, std::optional<uint64_t> written,
                        uint64_t given);

}  // namespace weir::postgres
