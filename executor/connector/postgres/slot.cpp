#include "executor/connector/postgres/slot.h"

#include <fmt/format.h>

#include "parser/value/text.h"
#include "planner/shape/keys.h"

namespace weir::postgres {

std::string lsn_text(Lsn place) { return fmt::format("{:X}/{:X}", place >> 32U, place & UINT32_MAX); }

Lsn lsn_in(const std::string& text) {
  const size_t slash = text.find('/');
  return slash == std::string::npos
             ? 0
             : std::stoull(text, nullptr, 16) << 32U | std::stoull(text.substr(slash + 1), nullptr, 16);
}

/// A fingerprint has three parts: what must stay the same, the versions of the followed columns, and the table's file.
/// `ALTER COLUMN … USING` changes both of the last two. `SET DEFAULT` or `TRUNCATE` changes only one.
bool needs_new_snapshot(const std::string& earlier, const std::string& now) {
  const std::vector<std::string> before = split_trimmed(earlier, '|');
  const std::vector<std::string> after = split_trimmed(now, '|');
  return before.size() != after.size() || before[0] != after[0] || (before[1] != after[1] && before[2] != after[2]);
}

void check_has_no_heirs(Connection& connection, const RemoteTable& table) {
  if (table.kind != 'r') return;
  const Result heirs =
      connection.run("SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = $1", {std::to_string(table.oid)});
  if (heirs.rows() > 0)
    throw Obstacle(
        printable(fmt::format("{} inherits from {}, and PostgreSQL does not send its changes as that table's",
                              heirs.text(0, 0), table.sql)),
        "follow each table that inherits, and combine them with UNION ALL, or use PARTITION BY there");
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

/// Once a table is published, PostgreSQL refuses to update or delete its rows unless it has an identity.
void Slot::check_identity(const RemoteTable& table, const StreamDefinition& stream, Needs& needs) {
  std::set<std::string> key;
  for (const size_t field : key_fields(stream)) key.insert(table.column(stream.input[field].name)->name);
  const Result found = connection_.run(
      "SELECT c.oid::regclass, c.relreplident, a.attname FROM pg_class c LEFT JOIN pg_index i ON i.indexrelid = "
      "pg_get_replica_identity_index(c.oid) "
      "LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]) "
      "WHERE c.relreplident <> 'f' AND (c.oid = $1 OR c.oid IN (SELECT relid FROM pg_partition_tree($1::oid) WHERE "
      "isleaf))",
      {std::to_string(table.oid)});
  std::map<std::string, std::set<std::string>> identities;
  for (int row = 0; row < found.rows(); ++row) identities[found.text(row, 0)].insert(found.text(row, 2));
  // One cause stands for all partitions.
  for (bool is_first = true; const auto& [name, columns] : identities) {
    if (columns == key) continue;
    needs.statements.push_back(fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL", name));
    if (!std::exchange(is_first, false)) continue;
    needs.causes.push_back(
        columns.contains("")
            ? fmt::format("the table {} has no primary key or other replica identity, so following it would make its "
                          "updates fail",
                          name)
            : fmt::format("PostgreSQL names a changed row of {} by ({}), so that must be the PRIMARY KEY here too, "
                          "unless it sends whole rows",
                          name, fmt::join(columns, ", ")));
  }
}

void Slot::check_logging(const RemoteTable& table, Needs& needs) {
  const Result server = connection_.run(
      "SELECT current_setting('wal_level'), count(*), current_setting('max_replication_slots') "
      "FROM pg_replication_slots WHERE slot_name <> $1",
      {name_});
  if (server.text(0, 0) != "logical")
    needs.add("the server does not log changes by row, and must be restarted once it is told to",
              "ALTER SYSTEM SET wal_level = logical");
  if (server.number(0, 1) >= server.number(0, 2))
    needs.add("the server has no free replication slot, and must be restarted to get more",
              fmt::format("ALTER SYSTEM SET max_replication_slots = {}", server.number(0, 2) + 10));
  const Result unlogged = connection_.run(
      "SELECT string_agg(format('ALTER TABLE %s SET LOGGED', oid::regclass), '; ') FROM pg_class "
      "WHERE relpersistence <> 'p' AND (oid = $1 OR oid IN (SELECT relid FROM pg_partition_tree($1::oid)))",
      {std::to_string(table.oid)});
  if (!unlogged.text(0, 0).empty()) needs.add("the table's changes are not logged", unlogged.text(0, 0));
}

void Slot::check_rights(const RemoteTable& table, Needs& needs) {
  const Result found = connection_.run(
      "SELECT quote_ident(current_user), rolreplication OR rolsuper OR EXISTS (SELECT FROM pg_roles r "
      "WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'USAGE')), has_table_privilege($1::oid, 'SELECT'), "
      "has_database_privilege(current_database(), 'CREATE') AND (SELECT pg_has_role(relowner, 'USAGE') "
      "FROM pg_class WHERE oid = $1) FROM pg_roles WHERE rolname = current_user",
      {std::to_string(table.oid)});
  const std::string user = found.text(0, 0);
  if (!found.flag(0, 1)) needs.add("the user may not follow changes", fmt::format("ALTER ROLE {} REPLICATION", user));
  if (!found.flag(0, 2))
    needs.add("the user may not read the table", fmt::format("GRANT SELECT ON {} TO {}", table.sql, user));
  if (!found.flag(0, 3) && !is_published(table))
    needs.add("the user may not publish the table, so its owner must", publishing_sql(table));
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
  check_has_no_heirs(connection_, table);
  Needs needs;
  check_identity(table, stream, needs);
  check_logging(table, needs);
  check_rights(table, needs);
  if (!needs.causes.empty())
    throw Obstacle(printable(
        fmt::format("{}; in PostgreSQL, run: {}", joined(needs.causes, "; "), joined(needs.statements, "; "))));
}

std::optional<Slot::State> Slot::state() {
  const Result found = connection_.run(
      "SELECT confirmed_flush_lsn, pg_current_wal_lsn(), plugin = 'pgoutput' AND database = current_database() AND "
      "wal_status <> 'lost' FROM pg_replication_slots WHERE slot_name = $1",
      {name_});
  return found.rows() > 0 ? std::optional{State{lsn_in(found.text(0, 0)), lsn_in(found.text(0, 1)), found.flag(0, 2)}}
                          : std::nullopt;
}

/// PostgreSQL sends neither the `TRUNCATE` of one partition, which gets a new file, nor the renaming of an enum's
/// value. The table's file is read from `pg_class`, so that it dates from the same moment as the columns' versions.
std::string Slot::fingerprint(const RemoteTable& table, const StreamDefinition& stream) {
  std::string types;
  std::vector<int64_t> numbers;
  for (const RemoteColumn* column : table.columns_for(stream))
    types += fmt::format(" {}:{}:{}", numbers.emplace_back(column->number), column->type, column->modifier);
  const Result found = connection_.run(
      "WITH followed AS (SELECT attnum, atttypid, xmin AS version FROM pg_attribute "
      "WHERE attrelid = $2 AND attnum = ANY ($3::int2[])) "
      "SELECT concat_ws(' ', (SELECT oid FROM pg_publication WHERE pubname = $1), "
      "(SELECT max(r.oid) FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid "
      "WHERE p.pubname = $1 AND r.prrelid = $2), "
      "(SELECT count(*) FROM pg_inherits WHERE inhparent = $2), "
      "(SELECT md5(string_agg(concat(relid::oid, ':', pg_relation_filenode(relid)), ' ' ORDER BY relid)) "
      "FROM pg_partition_tree($2::oid)), "
      "(SELECT md5(string_agg(enumlabel, ' ' ORDER BY e.oid)) FROM followed JOIN pg_type t ON t.oid = atttypid "
      "JOIN pg_enum e ON enumtypid IN (t.oid, t.typelem, t.typbasetype))), "
      "(SELECT md5(string_agg(version::text, ' ' ORDER BY attnum)) FROM followed), "
      "(SELECT relfilenode FROM pg_class WHERE oid = $2)",
      {name_, std::to_string(table.oid), fmt::format("{{{}}}", fmt::join(numbers, ","))});
  return fmt::format("{} {}{}|{}|{}", table.oid, found.text(0, 0), types, found.text(0, 1), found.number(0, 2));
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
