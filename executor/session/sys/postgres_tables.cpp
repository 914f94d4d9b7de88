// The parts of PostgreSQL's catalogs that its clients read.

#include "executor/session/sys/system_table.h"
#include "parser/value/nested.h"
#include "planner/postgres/client_settings.h"
#include "planner/postgres/relations.h"
#include "planner/postgres/types.h"

namespace weir::sys {
namespace {

using postgres::Relation;

/// Names with spaces between them. They are of numbers, but after `?` a name is of a flag, after `'` of text, and
/// after `[` of an array of what follows.
Schema columns_from(std::string_view list) {
  Schema columns;
  for (const std::string& word : split_trimmed(list, ' ')) {
    const size_t signs = word.find_first_not_of("[?'");
    const char sign = signs > 0 ? word[signs - 1] : '[';
    const SqlType type{sign == '?' ? TypeKind::boolean : sign == '\'' ? TypeKind::string : TypeKind::bigint};
    columns.push_back({word.substr(signs), word[0] == '[' ? SqlType::array(type) : type});
  }
  return columns;
}

/// What a table's rows are made from and added to.
class CatalogRows {
 public:
  CatalogRows(const Schema& columns, const Sources& sources)
      : catalog(sources.registry.copy_catalog().first),
        relations(postgres::relations_of(catalog)),
        settings(*sources.settings),
        columns_(columns) {}

  std::string setting(std::string_view name) const { return postgres::find_setting(settings, name).value(); }

  /// The other numbers are 0, the other flags false, and all else is NULL.
  void add(std::initializer_list<std::pair<std::string_view, Value>> cells) {
    std::vector<Value>& row = rows.emplace_back();
    for (const Field& column : columns_) row.push_back(column.type.storage() == Storage::int64 ? count(0) : Value{});
    for (const auto& [name, value] : cells) row[find_field(columns_, name).value()] = value;
  }

  const Catalog catalog;
  const std::vector<Relation> relations;
  const Settings& settings;
  Table rows;

