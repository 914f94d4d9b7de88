#pragma once

#include "executor/session/session.h"
#include "planner/postgres/types.h"
#include "server/allowance.h"

namespace weir::postgres {

/// A statement that a client has had parsed.
struct Prepared {
  Script script;
  /// Unset if the text has no statement.
  std::optional<ast::Statement> statement{};
  /// Each parameter's type, as an OID and as Weir's type. If the client gave none, they are 0 and unset until the
  /// statement is described.
  std::vector<Oid> oids{};
  std::vector<std::optional<SqlType>> types{};
  /// Set once the statement has been described. Each run must then give columns of the same types.
  std::optional<Schema> columns{};
  std::unique_ptr<Allowance::Share> share{};

  void describe(Session& session);
};

/// Whether the statement gives a table, perhaps an empty one.
bool gives_table(const ast::Statement& statement);
/// Returns `columns` with the names that PostgreSQL gives to columns that have no alias.
Schema as_labelled(Schema columns, const ast::Statement& statement);
/// Returns the tag that reports a finished statement, such as `INSERT 0 5`.
std::string command_tag(const ast::Statement& statement, std::string_view sql, std::optional<uint64_t> written,
                        uint64_t given);

}  // namespace weir::postgres
