#include "planner/postgres/functions.h"

#include <fmt/format.h>

#include "parser/keywords.h"
#include "parser/parser.h"
#include "planner/bind/query_context.h"
#include "planner/postgres/client_settings.h"
#include "planner/postgres/relations.h"
#include "planner/postgres/types.h"

namespace weir::postgres {
namespace {

/// What a function's SQL is made from.
struct Asked {
  const Catalog& catalog;
  const Settings& settings;
  bool has_text = false;
};

struct Macro {
  size_t least_arguments = 0;
  size_t most_arguments = 0;
  /// It reads the arguments as `$1` and so on. One that is a function needs a session, so a view cannot call it.
  std::variant<std::string, std::function<std::string(const Asked&)>> sql;
};

std::string text_sql(std::string_view text) { return quoted_with('\'', text); }

/// Pairs of a value and its answer, both as SQL.
using Answers = std::vector<std::pair<std::string, std::string>>;

std::string lookup_sql(std::string_view value, const Answers& answers, std::string_view otherwise) {
  if (answers.empty()) return std::string(otherwise);
  std::string sql = fmt::format("CASE {}", value);
  for (const auto& [given, answer] : answers) sql += fmt::format(" WHEN {} THEN {}", given, answer);
  return fmt::format("{} ELSE {} END", sql, otherwise);
}

constexpr const char* no_text = "CAST(NULL AS STRING)";
constexpr const char* bare_name_sql = R"(REGEXP_REPLACE(LOWER(REPLACE($1, '"', '')), '^(public|pg_catalog)\.', ''))";

using Names = std::vector<std::pair<int64_t, std::string>>;

/// A name gives its number, and a number its name.
std::string name_or_number_sql(const Asked& asked, const Names& names) {
  Answers answers;
  answers.reserve(names.size());
  for (const auto& [oid, name] : names) {
    asked.has_text ? answers.emplace_back(text_sql(lower_case(name)), std::to_string(oid))
                   : answers.emplace_back(std::to_string(oid), text_sql(name));
  }
  return asked.has_text ? lookup_sql(bare_name_sql, answers, "TRY_CAST($1 AS BIGINT)")
                        : lookup_sql("$1", answers, "CAST($1 AS STRING)");
}

std::string relation_sql(const Asked& asked) {
  Names names{{1259, "pg_class"}, {2606, "pg_constraint"}};
  for (const Relation& relation : relations_of(asked.catalog)) names.emplace_back(relation.oid, relation.entry->name);
  return name_or_number_sql(asked, names);
}

Names type_names() {
  Names names;
  for (const Type& type : types()) {
    for (const std::string_view name : {type.spelling, type.name})
      names.insert(names.end(), {{type.oid, std::string(name)}, {type.array_oid, fmt::format("{}[]", name)}});
  }
  return names;
}

std::string format_type_sql(const Asked& asked) {
  const std::string brackets = "CASE WHEN $1 IN (1185, 1231) THEN '[]' ELSE '' END";
  return fmt::format(
      "CASE WHEN $2 >= 4 AND $1 IN (1700, 1231) THEN CONCAT('numeric(', CAST(($2 - 4) / 65536 AS STRING), ',', "
      "CAST(($2 - 4) % 65536 AS STRING), ')', {0}) "
      "WHEN $2 >= 0 AND $1 IN (1184, 1185) THEN CONCAT('timestamp(', CAST($2 AS STRING), ') with time zone', {0}) ELSE "
      "{1} END",
      brackets, name_or_number_sql({asked.catalog, asked.settings}, type_names()));
}

std::string view_sql(const Asked& asked) {
  Answers answers;
  for (const auto& [oid, entry] : relations_of(asked.catalog)) {
    if (entry->view() == nullptr || entry->fault) continue;
    const std::string& sql = entry->origin.sql;
    const Span span = std::get<ast::CreateView>(parse_script(sql).at(0).node).query->span;
    answers.emplace_back(asked.has_text ? text_sql(lower_case(entry->name)) : std::to_string(oid),
                         text_sql(sql.substr(span.begin, span.end - span.begin) + ';'));
  }
  return lookup_sql(asked.has_text ? bare_name_sql : "$1", answers, no_text);
}

std::string key_sql(const Asked& asked, bool is_index) {
  Answers answers;
  for (const Relation& table : relations_of(asked.catalog)) {
    std::vector<std::string> names;
    for (const size_t column : table.key()) names.push_back(table.entry->stream()->shape.schema[column].name);
    if (names.empty()) continue;
    const std::string start =
        is_index ? fmt::format("CREATE UNIQUE INDEX {} ON {} USING btree", table.key_name(), table.entry->name)
                 : "PRIMARY KEY";
    answers.emplace_back(std::to_string(is_index ? table.index_oid() : table.constraint_oid()),
                         text_sql(fmt::format("{} ({})", start, joined(names, ", "))));
  }
  return lookup_sql("CAST($1 AS BIGINT)", answers, no_text);
}

std::string setting_sql(const Asked& asked) {
  Answers answers;
  const auto add = [&](std::string_view name) {
    answers.emplace_back(text_sql(lower_case(name)), text_sql(find_setting(asked.settings, name).value()));
  };
  for (const auto& [name, value] : asked.settings.client) add(name);
  for (const ClientSetting& setting : client_settings()) add(setting.name);
  return lookup_sql("LOWER($1)", answers, no_text);
}

auto one_setting(const char* name) {
  return [name](const Asked& asked) { return text_sql(find_setting(asked.settings, name).value()); };
}

std::string quote_ident_sql() {
  return fmt::format(
      R"(CASE WHEN $1 ~ '^[a-z_][a-z0-9_]*$' AND UPPER($1) NOT IN ('{}') THEN $1 ELSE '"' || REPLACE($1, '"', '""') || '"' END)",
      fmt::join(reserved_keywords(), "', '"));
}

std::map<std::string, Macro> all_macros() {
  std::map<std::string, Macro> all;
  const auto add = [&all](std::initializer_list<const char*> names, const Macro& macro) {
    for (const char* name : names) all.emplace(name, macro);
  };
  add({"ARRAY_LENGTH", "ARRAY_UPPER"}, {2, 2, "NULLIF(CARDINALITY($1), 0)"});
  add({"ARRAY_LOWER"}, {2, 2, "CASE WHEN CARDINALITY($1) > 0 THEN 1 END"});
  add({"STRING_TO_ARRAY"}, {2, 2,
                            "CASE WHEN $1 = '' THEN CAST(ARRAY[] AS STRING[]) WHEN $2 = '' AND $1 <> '' THEN ARRAY[$1] "
                            "ELSE SPLIT($1, COALESCE($2, '')) END"});
  add({"QUOTE_IDENT"}, {1, 1, quote_ident_sql()});
  add({"VERSION"}, {0, 0, "'PostgreSQL 15.0 (Weir)'"});
  add({"CURRENT_SCHEMA"}, {0, 0, "'public'"});
  add({"CURRENT_SCHEMAS"}, {1, 1, "CASE WHEN $1 THEN ARRAY['pg_catalog', 'public'] ELSE ARRAY['public'] END"});
  add({"CURRENT_DATABASE", "CURRENT_CATALOG"}, {0, 0, one_setting("database")});
  add({"CURRENT_USER", "CURRENT_ROLE", "SESSION_USER", "USER"}, {0, 0, one_setting("session_authorization")});
  add({"PG_GET_USERBYID"}, {1, 1, one_setting("session_authorization")});
  add({"CURRENT_SETTING"}, {1, 2, setting_sql});
  add({"PG_TABLE_IS_VISIBLE", "PG_TYPE_IS_VISIBLE", "PG_COLLATION_IS_VISIBLE", "PG_FUNCTION_IS_VISIBLE"},
      {1, 1, "TRUE"});
  add({"HAS_DATABASE_PRIVILEGE", "PG_HAS_ROLE"}, {2, 3, "TRUE"});
  add({"PG_RELATION_IS_PUBLISHABLE", "PG_IS_IN_RECOVERY"}, {0, 1, "FALSE"});
  add({"OBJ_DESCRIPTION", "COL_DESCRIPTION", "SHOBJ_DESCRIPTION", "PG_GET_EXPR", "PG_GET_RULEDEF", "PG_GET_PARTKEYDEF",
       "PG_GET_STATISTICSOBJDEF_COLUMNS", "PG_GET_SERIAL_SEQUENCE"},
      {1, 3, no_text});
  // Weir has no partitioned tables, so no relation has an ancestor.
  add({"PG_PARTITION_ANCESTORS"}, {1, 1, "CAST(NULL AS BIGINT)"});
  add({"PG_TABLE_SIZE", "PG_RELATION_SIZE", "PG_TOTAL_RELATION_SIZE", "PG_DATABASE_SIZE"},
      {1, 1, "CAST(NULL AS BIGINT)"});
  add({"PG_SIZE_PRETTY"}, {1, 1, "CAST($1 AS STRING) || ' bytes'"});
  add({"PG_ENCODING_TO_CHAR"}, {1, 1, "'UTF8'"});
  add({"FORMAT_TYPE"}, {2, 2, format_type_sql});
  add({"PG_GET_VIEWDEF"}, {1, 2, view_sql});
  add({"PG_GET_INDEXDEF"}, {1, 3, [](const Asked& asked) { return key_sql(asked, true); }});
  add({"PG_GET_CONSTRAINTDEF"}, {1, 2, [](const Asked& asked) { return key_sql(asked, false); }});
  add({"REGCLASS", "TO_REGCLASS"}, {1, 1, relation_sql});
  add({"REGTYPE", "TO_REGTYPE"}, {1, 1, [](const Asked& asked) { return name_or_number_sql(asked, type_names()); }});
  add({"REGNAMESPACE"},
      {1, 1, [](const Asked& asked) {
         return name_or_number_sql(asked, {{catalog_schema_oid, "pg_catalog"}, {public_schema_oid, "public"}});
       }});
  add({"REGPROC"}, {1, 1, bare_name_sql});
  return all;
}

std::string sql_of(const Macro& macro, const ast::Name& name, std::span<const Bound> arguments,
                   const QueryContext* query) {
  if (arguments.size() < macro.least_arguments || arguments.size() > macro.most_arguments)
    throw UserError(ErrorCode::type_mismatch,
                    fmt::format("{} does not take {}", upper_case(name.text), counted(arguments.size(), "argument")),
                    name.span);
  if (upper_case(name.text).starts_with("ARRAY_") && arguments[1].leaves[0].value != Value{int64_t{1}})
    throw unsupported("a dimension other than 1", name.span, "take an inner array out first, as in a[1]");
  if (const auto* sql = std::get_if<std::string>(&macro.sql)) return *sql;
  if (query != nullptr && query->catalog.scope() != nullptr)
    throw UserError(ErrorCode::forbidden, fmt::format("a scoped token cannot call {}", upper_case(name.text)),
                    name.span);
  if (query == nullptr || query->mode == QueryMode::continuous)
    throw UserError(ErrorCode::invalid,
                    fmt::format("{} depends on the session, so only a SELECT can call it", upper_case(name.text)),
                    name.span);
  return std::get<1>(macro.sql)(
      {query->catalog, query->settings, !arguments.empty() && arguments[0].type.is(TypeKind::string)});
}

}  // namespace

bool is_bare_function(std::string_view name) {
  static constexpr std::array names{"CURRENT_CATALOG", "CURRENT_ROLE", "CURRENT_SCHEMA",
                                    "CURRENT_USER",    "SESSION_USER", "USER"};
  return std::ranges::count(names, upper_case(name)) > 0;
}

std::optional<Bound> bind_function(const ast::Call& call, const ExpressionBinder& binder) {
  static const std::map<std::string, Macro> macros = all_macros();
  const auto found = macros.find(upper_case(call.name.text));
  if (found == macros.end()) return std::nullopt;
  std::vector<Bound> arguments;
  arguments.reserve(call.arguments.size());
  for (const ast::Expr& argument : call.arguments) arguments.push_back(binder.bind(argument));
  const std::string sql = sql_of(found->second, call.name, arguments, binder.scope().query);
  const auto take_argument = [&arguments](const ast::Expr& expr) {
    const auto* literal = std::get_if<ast::Literal>(&expr.node);
    return literal != nullptr && literal->parameter
               ? std::optional{arguments.at(std::stoul(literal->text.substr(1)) - 1)}
               : std::nullopt;
  };
  const Shape nothing;
  try {
    Bound value =
        ExpressionBinder(binder.builtins(), binder.zone(), {nothing, ""}, {}, take_argument)
            .bind(std::get<ast::Select>(parse_script("SELECT " + sql).at(0).node).query->items.at(0).expr.value());
    check_size(value.leaves[0], call.name.span);
    return value;
  } catch (const UserError& error) {
    // Its span is into the SQL above.
    throw UserError(error.code(), fmt::format("in {}: {}", upper_case(call.name.text), error.what()), call.name.span);
  }
}

}  // namespace weir::postgres
