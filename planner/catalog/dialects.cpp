#include "planner/catalog/dialects.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "parser/first_dialect.h"
#include "parser/parser.h"
#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "planner/catalog/file_streams.h"
#include "planner/catalog/lookup_copies.h"

namespace weir {
namespace {

/// Some text whose meaning has changed since the first release, and for which other text has the old meaning.
struct Respelling {
  first_dialect::Edits (*find)(std::string_view sql);
  std::string_view change;
  /// In UTC, the old and the new meaning are the same.
  bool needs_zone = false;
};

constexpr std::array respellings{
    Respelling{first_dialect::bare_decimals,
               "NUMERIC or DECIMAL with no precision is now written DECIMAL(10,0). In a new statement it means "
               "DECIMAL(38,9), which keeps fractions"},
    Respelling{
        first_dialect::epochs,
        "EXTRACT(EPOCH FROM …) is now rounded down to a BIGINT. In a new statement it keeps the fraction of a second"},
    Respelling{first_dialect::days_and_weeks,
               "intervals of days and weeks are now written in hours. In a new statement they follow the local clock",
               true},
    Respelling{
        first_dialect::weekly_windows,
        "windows of weeks are now written in days, and begin on Thursday. In a new statement they begin on Monday"},
    Respelling{first_dialect::replacements,
               R"(the replacement of REGEXP_REPLACE is now escaped. In a new statement, \1 and $1 stand for groups)"},
    Respelling{first_dialect::parts_from_the_end,
               "SPLIT_PART is now given no negative number. In a new statement, one counts from the end"},
    Respelling{first_dialect::nanosecond_keys,
               "TIMESTAMP(7) to (9) is now written TIMESTAMP(6), which is what it stores. A new statement cannot have "
               "it in a key"},
    Respelling{first_dialect::plain_tables,
               "TABLE is now written STREAM, and its rows are kept for seven days. A new plain TABLE keeps them for "
               "good, as this one does after ALTER TABLE … SET ('retention' = 'off')"},
    Respelling{first_dialect::columns_called_all,
               "the column all is now in quotes. In a new statement it can be a keyword"},
    Respelling{first_dialect::columns_called_isnull,
               "the name isnull or notnull now follows AS. In a new statement it is a test for NULL"},
};

/// Calls and operators for which no text has the old meaning.
struct ChangedRule {
  std::vector<std::string_view> names;
  std::string_view note;
};

const std::vector<ChangedRule>& changed_rules() {
  static const std::vector<ChangedRule> all{
      {{"*", "/"},
       "any product or quotient of decimals keeps the places that it had. To get the further places of a new "
       "statement, create it again"},
      {{"FIRST_VALUE", "LAST_VALUE", "LISTAGG", "MIN_BY", "MAX_BY"},
       "FIRST_VALUE, LAST_VALUE, LISTAGG and the ties of MIN_BY and MAX_BY go by event time from now on. The rows so "
       "far count as earlier"},
      {{"NOW", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE"},
       "a condition on NOW() goes on using each row's arrival time, so no row leaves. To make it follow the clock, "
       "replace the view"},
      {{"JSON_VALUE", "JSON_QUERY", "JSON_EXISTS"},
       "JSON_VALUE and JSON_QUERY give a number's own text from now on, and read documents with huge numbers"}};
  return all;
}

std::string subject_of(const ast::Statement& statement) {
  if (const auto* alter = std::get_if<ast::AlterStream>(&statement.node)) return alter->name.text;
  return creation_of(statement) != nullptr ? creation_of(statement)->name.text : "";
}

/// Dialect 1 did not store who wrote a statement, so Weir's own are known by their exact spelling.
bool is_spelt_by_weir(const Definition& definition) {
  const ast::Statement statement = parse_script(definition.sql).at(0);
  const auto* stream = std::get_if<ast::CreateStream>(&statement.node);
  return stream != nullptr && (is_spelt_for_file(*stream, definition.sql) || is_spelt_as_copy(definition.sql));
}

}  // namespace

std::vector<std::string> upgrade_definition(Definition& definition) {
  if (definition.sql_dialect == present_dialect) return {};
  definition.sql_dialect = present_dialect;
  if (is_spelt_by_weir(definition)) definition.author = Definition::Author::weir;
  const std::string written = definition.sql;
  const std::string subject = shown(subject_of(parse_script(written).at(0)));
  std::vector<std::string> notes;
  for (const auto& [find, change, needs_zone] : respellings) {
    first_dialect::Edits edits =
        needs_zone && definition.settings().zone.is_utc() ? first_dialect::Edits{} : find(definition.sql);
    if (edits.empty()) continue;
    definition.original_sql = written;
    definition.sql = first_dialect::edited(definition.sql, std::move(edits));
    notes.push_back(fmt::format(
        "{0} keeps its meaning: {1}. For the new meaning, drop {0} and create it again, or replace it if it is a view",
        subject, change));
  }
  for (const auto& [names, note] : changed_rules()) {
    if (first_dialect::uses_any(written, names)) notes.push_back(fmt::format("in {}, {}", subject, note));
  }
  return notes;
}

}  // namespace weir
