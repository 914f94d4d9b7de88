#include "executor/connector/postgres/slot.h"

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/shape/keys.h"

namespace weir::postgres {
namespace {

Obstacle needs_statement(const std::string& cause, const std::string& statement) {
  return Obstacle(printable(fmt::format("{}; in PostgreSQL, run: {}", cause, statement)));
}

/// Once a table is published, PostgreSQL refuses to update or delete its rows unless it has an identity.
void check_identity(Connection& connection, const RemoteTable& table, const StreamDefinition& stream) {
  std::set<std::string> key;
  for (const size_t field : key_fields(stream)) key.insert(table.column(stream.input[field].name)->name);
  const Result found = connection.run(
      "SELECT c.oid::regclass, c.relreplident, a.attname FROM pg_class c LEFT JOIN pg_index i ON i.indexrelid = "
      "pg_get_replica_identity_index(c.oid) "
      "LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]) "
      "WHERE c.relreplident <> 'f' AND (c.oid = $1 OR c.oid IN (SELECT relid FROM pg_partition_tree($1::oid) WHERE "
      "isleaf))",
      {std::to_string(table.oid)});
  std::map<std::string, std::set<std::string>> identities;
  for (int row = 0; row < found.rows(); ++row) identities[found.text(row, 0)].insert(found.text(row, 2));
  for (const auto& [name, columns] : identities) {
    const std::string statement = fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL", name);
    if (columns.contains(""))
      throw needs_statement(
          fmt::format(
              "the table {} has no primary key or other replica identity, so following it would make its updates fail",
              name),
          statement);
    if (columns != key)
      throw needs_statement(fmt::format("PostgreSQL names a changed row of {} by ({}), so that must be the PRIMARY KEY "
                                        "here too, unless it sends whole rows",
                                        name, fmt::join(columns, ", ")),
                            statement);
  }
}

}  // namespace

std::string lsn_text(Lsn place) { return fmt::format("{:X}/{:X}", place >> 32U, place & UINT32_MAX); }

Lsn lsn_in(const std::string& text) {
  const size_t slash = text.find('/');
  return slash == std::string::npos
             ? 0
             : std::stoull(text, nullptr, 16) << 32U | std::stoull(text.substr(slash + 1), nullptr, 16);
}

std::string Slot::publishing_sql(const RemoteTable& table) const {
  return fmt::format("CREATE PUBLICATION {} FOR TABLE {}{} WITH (publish_via_partition_root = true)",
                     quoted_name(name_), table.kind == 'r' ? "ONLY " : "", table.sql);
}

bool Slot::is_published(const RemoteTable& table) {
  const Result found = connection_.run(
      "SELECT p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate AND EXISTS (SELECT FROM "
      "pg_publication_tables t WHERE t.pubname = p.pubname "
      "AND format('%I.%I', t.schemaname, t.tablename) = $2 AND to_jsonb(t)->>'rowfilter' IS NULL) FROM pg_publication "
      "p WHERE p.pubname = $1",
      {name_, table.sql});
  return found.rows() > 0 && found.flag(0, 0);
}

void Slot::check_rights(const RemoteTable& table) {
  const Result found = connection_.run(
      "SELECT quote_ident(current_user), current_setting('wal_level'), rolreplication OR rolsuper OR EXISTS (SELECT "
      "FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'USAGE')), "
      "has_table_privilege($1::oid, 'SELECT'), has_database_privilege(current_database(), 'CREATE') AND (SELECT "
      "pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = $1), "
      "(SELECT relpersistence FROM pg_class WHERE oid = $1), (SELECT count(*) FROM pg_replication_slots WHERE "
      "slot_name <> $2), current_setting('max_replication_slots') "
      "FROM pg_roles WHERE rolname = current_user",
      {std::to_string(table.oid), name_});
  const std::string user = found.text(0, 0);
  if (found.text(0, 1) != "logical")
    throw needs_statement("the server does not log changes by row, and must be restarted once it is told to",
                          "ALTER SYSTEM SET wal_level = logical");
  if (!found.flag(0, 2))
    throw needs_statement("the user may not follow changes", fmt::format("ALTER ROLE {} REPLICATION", user));
  if (!found.flag(0, 3))
    throw needs_statement("the user may not read the table", fmt::format("GRANT SELECT ON {} TO {}", table.sql, user));
  if (found.text(0, 5) != "p")
    throw needs_statement("the table's changes are not logged", fmt::format("ALTER TABLE {} SET LOGGED", table.sql));
  if (found.number(0, 6) >= found.number(0, 7))
    throw needs_statement("the server has no free replication slot, and must be restarted to get more",
                          fmt::format("ALTER SYSTEM SET max_replication_slots = {}", found.number(0, 7) + 10));
  if (!found.flag(0, 4) && !is_published(table))
    throw needs_statement("the user may not publish the table, so its owner must", publishing_sql(table));
}

void Slot::check_setup(const RemoteTable& table, const StreamDefinition& stream) {
  if (table.kind != 'r' && table.kind != 'p')
    throw Obstacle(fmt::format("{} is a view, which logs no changes", printable(table.sql)),
                   "follow its tables, and create the view in Weir");
  for (const RemoteColumn* column : table.columns_for(stream)) {
    if (column->is_generated)
      throw Obstacle(fmt::format("the column {} is generated, so PostgreSQL does not send it", shown(column->name)),
                     "compute it in Weir, with AS");
  }
  check_identity(connection_, table, stream);
  check_rights(table);
}

std::optional<Slot::State> Slot::state() {
  const Result found = connection_.run(
      "SELECT confirmed_flush_lsn, pg_current_wal_lsn(), plugin = 'pgoutput' AND database = current_database() AND "
      "wal_status <> 'lost' FROM pg_replication_slots WHERE slot_name = $1",
      {name_});
  return found.rows() > 0 ? std::optional{State{lsn_in(found.text(0, 0)), lsn_in(found.text(0, 1)), found.flag(0, 2)}}
                          : std::nullopt;
}

std::string Slot::fingerprint(const RemoteTable& table, const StreamDefinition& stream) {
  const Result found = connection_.run(
      "SELECT concat_ws(' ', (SELECT oid FROM pg_publication WHERE pubname = $1), (SELECT max(r.oid) FROM "
      "pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid "
      "WHERE p.pubname = $1 AND r.prrelid = $2), (SELECT md5(string_agg(relid::oid::text, ' ' ORDER BY relid)) FROM "
      "pg_partition_tree($2::oid)))",
      {name_, std::to_string(table.oid)});
  std::string text = fmt::format("{} {}", table.oid, found.text(0, 0));
  for (const RemoteColumn* column : table.columns_for(stream))
    text += fmt::format(" {}:{}:{}", column->number, column->type, column->modifier);
  return text;
}

void Slot::publish(const RemoteTable& table) {
  if (is_published(table)) return;
  // One that has lost its table is made anew, but one that has other tables is somebody else's.
  if (connection_.run("SELECT FROM pg_publication_tables WHERE pubname = $1", {name_}).rows() > 0)
    throw Obstacle(fmt::format("PostgreSQL has a publication {} that does not give all changes of {}", shown(name_),
                               printable(table.sql)),
                   "choose another 'slot.name'");
  connection_.run(fmt::format("DROP PUBLICATION IF EXISTS {}; {}", quoted_name(name_), publishing_sql(table)));
}

void Slot::drop() {
  constexpr int most_waits = 100;
  const auto is_read = [this] {
    return connection_
               .run(
                   "SELECT pg_terminate_backend(active_pid), pg_sleep(0.05) FROM pg_replication_slots WHERE slot_name "
                   "= $1 AND active",
                   {name_})
               .rows() > 0;
  };
  for (int waits = 0; waits < most_waits && is_read();) ++waits;
  connection_.run("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", {name_});
}

void Slot::drop_publication() {
  const Result own = connection_.run(
      "SELECT FROM pg_publication WHERE pubname = $1 AND pg_get_userbyid(pubowner) = current_user AND (SELECT count(*) "
      "FROM pg_publication_tables WHERE pubname = $1) <= 1",
      {name_});
  if (own.rows() > 0) connection_.run("DROP PUBLICATION " + quoted_name(name_));
}

}  // namespace weir::postgres
