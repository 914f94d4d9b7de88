// The SQL of PostgreSQL, DuckDB and Flink that the grammar cannot read. Only a script that has failed to parse is
// compared with this table. What the grammar would read as something else needs a `Refuse` rule there instead.
#include "parser/missing_features.h"

#include <algorithm>
#include <array>
#include <span>

#include "parser/plain_tokens.h"
#include "parser/syntax_error.h"
#include "parser/value/text.h"

namespace weir::syntax {
namespace {

struct MissingFeature {
  /// Tokens, one space apart. `»` stands before the one at which the grammar stops, and `;` is either end of the
  /// statement. `A|B` is a choice, and `…` is any run of tokens. `name`, `string` and `number` are kinds of token.
  std::string_view pattern;
  std::string_view what;
  std::string_view advice{};
};

/// The first match counts.
constexpr auto missing_features = std::to_array<MissingFeature>({
    // Statements
    {"; » CALL", "CALL of a procedure"},
    {"; » PRAGMA", "PRAGMA", "use DESCRIBE, SHOW or the tables in sys"},
    {"; » ATTACH|DETACH", "attaching a database", "declare each of its tables with a 'connector'"},
    {"; » INSTALL|LOAD|UNLOAD", "an extension or a module", "leave it out, since all connectors are built in"},
    {"; » EXPORT|IMPORT", "EXPORT or IMPORT", "use COPY, or CREATE SAVEPOINT"},
    {"; » STOP", "STOP JOB", "use DROP SINK, DROP VIEW or CANCEL"},
    {"; » COMPILE", "COMPILE PLAN", "run the statement itself"},
    {"; EXECUTE » PLAN", "EXECUTE PLAN", "run the statement itself"},
    {"; » NOTIFY|UNLISTEN", "NOTIFY or UNLISTEN", "use COPY (SUBSCRIBE …)"},
    {"; » FETCH|MOVE|CLOSE", "a cursor"},
    {"; » REINDEX|CLUSTER", "an index"},
    {"; » RESET string|;", "RESET of one of Flink's settings", "SET it to its default"},
    {"; EXPLAIN ( » name", "an option of EXPLAIN other than ANALYZE"},
    {"; EXPLAIN ( ANALYZE … » ,|FALSE|OFF", "an option of EXPLAIN other than ANALYZE"},
    {"; EXPLAIN … VERBOSE|CHANGELOG_MODE|ESTIMATED_COST|JSON_EXECUTION_PLAN|PLAN_ADVICE » SELECT|WITH|INSERT|,",
     "an option of EXPLAIN other than ANALYZE"},
    {"; EXPLAIN … UPDATE|DELETE|CREATE » name|FROM|TABLE", "EXPLAIN of this statement", "explain its query"},
    {"; SHOW … » LIKE|ILIKE|NOT|FROM|IN", "a filter after SHOW", "select from sys.streams, sys.views or sys.sinks"},
    {"; DESCRIBE|DESC EXTENDED » name", "DESCRIBE EXTENDED", "use DESCRIBE, or SHOW CREATE"},
    // Writes
    {"; » UPSERT", "UPSERT", "use INSERT, since a row always replaces the last one with its key"},
    {"; INSERT » OR REPLACE", "INSERT OR REPLACE", "use INSERT, since a row always replaces the last one with its key"},
    {"; INSERT » IGNORE", "INSERT IGNORE", "to keep the first row of each key, give a stream a 'dedup.key'"},
    {"; INSERT » OR IGNORE", "INSERT OR IGNORE", "to keep the first row of each key, give a stream a 'dedup.key'"},
    {"; INSERT … » BY NAME|POSITION", "INSERT … BY NAME or BY POSITION", "list the columns after the table's name"},
    {"; INSERT … » DEFAULT VALUES", "DEFAULT VALUES", "write NULL for each column"},
    {"; INSERT … » PARTITION (", "INSERT … PARTITION", "select the partition's values as columns"},
    {"; INSERT … » OVERRIDING", "OVERRIDING in an INSERT", "leave it out"},
    {"; INSERT INTO name » AS name", "an alias for the table of an INSERT", "leave it out"},
    {"WITH … AS ( » INSERT|UPDATE|DELETE", "a write inside WITH", "run it as a statement of its own"},
    {"; WITH … ) » UPDATE|DELETE", "WITH before UPDATE or DELETE", "put the WITH inside a subquery"},
    // Definitions
    {"; » REPLACE TABLE", "REPLACE TABLE", "use DROP TABLE, and then CREATE TABLE"},
    {"CREATE » UNLOGGED", "an UNLOGGED table", "leave the word out"},
    {"; CREATE » GLOBAL|LOCAL TEMP|TEMPORARY", "a temporary table", "create a plain one, and drop it"},
    {"; CREATE … » SYSTEM FUNCTION", "a SYSTEM FUNCTION", "write CREATE FUNCTION … RETURN, in SQL"},
    {"CREATE » DOMAIN", "CREATE DOMAIN", "use the type that it stands for"},
    {"CREATE|REPLACE|TEMPORARY » SECRET|PERSISTENT", "CREATE SECRET",
     "write '${NAME}' in an option to read the environment"},
    {"; CREATE … » RECURSIVE VIEW", "a recursive view"},
    {"; CREATE|ALTER|DROP » SCHEMA|DATABASE|CATALOG|SEQUENCE|TYPE|DOMAIN|TRIGGER|PROCEDURE|ROLE|USER|EXTENSION|MACRO|"
     "SECRET|MODEL|POLICY|RULE|SERVER|FOREIGN|PUBLICATION|SUBSCRIPTION|TABLESPACE|STATISTICS|COLLATION|CAST|OPERATOR",
     "this kind of object", "Weir has streams, tables, views, sinks, functions and aggregates"},
    {"; CREATE … TABLE … (|, » LIKE name", "CREATE TABLE … LIKE", "SHOW CREATE gives the columns to copy"},
    {"; CREATE … TABLE|EXISTS name ( name » ,|) … AS", "a list of names in CREATE TABLE … AS",
     "name the columns in the query, with AS"},
    {"; CREATE|ALTER … » COLLATE", "a column's COLLATE", "text always sorts by its bytes"},
    {"; CREATE … ) » PARTITION BY RANGE|LIST|HASH", "a partitioned table", "leave PARTITION BY out"},
    {"; CREATE … PARTITIONED BY … ) » ;", "PARTITIONED BY with no connector", "it is for a table of files"},
    {"; CREATE … » DISTRIBUTED BY|INTO", "DISTRIBUTED", "leave it out, since Weir spreads rows over threads itself"},
    {"; CREATE … » TABLESPACE name", "TABLESPACE", "leave it out"},
    {"; CREATE … WITH ( » name =", "an option whose name has no quotes", "write WITH ('name' = 'value')"},
    {"; CREATE … » ON COMMIT", "ON COMMIT", "use DROP TABLE or DELETE"},
    {"; CREATE … » WITH NO DATA", "WITH NO DATA", "a view is always filled; for an empty table, add LIMIT 0"},
    {"; CREATE … » WITH CHECK|LOCAL|CASCADED OPTION|CHECK", "WITH CHECK OPTION", "a view cannot be written to"},
    {"; CREATE … FUNCTION … (|, name » ,|)", "a parameter with no name", "write a name before its type"},
    {"; CREATE … FUNCTION … » DEFAULT", "a parameter's DEFAULT", "give every argument in each call"},
    {"; CREATE … FUNCTION … » STRICT|CALLED", "STRICT or CALLED ON NULL INPUT",
     "the body always runs, so test for NULL there"},
    {"; CREATE … FUNCTION … » STABLE|VOLATILE|PARALLEL|SECURITY|LEAKPROOF|COST",
     "an attribute of a function other than IMMUTABLE", "leave it out"},
    {"; ALTER TABLE|STREAM IF » EXISTS", "ALTER … IF EXISTS", "leave IF EXISTS out"},
    {"; ALTER … IF NOT » EXISTS", "ADD COLUMN IF NOT EXISTS", "an --init script skips an ALTER that it has run"},
    {"; ALTER … » FIRST|AFTER", "FIRST or AFTER", "a new column always comes last"},
    {"; ALTER … » OWNER TO", "an owner"},
    {"; DROP … name » , name", "DROP of several objects", "write one DROP for each"},
    // Queries
    {"FROM|JOIN|INTO|, name . name » . name", "a name with a catalog or a database", "write only the table's name"},
    {"TABLE|STREAM|VIEW|SINK|EXISTS|INTO|OVERWRITE|UPDATE|FROM|DESCRIBE name » . name",
     "a name with a schema, a catalog or a database", "write only its last part"},
    {"TABLE|VIEW|EXISTS|UPDATE|DESCRIBE name . name » . name", "a name with a catalog or a database",
     "write only its last part"},
    {"* » INTO name", "SELECT INTO", "use CREATE TABLE … AS"},
    {"SELECT … AS name » INTO name", "SELECT INTO", "use CREATE TABLE … AS"},
    {"SELECT » FROM", "a SELECT with no columns", "select * or a value"},
    {"SELECT … , » FROM", "a comma after the last column", "leave it out"},
    {"SELECT TOP » number", "SELECT TOP", "use LIMIT"},
    {"SELECT|, name » : name|number|string|(", "an alias before a colon", "write it after the value, with AS"},
    {"SELECT … AS » string", "a string as an alias", "put the name in double quotes"},
    {") . » *", ".* after brackets", "name the value in a subquery, and select name.*"},
    {"» USING SAMPLE", "sampling a table"},
    {"CROSS » APPLY", "CROSS APPLY", "use a subquery in the SELECT list, or UNNEST"},
    {"OUTER » APPLY", "OUTER APPLY", "use a subquery in the SELECT list, or UNNEST"},
    {"POSITIONAL JOIN … »", "POSITIONAL JOIN", "join on ROW_NUMBER()"},
    {"USING ( … ) » AS name", "an alias after USING", "leave it out"},
    {") » WITH ORDINALITY", "WITH ORDINALITY after anything but UNNEST", "use ROW_NUMBER()"},
    {"AT ( VERSION|TIMESTAMP » =", "reading a table AT a version or a time", "join it FOR SYSTEM_TIME AS OF a time"},
    {", » MODEL name ,", "a model, as in ML_PREDICT,"},
    {"GROUP BY » DISTINCT", "GROUP BY DISTINCT", "list each set once in GROUPING SETS"},
    {"MINUS » SELECT|VALUES", "MINUS", "use EXCEPT"},
    {"ORDER BY … » USING <|>", "ORDER BY … USING", "use ASC or DESC"},
    {"LIMIT|FIRST|NEXT number » PERCENT", "a LIMIT in percent", "filter on PERCENT_RANK()"},
    {"LIMIT number » % ;|)|OFFSET", "a LIMIT in percent", "filter on PERCENT_RANK()"},
    {"LIMIT number » , number", "LIMIT with a comma", "use LIMIT … OFFSET"},
    {"LIMIT|OFFSET number » +|-|*|/|%", "an expression in LIMIT or OFFSET", "write a number"},
    // Expressions
    {"[ … » FOR name IN", "a list comprehension", "use ARRAY(SELECT … FROM UNNEST(…))"},
    {"LAMBDA » name :|,", "a lambda", "use ARRAY(SELECT … FROM UNNEST(…))"},
    {"» @", "an operator or a variable with @", "use ABS, or a parameter such as $1"},
    {"» | /", "the operator |/", "use SQRT"},
    {"» # number", "a column by its position, as in #1,", "write its name"},
    {"» ?", "an operator or a parameter with ?", "use JSON_EXISTS, or a parameter such as $1"},
    {"name » : =", "a named argument"},
    {"IS NOT » JSON", "IS JSON", "use TRY_CAST(… AS JSON)"},
    {"IN » [", "IN with an array", "use IN (…), or = ANY (array)"},
    {"FILTER ( » name|NOT|(", "FILTER with no WHERE", "write FILTER (WHERE …)"},
    {"SUBSTRING ( … SIMILAR » string|name", "SUBSTRING … SIMILAR", "use REGEXP_EXTRACT"},
    {"JSON_QUERY ( … » WITH|WITHOUT", "a WRAPPER in JSON_QUERY", "use JSON_ARRAY"},
    {"XMLELEMENT|XMLFOREST|XMLPARSE|XMLPI|XMLROOT|XMLSERIALIZE|XMLEXISTS|XMLTABLE ( … »", "XML"},
    // Types
    {"» MULTISET", "MULTISET", "use an ARRAY"},
    {"MULTISET <|[|(|UNION|INTERSECT|EXCEPT … »", "MULTISET", "use an ARRAY"},
    {"MULTISET » <", "MULTISET", "use an ARRAY"},
    {"INTERVAL » YEAR|MONTH|DAY|HOUR|MINUTE|SECOND", "the type INTERVAL with a unit", "write n * INTERVAL '1' DAY"},
    {"STRUCT » <", "the type STRUCT", "use ROW(name type, …)"},
    {"STRUCT ( » name", "the type STRUCT", "use ROW(name type, …)"},
    {"MAP » (", "the type MAP(…)", "write MAP<key, value>"},
    {"ENUM ( » string", "the type ENUM", "use STRING"},
    {"name|) » [ number ]", "an array type with a size", "write the brackets empty"},
    {"CAST|TRY_CAST ( … AS … » NOT NULL", "NOT NULL in a CAST", "leave it out"},
    {"ARRAY|MAP|ROW < … » NOT NULL", "NOT NULL inside a nested type", "leave it out"},
});

using Tokens = std::vector<std::string_view>;

/// Returns the tokens of the statement that `text` starts in, up to and with a `;`.
Tokens tokens_to_the_end(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    const std::string_view token = take_token(text);
    if (token == ";") break;
    if (!is_blank(token)) tokens.push_back(token);
  }
  tokens.emplace_back(";");
  return tokens;
}

/// Returns the tokens of the statement that `text` ends in, backwards, up to and with a `;`.
Tokens tokens_to_the_start(std::string_view text) {
  Tokens tokens{";"};
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty()) {
    const std::string_view token = take_token(text);
    if (token == ";") tokens.clear();
    if (!is_blank(token)) tokens.push_back(token);
  }
  std::ranges::reverse(tokens);
  return tokens;
}

