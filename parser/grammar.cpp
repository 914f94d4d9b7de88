#include "parser/tokens.h"

namespace weir::syntax {
namespace {

using peg::at, peg::not_at, peg::opt, peg::plus, peg::seq, peg::sor, peg::star;

template <Spelling... Texts>
using Phrase = seq<Is<Texts>...>;
template <Spelling... Texts>
using AnyOf = sor<Is<Texts>...>;
/// Keywords that the tree keeps.
template <Spelling... Texts>
using Word = Make<Kind::word, AnyOf<Texts...>>;
template <class Rule>
using Commas = seq<Rule, star<Is<",">, Rule>>;
template <class... Rules>
using Parens = seq<Is<"(">, Rules..., Is<")">>;

// Names, literals and types

struct Digits : plus<peg::digit> {};
struct Mantissa : sor<seq<Digits, opt<peg::one<'.'>, opt<Digits>>>, seq<peg::one<'.'>, Digits>> {};
struct Exponent : seq<peg::one<'e', 'E'>, opt<peg::one<'+', '-'>>, Digits> {};
struct Number : Make<Kind::number, Token<"a number", seq<Mantissa, opt<Exponent>, not_at<WordTail>>>> {};
struct String : Make<Kind::string, Token<"a string", QuotedBy<'\''>>> {};
struct QuotedName : sor<QuotedBy<'"'>, QuotedBy<'`'>> {};
struct Name : Make<Kind::name, Token<"a name", sor<QuotedName, seq<NotReserved, BareWord>>>> {};
struct AnyName : Make<Kind::name, Token<"a name", sor<QuotedName, BareWord>>> {};

struct Type;
struct RowField : Make<Kind::field, AnyName, Type> {};
struct RowType : seq<Is<"ROW">, sor<seq<Is<"<">, Commas<RowField>, Is<">">>, Parens<Commas<RowField>>>> {};
struct ZoneSuffix : seq<sor<seq<Is<"WITH">, opt<Is<"LOCAL">>>, Is<"WITHOUT">>, Phrase<"TIME", "ZONE">> {};
struct ScalarType : seq<Name, opt<AnyOf<"PRECISION", "VARYING">>, opt<Parens<Commas<Number>>>, opt<ZoneSuffix>> {};
struct Type
    : Described<"a type", Make<Kind::type, Nested<sor<Refuse<"the type ARRAY", Is<"ARRAY">>,
                                                      Refuse<"the type MAP", Is<"MAP">>, RowType, ScalarType>>>> {};

// Expressions. No rule goes back over a nested expression, which would take exponential time.

struct Expression;
struct QueryStart : AnyOf<"SELECT", "WITH"> {};
struct NoSubquery : Refuse<"a subquery in an expression", QueryStart> {};
struct Unit
    : Word<"YEAR", "YEARS", "QUARTER", "QUARTERS", "MONTH", "MONTHS", "WEEK", "WEEKS", "DAY", "DAYS", "HOUR", "HOURS",
           "MINUTE", "MINUTES", "SECOND", "SECONDS", "MILLISECOND", "MILLISECONDS", "MICROSECOND", "MICROSECONDS"> {};
struct SizedUnit : seq<Unit, opt<Parens<Commas<Number>>>> {};
struct IntervalLiteral
    : Make<Kind::interval, Is<"INTERVAL">, sor<String, Number>, opt<SizedUnit, opt<Word<"TO">, SizedUnit>>> {};
struct Literal : sor<Number, String, Make<Kind::null, Is<"NULL">>, Make<Kind::boolean, AnyOf<"TRUE", "FALSE">>,
                     Make<Kind::date, Is<"DATE">, String>,
                     Make<Kind::timestamp, AnyOf<"TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMPTZ">, opt<ZoneSuffix>, String>,
                     IntervalLiteral, Refuse<"the type TIME", sor<seq<Is<"TIME">, String>, Is<"CURRENT_TIME">>>,
                     Refuse<"an ARRAY or MAP", AnyOf<"ARRAY", "MAP">, Is<"[">>,
                     Make<Kind::clock, Word<"CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIMESTAMP">, opt<Parens<>>>> {};
struct Case : Make<Kind::case_of, Is<"CASE">, opt<Expression>,
                   plus<Make<Kind::when, Is<"WHEN">, Commas<Expression>, Is<"THEN">, Expression>>,
                   opt<Make<Kind::otherwise, Is<"ELSE">, Expression>>, Is<"END">> {};
struct CastStart : seq<AnyOf<"CAST", "TRY_CAST">, Is<"(">> {};
struct Cast : Make<Kind::cast, Word<"CAST", "TRY_CAST">, Parens<Expression, Is<"AS">, Type>> {};
struct OrderItem : Make<Kind::order_item, Expression, opt<sor<Is<"ASC">, Make<Kind::descending, Is<"DESC">>>>,
                        opt<Make<Kind::nulls, Is<"NULLS">, Word<"FIRST", "LAST">>>> {};
struct OrderBy : seq<Phrase<"ORDER", "BY">, Commas<OrderItem>> {};
struct CurrentRow : Phrase<"CURRENT", "ROW"> {};
struct Distance : sor<IntervalLiteral, Number> {};
struct FrameStart
    : sor<Phrase<"UNBOUNDED", "PRECEDING">, Make<Kind::preceding, sor<CurrentRow, seq<Distance, Is<"PRECEDING">>>>> {};
struct FrameEnd : sor<CurrentRow, Make<Kind::to_end, Phrase<"UNBOUNDED", "FOLLOWING">>,
                      Refuse<"a frame that ends before or after the CURRENT ROW", Distance>> {};
struct Frame
    : Make<Kind::frame, Word<"ROWS", "RANGE">, sor<seq<Is<"BETWEEN">, FrameStart, Is<"AND">, FrameEnd>, FrameStart>> {};
struct OverBody
    : Make<Kind::over, Parens<opt<not_at<AnyOf<"PARTITION", "ROWS", "RANGE">>, Name>,
                              opt<Phrase<"PARTITION", "BY">, Commas<Expression>>, opt<OrderBy>, opt<Frame>>> {};
struct TrimSide : seq<Word<"BOTH", "LEADING", "TRAILING">, at<sor<String, Is<"FROM">>>> {};
struct Separator : Make<Kind::separator, Word<"FROM", "FOR", "IN", "PLACING">> {};
struct Fallback
    : Make<Kind::otherwise, sor<Is<"NULL">, seq<Is<"DEFAULT">, Expression>>, Is<"ON">, Word<"EMPTY", "ERROR">> {};
struct NullTreatment : Refuse<"IGNORE NULLS or RESPECT NULLS", seq<AnyOf<"IGNORE", "RESPECT">, Is<"NULLS">>> {};
struct Arguments
    : sor<Make<Kind::star, Is<"*">>, NoSubquery,
          seq<opt<sor<Make<Kind::distinct, Is<"DISTINCT">>, seq<Is<"ALL">, at<Name>>, seq<TrimSide, opt<Separator>>>>,
              Expression, star<sor<Is<",">, Separator>, Expression>, opt<Make<Kind::separator, Word<"TO">>, Unit>,
              opt<Is<"RETURNING">, Type>, star<Fallback>, opt<NullTreatment>,
              opt<Refuse<"ORDER BY or ERROR ON among a function's arguments", AnyOf<"ORDER", "ERROR">>>>> {};
struct Call : Make<Kind::call, Name, Parens<opt<Arguments>>, opt<NullTreatment>,
                   opt<Refuse<"WITHIN GROUP", Phrase<"WITHIN", "GROUP">>>,
                   opt<Make<Kind::filter, Is<"FILTER">, Parens<Is<"WHERE">, Expression>>>,
                   opt<Is<"OVER">, sor<OverBody, Make<Kind::over, Name>>>> {};
struct Reference : Make<Kind::reference, Name, not_at<Is<"(">>, star<Is<".">, AnyName>> {};
struct Primary : sor<Literal, Make<Kind::parenthesized, Parens<sor<NoSubquery, Commas<Expression>>>>,
                     peg::if_then_else<at<CastStart>, Cast, sor<Case, Call, Reference>>> {};

struct Negated : opt<Make<Kind::negated, Is<"NOT">>> {};
struct Postfix : sor<Refuse<"AT TIME ZONE, rather than CONVERT_TZ,", Phrase<"AT", "TIME", "ZONE">>,
                     Refuse<"IS JSON", Phrase<"IS", "JSON">>, Refuse<"a subscript, rather than JSON_VALUE,", Is<"[">>,
                     Make<Kind::cast_suffix, Is<"::">, Type>,
                     Make<Kind::is_test, Is<"IS">, Negated, Word<"NULL", "TRUE", "FALSE", "UNKNOWN">>,
                     Make<Kind::in_list, Negated, Is<"IN">, Parens<sor<NoSubquery, Commas<Expression>>>>> {};
struct Infix
    : Make<Kind::infix,
           sor<Refuse<"OVERLAPS", Phrase<"OVERLAPS", "(">>,
               Word<"+", "-", "*", "/", "%", "||", "<=", ">=", "<>", "!=", "=", "<", ">", "AND", "OR", "ESCAPE">,
               seq<Negated, Word<"LIKE", "ILIKE">>, seq<Negated, Word<"SIMILAR">, Is<"TO">>,
               seq<Negated, Word<"BETWEEN">, opt<sor<Word<"SYMMETRIC">, Is<"ASYMMETRIC">>>>,
               seq<Is<"IS">, Negated, Word<"DISTINCT">, Is<"FROM">>>> {};
struct Operand : seq<Described<"an expression", seq<star<Make<Kind::prefix, Word<"-", "+", "NOT">>>, Primary>>,
                     star<Described<"an operator", Postfix>>> {};
struct Expression : Make<Kind::expression, Nested<Operand, star<Described<"an operator", Infix>, Operand>>> {};

// Queries

struct Query;
struct ClauseStart : sor<AnyOf<"LIMIT", "EMIT", "ALLOWED", "WINDOW", "OFFSET", "FETCH", "LEFT", "RIGHT", "FULL",
                               "NATURAL", "FOR", "USING", "MATCH_RECOGNIZE", "QUALIFY">,
                         seq<AnyOf<"OUTER", "SEMI", "ANTI", "ASOF">, Is<"JOIN">>> {};
struct Alias : Described<"an alias", Make<Kind::alias, sor<seq<Is<"AS">, AnyName>, seq<not_at<ClauseStart>, Name>>>> {};
struct Star : Make<Kind::star, Is<"*">> {};
struct Item : Described<"an expression",
                        Make<Kind::item, sor<Star, seq<Reference, Is<".">, Star>, seq<Expression, opt<Alias>>>>> {};

struct Option : Make<Kind::option, String, Is<"=">, String> {};
struct File : Make<Kind::file, String, Hint<Phrase<"/*+", "OPTIONS">, Parens<Commas<Option>>, Is<"*/">>> {};
struct Table : sor<File, Make<Kind::late, Is<"LATE">, Parens<Name>>, Make<Kind::table, Name, opt<Is<".">, Name>>> {};
struct Subquery : Parens<Query> {};
struct Names : Make<Kind::names, Parens<Commas<Name>>> {};
struct PartitionBy
    : Make<Kind::partition_by, Phrase<"PARTITION", "BY">, sor<Parens<Commas<Reference>>, Commas<Reference>>> {};
template <Spelling Parameter>
using Named = opt<Is<Parameter>, Is<"=>">>;
template <Spelling... Parameters>
using NamedInterval = opt<Is<",">, AnyOf<Parameters...>, Is<"=>">, Expression>;
struct WindowFunction
    : Make<Kind::window_function, Name,
           Parens<Named<"DATA">, opt<Is<"TABLE">>, sor<Subquery, Table>, opt<PartitionBy>, Is<",">, Named<"TIMECOL">,
                  Make<Kind::descriptor, Is<"DESCRIPTOR">, Parens<Reference>>, NamedInterval<"SLIDE", "STEP">,
                  NamedInterval<"SIZE", "GAP">, NamedInterval<"OFFSET">,
                  star<Is<",">, opt<Refuse<"a named argument out of the usual order", Name, Is<"=>">>>, Expression>>> {
};
struct Source
    : sor<Subquery, seq<Is<"TABLE">, Parens<WindowFunction>>,
          peg::if_then_else<at<not_at<Is<"LATE">>, Token<"a name", BareWord>, Is<"(">>, WindowFunction, Table>> {};
struct AsOf : Make<Kind::as_of, Phrase<"FOR", "SYSTEM_TIME", "AS", "OF">, Expression> {};
struct NamedSource
    : Make<Kind::source,
           opt<Refuse<"LATERAL or UNNEST",
                      sor<Phrase<"LATERAL", "(">, Phrase<"LATERAL", "TABLE">, Phrase<"UNNEST", "(">>>>,
           Source, opt<AsOf>, opt<Alias, opt<Names>>, opt<Refuse<"MATCH_RECOGNIZE", Is<"MATCH_RECOGNIZE">>>> {};
struct Join : Make<Kind::join,
                   sor<seq<sor<Word<",">, Phrase<"CROSS", "JOIN">>, NamedSource>, Refuse<"NATURAL JOIN", Is<"NATURAL">>,
                       seq<opt<sor<Is<"INNER">, seq<Word<"LEFT", "RIGHT", "FULL">, opt<Is<"OUTER">>>>>, Is<"JOIN">,
                           NamedSource, sor<Make<Kind::on, Is<"ON">, Expression>, seq<Is<"USING">, Names>>>>> {};
struct From : Make<Kind::from, Is<"FROM">, NamedSource, star<Join>> {};

struct GroupBy : Make<Kind::group_by, Is<"GROUP">, Is<"BY">,
                      Commas<sor<Refuse<"GROUPING SETS", Phrase<"GROUPING", "SETS">>,
                                 Refuse<"ROLLUP", Phrase<"ROLLUP", "(">>, Refuse<"CUBE", Phrase<"CUBE", "(">>,
                                 Refuse<"an empty grouping set", Phrase<"(", ")">>, Expression>>> {};
struct Fill : Make<Kind::fill, Is<"FILL">, opt<Is<"FOR">, IntervalLiteral>> {};
struct Lateness : Make<Kind::lateness, Phrase<"ALLOWED", "LATENESS">, sor<Is<"UNBOUNDED">, IntervalLiteral>> {};
struct Emit : Make<Kind::emit, Is<"EMIT">,
                   sor<Phrase<"ON", "WINDOW", "CLOSE">, Word<"FINAL">,
                       seq<Word<"CHANGES">, opt<Is<"EVERY">, IntervalLiteral>>>> {};
struct Select : Make<Kind::select, Is<"SELECT">, opt<Make<Kind::distinct, Is<"DISTINCT">>>, Commas<Item>, opt<From>,
                     opt<Make<Kind::where, Is<"WHERE">, Expression>>, opt<GroupBy, opt<Fill>>,
                     opt<Make<Kind::having, Is<"HAVING">, Expression>>,
                     opt<Is<"WINDOW">, Commas<Make<Kind::named_window, Name, Is<"AS">, OverBody>>>,
                     opt<Make<Kind::qualify, Is<"QUALIFY">, Expression>>, opt<Lateness>,
                     opt<Emit, opt<Refuse<"ALLOWED LATENESS after EMIT, rather than before it,", Is<"ALLOWED">>>>> {};
struct ValuesRows : seq<Is<"VALUES">, Commas<Make<Kind::values_row, opt<Is<"ROW">>, Parens<Commas<Expression>>>>> {};
struct Term : sor<Select, Make<Kind::values, ValuesRows>, Subquery> {};
struct Union : Make<Kind::union_of, Is<"UNION">, opt<Word<"ALL", "DISTINCT">>> {};
struct MissingClause : sor<Refuse<"INTERSECT", Is<"INTERSECT">>, Refuse<"EXCEPT", Is<"EXCEPT">>,
                           Refuse<"OFFSET", Is<"OFFSET">>, Refuse<"FETCH", Is<"FETCH">>> {};
struct Query
    : Make<Kind::query, Nested<opt<Is<"WITH">, opt<Refuse<"WITH RECURSIVE", Is<"RECURSIVE">, not_at<Is<"AS">>>>,
                                   Commas<Make<Kind::named_query, Name, opt<Names>, Is<"AS">, Subquery>>>,
                               Term, star<Union, Term>, opt<OrderBy>, opt<Make<Kind::limit, Is<"LIMIT">, Number>>,
                               opt<MissingClause>>> {};

// Statements

struct Options : seq<Is<"WITH">, Parens<Commas<Option>>> {};
struct NewName : seq<opt<Make<Kind::condition, Phrase<"IF", "NOT", "EXISTS">>>, Name> {};
struct KeyStart : seq<opt<Is<"CONSTRAINT">, Name>, Phrase<"PRIMARY", "KEY">> {};
struct PrimaryKey : Make<Kind::primary_key, KeyStart, opt<Names>, opt<Phrase<"NOT", "ENFORCED">>> {};
struct Comment : opt<Is<"COMMENT">, Token<"a string", QuotedBy<'\''>>> {};
struct Column
    : Make<Kind::column, Name,
           sor<seq<Is<"AS">, Expression>, seq<Type, opt<sor<Make<Kind::not_null, Phrase<"NOT", "NULL">>, Is<"NULL">>>>>,
           opt<sor<PrimaryKey, Refuse<"a METADATA column", Is<"METADATA">>>>, Comment> {};
struct Watermark : Make<Kind::watermark, Phrase<"WATERMARK", "FOR">, Reference, Is<"AS">, Expression> {};
struct Element : peg::if_then_else<at<Phrase<"WATERMARK", "FOR">>, Watermark, sor<PrimaryKey, Column>> {};
struct Create : seq<Is<"CREATE">, opt<Make<Kind::replace, Phrase<"OR", "REPLACE">>>, opt<Is<"TEMPORARY">>> {};
struct Copying : sor<Refuse<"CREATE TABLE … LIKE", Is<"LIKE">>,
                     Refuse<"CREATE TABLE … AS, rather than a MATERIALIZED VIEW,", Is<"AS">>> {};
struct CreateStream
    : Make<Kind::create_stream, Create, AnyOf<"STREAM", "TABLE">, NewName,
           sor<Parens<Commas<Element>>, seq<opt<Options>, Copying>>, Comment, opt<Options>, opt<Copying>> {};
struct CreateView : Make<Kind::create_view, Create, opt<Make<Kind::materialized, Is<"MATERIALIZED">>>, Is<"VIEW">,
                         NewName, opt<Refuse<"a list of a view's columns", Is<"(">>>, opt<Options>, Is<"AS">, Query> {};
struct CreateSink : Make<Kind::create_sink, Create, Is<"SINK">, NewName, opt<Options>,
                         sor<seq<Is<"FROM">, Table>, seq<Is<"AS">, Query>>, opt<Options>> {};
struct Fields : Make<Kind::fields, Parens<Commas<Make<Kind::column, Name, Type>>>> {};
template <Spelling Step>
using StateValues = seq<Is<Step>, Make<Kind::values_row, Parens<Commas<Expression>>>>;
struct CreateAggregate : Make<Kind::create_aggregate, Create, Is<"AGGREGATE">, NewName, Fields, Is<"STATE">, Fields,
                              StateValues<"INIT">, StateValues<"ADD">, StateValues<"MERGE">, Is<"RESULT">, Expression> {
};
struct Alter
    : Make<Kind::alter, Is<"ALTER">,
           opt<Refuse<"ALTER of a view, rather than CREATE OR REPLACE,", AnyOf<"MATERIALIZED", "VIEW">>>,
           AnyOf<"STREAM", "TABLE">, Name,
           sor<seq<Is<"ADD">, sor<Refuse<"adding a WATERMARK", Phrase<"WATERMARK", "FOR">>,
                                  Refuse<"adding a PRIMARY KEY", KeyStart>, Parens<Commas<Column>>,
                                  seq<Is<"COLUMN">, Column>, Column>>,
               seq<Is<"SET">, Parens<Commas<Option>>>,
               Refuse<"ALTER with other than ADD or SET", AnyOf<"DROP", "RENAME", "MODIFY", "ALTER", "RESET">>>> {};
struct AlterSink : Make<Kind::alter_sink, Phrase<"ALTER", "SINK">, Name, Is<"SET">, Parens<Commas<Option>>> {};
struct Savepoint : Make<Kind::savepoint, Phrase<"CREATE", "SAVEPOINT">, String> {};
struct Insert : Make<Kind::insert, Phrase<"INSERT", "INTO">, Name, opt<Names>, ValuesRows> {};
struct Overwrite : Make<Kind::overwrite, Phrase<"INSERT", "OVERWRITE">, opt<Is<"TABLE">>> {};
struct InsertQuery
    : Make<Kind::insert_query,
           sor<seq<Phrase<"INSERT", "INTO">, Name, opt<Names>, not_at<Is<"VALUES">>>, seq<Overwrite, Name, opt<Names>>>,
           Query> {};

struct ObjectKind : sor<Word<"STREAM", "TABLE", "SINK", "AGGREGATE">, seq<opt<Is<"MATERIALIZED">>, Word<"VIEW">>> {};
struct Subject : sor<Query, seq<ObjectKind, Table>, Table> {};
struct Explain : Make<Kind::explain, Is<"EXPLAIN">, opt<Make<Kind::analyze, Is<"ANALYZE">>>, opt<Phrase<"PLAN", "FOR">>,
                      opt<sor<Phrase<"INSERT", "INTO">, Overwrite>, Name>, Subject> {};
struct Subscribe : Make<Kind::subscribe, Is<"SUBSCRIBE">, sor<seq<Is<"TO">, Subject>, Subject>> {};
struct Advance : Make<Kind::advance, Phrase<"ADVANCE", "WATERMARK", "ON">, Name, Is<"TO">, Expression> {};
struct ShowCreate : Make<Kind::show_create, Phrase<"SHOW", "CREATE">, sor<seq<ObjectKind, Name>, Name>> {};
struct Show : Make<Kind::show, Is<"SHOW">,
                   sor<Word<"STREAMS", "TABLES", "SINKS", "AGGREGATES">, seq<opt<Is<"MATERIALIZED">>, Word<"VIEWS">>>> {
};
struct Describe : Make<Kind::describe, AnyOf<"DESCRIBE", "DESC">, Subject> {};
struct Drop
    : Make<Kind::drop, Is<"DROP">, opt<Is<"TEMPORARY">>, ObjectKind, opt<Make<Kind::condition, Phrase<"IF", "EXISTS">>>,
           Name, opt<sor<Make<Kind::cascade, Is<"CASCADE">>, Is<"RESTRICT">>>> {};
struct Set : Make<Kind::set, Is<"SET">, opt<Option>> {};
struct MissingStatement : sor<Refuse<"CREATE FUNCTION", Phrase<"CREATE", "FUNCTION">>, Refuse<"UPDATE", Is<"UPDATE">>,
                              Refuse<"DELETE", Is<"DELETE">>, Refuse<"USE", Is<"USE">>, Refuse<"RESET", Is<"RESET">>> {
};
struct Statement : sor<Query, MissingStatement, CreateStream, CreateView, CreateSink, CreateAggregate, AlterSink, Alter,
                       Savepoint, Insert, InsertQuery, Explain, Subscribe, Advance, ShowCreate,
                       Make<Kind::show_functions, Phrase<"SHOW", "FUNCTIONS">>, Show, Describe, Drop, Set,
                       Make<Kind::checkpoint, Is<"CHECKPOINT">>, Make<Kind::cancel, Is<"CANCEL">, Number>> {};

struct Start : Token<"a statement", opt<peg::utf8::bom>> {};
/// Every sink runs beside the others, so the brackets of Flink's statement sets mean nothing.
struct Part : sor<Phrase<"BEGIN", "STATEMENT", "SET">, Is<"END">,
                  seq<Phrase<"EXECUTE", "STATEMENT", "SET", "BEGIN">, InsertQuery>, Statement> {};
struct Script : Make<Kind::script, Start, opt<Part>, star<Is<";">, opt<Part>>, peg::eof> {};

}  // namespace

Tree recognize(std::string_view script, size_t most_nesting) {
  Input input(script.data(), script.size(), "");
  Recognition state{{script, most_nesting}};
  if (!run_rules<Script>(input, state)) throw state.expectations.error(script);
  return std::move(static_cast<Tree&>(state));
}

}  // namespace weir::syntax
