#include "executor/connector/postgres/triggers.h"

#include <fmt/format.h>

#include "parser/value/text.h"

namespace weir::postgres {
namespace {

/// Runs a query that can read `family`, whose column `id` lists the table and all that descend from it.
Result ask_about_family(Connection& connection, const RemoteTable& table, const std::string& query) {
  return connection.run(
      "WITH RECURSIVE family (id) AS (SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN family "
      "ON inhparent = id) " +
          query,
      {std::to_string(table.oid)});
}

}  // namespace

bool has_triggers_or_rules(Connection& connection, const RemoteTable& table) {
  return ask_about_family(connection, table,
                          "SELECT FROM family WHERE EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND NOT "
                          "tgisinternal) OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = id)")
             .rows() > 0;
}

size_t count_insertions(Connection& connection, const RemoteTable& table) {
  return static_cast<size_t>(
      ask_about_family(connection, table, "SELECT sum(pg_stat_get_xact_tuples_inserted(id)) FROM family").number(0, 0));
}

Obstacle thwarted_by_trigger(const RemoteTable& table, std::string_view change) {
  return Obstacle(
      fmt::format("a trigger or a rule of PostgreSQL's table {} has skipped or altered the {} of a row",
                  printable(table.sql), change),
      "filter and change rows in the view instead, and leave any column that a trigger sets out of the view");
}

}  // namespace weir::postgres