bool is_token(std::string_view choice, std::string_view token) {
  if (choice == "number") return is_digit(token[0]);
  if (choice == "string") return token[0] == '\'';
  if (choice != "name") return same_name(choice, token);
  return token[0] == '"' || token[0] == '`' ||
         (leading_word(token) == token && !is_digit(token[0]) && !is_reserved(token));
}

/// Whether `tokens` start with `terms`.
bool starts_with_terms(std::span<const std::string_view> tokens, std::span<const std::string> terms) {
  const auto run = std::ranges::find(terms, "…");
  const auto fits = [](std::string_view token, std::string_view term) {
    for (size_t bar = term.find('|', 1); bar != std::string_view::npos; bar = term.find('|', 1)) {
      if (is_token(term.substr(0, bar), token)) return true;
      term.remove_prefix(bar + 1);
    }
    return is_token(term, token);
  };
  auto [token, term] = std::mismatch(tokens.begin(), tokens.end(), terms.begin(), run, fits);
  if (term != run) return false;
  // Taking the nearest match after each run loses no other, and keeps the time linear.
  while (term != terms.end()) {
    const auto next_run = std::find(++term, terms.end(), "…");
    token = std::search(token, tokens.end(), term, next_run, fits);
    if (token == tokens.end()) return false;
    token += next_run - term;
    term = next_run;
  }
  return true;
}

}  // namespace

std::optional<UserError> missing_feature_at(std::string_view script, size_t offset) {
  const Tokens before = tokens_to_the_start(script.substr(0, offset));
  const Tokens after = tokens_to_the_end(script.substr(offset));
  for (const auto& [pattern, what, advice] : missing_features) {
    std::vector<std::string> terms = split_trimmed(pattern, ' ');
    const auto stop = std::ranges::find(terms, "»");
    std::reverse(terms.begin(), stop);
    if (starts_with_terms(after, {stop + 1, terms.end()}) && starts_with_terms(before, {terms.begin(), stop}))
      return unsupported(what, Span{offset, std::min(offset + after[0].size(), script.size())}, std::string(advice));
  }
  return std::nullopt;
}

}  // namespace weir::syntax