 private:
  const Schema& columns_;
};

constexpr int64_t owner_oid = 10;
constexpr int64_t heap_oid = 2;
constexpr int64_t btree_oid = 403;

Value numbers_from_one(const std::vector<size_t>& columns) {
  std::string bytes;
  for (const size_t column : columns) append_element(bytes, static_cast<int64_t>(column) + 1, {TypeKind::bigint});
  return bytes += end_mark;
}

/// Calls `visit` with each relation, column, its number from 1, and whether it cannot be NULL.
template <class Visit>
void for_each_column(const CatalogRows& source, Visit visit) {
  for (const Relation& relation : source.relations) {
    const StreamDefinition* stream = relation.entry->stream();
    const std::vector<size_t> leaves = stream != nullptr ? offsets_of(stream->input) : std::vector<size_t>{};
    const Schema columns = schema_of(*relation.entry, source.catalog);
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<size_t> input = stream != nullptr ? find_field(stream->input, columns[i].name) : std::nullopt;
      const bool is_declared = input && std::ranges::count(stream->not_null, leaves[*input]) > 0;
      visit(relation, columns[i], count(i + 1), is_declared);
    }
  }
}

void add_namespaces(CatalogRows& out) {
  for (const auto& [oid, name] :
       {std::pair{postgres::catalog_schema_oid, "pg_catalog"}, {postgres::public_schema_oid, "public"}})
    out.add({{"oid", oid}, {"nspname", name}, {"nspowner", owner_oid}});
}

void add_classes(CatalogRows& out) {
  for (const Relation& relation : out.relations) {
    const bool has_key = !relation.key().empty();
    out.add({{"oid", relation.oid},
             {"relname", relation.entry->name},
             {"relnamespace", postgres::public_schema_oid},
             {"relowner", owner_oid},
             {"relam", relation.kind() == 'v' ? 0 : heap_oid},
             {"relkind", std::string(1, relation.kind())},
             {"relpersistence", "p"},
             {"relreplident", relation.kind() == 'v' ? "n" : "d"},
             {"relhasindex", flag(has_key)},
             {"relispopulated", flag(true)},
             {"reltuples", int64_t{-1}}});
    if (has_key)
      out.add({{"oid", relation.index_oid()},
               {"relname", relation.key_name()},
               {"relnamespace", postgres::public_schema_oid},
               {"relowner", owner_oid},
               {"relam", btree_oid},
               {"relkind", "i"},
               {"relpersistence", "p"},
               {"relreplident", "n"}});
  }
}

void add_attributes(CatalogRows& out) {
  for_each_column(out, [&out](const Relation& relation, const Field& column, const Value& number, bool is_not_null) {
    const postgres::Oid type = postgres::oid_of(column.type);
    out.add({{"attrelid", relation.oid},
             {"attname", column.name},
             {"atttypid", count(type)},
             {"attnum", number},
             {"attlen", int64_t{column.type.is_nested() ? -1 : postgres::find_type(type)->size}},
             {"atttypmod", int64_t{postgres::modifier_of(column.type)}},
             {"attndims", count(postgres::is_plain_array(column.type) ? 1 : 0)},
             {"attnotnull", flag(is_not_null)},
             {"attidentity", ""},
             {"attgenerated", ""},
             {"attstorage", "p"},
             {"attcompression", ""},
             {"attstattarget", int64_t{-1}},
             {"attislocal", flag(true)}});
  });
}

void add_types(CatalogRows& out) {
  for (const postgres::Type& type : postgres::types()) {
    const SqlType own{type.kind};
    const char* const category = own.is_numeric()            ? "N"
                                 : own.is_temporal()         ? "D"
                                 : own.is(TypeKind::boolean) ? "B"
                                 : own.is(TypeKind::string)  ? "S"
                                                             : "U";
    for (const bool is_array : {false, true})
      out.add({{"oid", count(is_array ? type.array_oid : type.oid)},
               {"typname", fmt::format("{}{}", is_array ? "_" : "", type.name)},
               {"typnamespace", postgres::catalog_schema_oid},
               {"typowner", owner_oid},
               {"typlen", int64_t{is_array ? -1 : type.size}},
               {"typtype", "b"},
               {"typcategory", is_array ? "A" : category},
               {"typdelim", ","},
               {"typtypmod", int64_t{-1}},
               {"typisdefined", flag(true)},
               {"typelem", count(is_array ? type.oid : 0)},
               {"typarray", count(is_array ? 0 : type.array_oid)},
               {"typinput", is_array ? "array_in" : fmt::format("{}in", type.name)}});
  }
}

void add_indexes(CatalogRows& out) {
  for (const Relation& table : out.relations) {
    const std::vector<size_t> key = table.key();
    if (!key.empty())
      out.add({{"indexrelid", table.index_oid()},
               {"indrelid", table.oid},
               {"indnatts", count(key.size())},
               {"indnkeyatts", count(key.size())},
               {"indisunique", flag(true)},
               {"indisprimary", flag(true)},
               {"indisvalid", flag(true)},
               {"indkey", numbers_from_one(key)}});
  }
}

void add_constraints(CatalogRows& out) {
  for (const Relation& table : out.relations) {
    if (!table.key().empty())
      out.add({{"oid", table.constraint_oid()},
               {"conname", table.key_name()},
               {"connamespace", postgres::public_schema_oid},
               {"contype", "p"},
               {"conrelid", table.oid},
               {"conindid", table.index_oid()},
               {"convalidated", flag(true)},
               {"conislocal", flag(true)},
               {"connoinherit", flag(true)},
               {"conkey", numbers_from_one(table.key())}});
  }
}

void add_methods(CatalogRows& out) {
  out.add({{"oid", heap_oid}, {"amname", "heap"}, {"amtype", "t"}});
  out.add({{"oid", btree_oid}, {"amname", "btree"}, {"amtype", "i"}});
}

constexpr int64_t tablespace_oid = 1663;

void add_tablespace(CatalogRows& out) { out.add({{"oid", tablespace_oid}, {"spcname", "pg_default"}}); }

void add_database(CatalogRows& out) {
  constexpr int64_t utf8 = 6;
  out.add({{"oid", count(1)},
           {"datname", out.setting("database")},
           {"datdba", owner_oid},
           {"encoding", utf8},
           {"datlocprovider", "c"},
           {"datallowconn", flag(true)},
           {"datconnlimit", int64_t{-1}},
           {"dattablespace", tablespace_oid},
           {"datcollate", "C"},
           {"datctype", "C"}});
}

void add_role(CatalogRows& out) {
  out.add({{"oid", owner_oid},
           {"rolname", out.setting("session_authorization")},
           {"rolinherit", flag(true)},
           {"rolcanlogin", flag(true)},
           {"rolconnlimit", int64_t{-1}}});
}

void add_settings(CatalogRows& out) {
  for (const postgres::ClientSetting& setting : postgres::client_settings())
    out.add({{"name", std::string(setting.name)}, {"setting", out.setting(setting.name)}});
}

auto names_of_kind(char kind, const char* column) {
  return [kind, column](CatalogRows& out) {
    for (const Relation& relation : out.relations) {
      if (relation.kind() == kind) out.add({{"schemaname", "public"}, {column, relation.entry->name}});
    }
  };
}

void add_standard_schemas(CatalogRows& out) {
  for (const char* name : {"information_schema", "pg_catalog", "public"})
    out.add({{"catalog_name", out.setting("database")}, {"schema_name", name}});
}

/// PostgreSQL leaves materialized views out of these. Here they are what people come for.
void add_standard_tables(CatalogRows& out) {
  for (const Relation& relation : out.relations) {
    const bool is_table = relation.kind() == 'r';
    out.add({{"table_catalog", out.setting("database")},
             {"table_schema", "public"},
             {"table_name", relation.entry->name},
             {"table_type", is_table ? "BASE TABLE" : "VIEW"},
             {"is_insertable_into", is_table && relation.entry->stream()->connector.empty() ? "YES" : "NO"}});
  }
}

void add_standard_columns(CatalogRows& out) {
  for_each_column(out, [&out](const Relation& relation, const Field& column, const Value& number, bool is_not_null) {
    const SqlType& own = column.type;
    const postgres::Type& type = *postgres::find_type(postgres::oid_of(own));
    const bool is_array = postgres::is_plain_array(own);
    const auto only_for = [&own](TypeKind kind, int digits) { return own.is(kind) ? Value{int64_t{digits}} : Value{}; };
    out.add({{"table_catalog", out.setting("database")},
             {"table_schema", "public"},
             {"table_name", relation.entry->name},
             {"column_name", column.name},
             {"ordinal_position", number},
             {"is_nullable", is_not_null ? "NO" : "YES"},
             {"data_type", is_array ? "ARRAY" : std::string(type.spelling)},
             {"character_maximum_length", Value{}},
             {"numeric_precision", only_for(TypeKind::decimal, own.precision)},
             {"numeric_scale", only_for(TypeKind::decimal, own.scale)},
             {"datetime_precision", only_for(TypeKind::timestamp, own.precision)},
             {"udt_schema", "pg_catalog"},
             {"udt_name", fmt::format("{}{}", is_array ? "_" : "", type.name)}});
  });
}

struct CatalogTable {
  const char* name;
  const char* columns;
  /// With none, it is of something that Weir never has.
  std::function<void(CatalogRows&)> fill{};
};

std::vector<CatalogTable> tables_with_rows() {
  return {{"pg_namespace", "oid 'nspname nspowner ['nspacl", add_namespaces},
          {"pg_class",
           "oid 'relname relnamespace reltype reloftype relowner relam reltablespace relpages reltuples reltoastrelid "
           "?relhasindex ?relisshared "
           "'relpersistence 'relkind relchecks ?relhasrules ?relhastriggers ?relhassubclass ?relrowsecurity "
           "?relforcerowsecurity ?relispopulated "
           "'relreplident ?relispartition ['relacl ['reloptions 'relpartbound",
           add_classes},
          {"pg_attribute",
           "attrelid 'attname atttypid attstattarget attlen attnum attndims atttypmod 'attstorage 'attcompression "
           "?attnotnull ?atthasdef 'attidentity "
           "'attgenerated ?attisdropped ?attislocal attinhcount attcollation ['attacl ['attoptions",
           add_attributes},
          {"pg_type",
           "oid 'typname typnamespace typowner typlen 'typtype 'typcategory ?typisdefined 'typdelim typrelid typelem "
           "typarray 'typinput ?typnotnull "
           "typbasetype typtypmod typndims typcollation 'typdefault",
           add_types},
          {"pg_index",
           "indexrelid indrelid indnatts indnkeyatts ?indisunique ?indnullsnotdistinct ?indisprimary ?indisclustered "
           "?indisvalid ?indisreplident "
           "[indkey [indclass [indcollation [indoption 'indexprs 'indpred",
           add_indexes},
          {"pg_constraint",
           "oid 'conname connamespace 'contype ?condeferrable ?condeferred ?convalidated conrelid contypid conindid "
           "conparentid confrelid 'confupdtype "
           "'confdeltype ?conislocal coninhcount ?connoinherit [conkey [confkey",
           add_constraints},
          {"pg_am", "oid 'amname 'amtype", add_methods},
          {"pg_database",
           "oid 'datname datdba encoding 'datlocprovider ?datistemplate ?datallowconn datconnlimit dattablespace "
           "'datcollate 'datctype 'daticulocale ['datacl",
           add_database},
          {"pg_tablespace", "oid 'spcname", add_tablespace},
          {"pg_roles",
           "oid 'rolname ?rolsuper ?rolinherit ?rolcreaterole ?rolcreatedb ?rolcanlogin ?rolreplication ?rolbypassrls "
           "rolconnlimit 'rolvaliduntil",
           add_role},
          {"pg_settings", "'name 'setting", add_settings},
          {"pg_tables", "'schemaname 'tablename", names_of_kind('r', "tablename")},
          {"pg_views", "'schemaname 'viewname", names_of_kind('v', "viewname")},
          {"pg_matviews", "'schemaname 'matviewname", names_of_kind('m', "matviewname")},
          {"information_schema.schemata", "'catalog_name 'schema_name", add_standard_schemas},
          {"information_schema.tables", "'table_catalog 'table_schema 'table_name 'table_type 'is_insertable_into",
           add_standard_tables},
          {"information_schema.columns",
           "'table_catalog 'table_schema 'table_name 'column_name ordinal_position 'column_default 'is_nullable "
           "'data_type character_maximum_length "
           "numeric_precision numeric_scale datetime_precision 'udt_schema 'udt_name",
           add_standard_columns}};
}

std::vector<CatalogTable> empty_tables() {
  return {{"pg_attrdef", "oid adrelid adnum 'adbin"},
          {"pg_auth_members", "roleid member"},
          {"pg_collation", "oid 'collname collnamespace"},
          {"pg_description", "objoid classoid objsubid 'description"},
          {"pg_enum", "oid enumtypid enumsortorder 'enumlabel"},
          {"pg_extension", "oid 'extname extnamespace 'extversion"},
          {"pg_inherits", "inhrelid inhparent inhseqno ?inhdetachpending"},
          {"pg_opclass", "oid opcmethod 'opcname ?opcdefault"},
          {"pg_policy", "oid 'polname polrelid 'polcmd ?polpermissive [polroles 'polqual 'polwithcheck"},
          {"pg_publication", "oid 'pubname ?puballtables"},
          {"pg_publication_namespace", "oid pnpubid pnnspid"},
          {"pg_publication_rel", "oid prpubid prrelid 'prqual [prattrs"},
          {"pg_range", "rngtypid rngsubtype"},
          {"pg_sequence", "seqrelid seqstart seqincrement seqmax seqmin seqcache ?seqcycle"},
          {"pg_statistic_ext", "oid stxrelid 'stxname stxnamespace stxstattarget ['stxkind"}};
}

}  // namespace

std::vector<SystemTable> postgres_tables() {
  std::vector<SystemTable> tables;
  for (const auto& family : {tables_with_rows, empty_tables}) {
    for (const CatalogTable& table : family()) {
      const Schema columns = columns_from(table.columns);
      const auto rows = [columns, fill = table.fill](const Sources& sources) {
        CatalogRows out(columns, sources);
        if (fill) fill(out);
        return std::move(out.rows);
      };
      tables.push_back({table.name, rows, columns, false, false});
    }
  }
  return tables;
}

}  // namespace weir::sys
