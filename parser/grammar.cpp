#include "parser/missing_features.h"
#include "parser/tokens.h"

namespace weir::syntax {
namespace {

using peg::at, peg::if_then_else, peg::not_at, peg::opt, peg::plus, peg::seq, peg::sor, peg::star;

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

/// Weir has no schemas, but PostgreSQL's clients name these two.
struct KnownSchema : opt<Quiet<AnyOf<"PUBLIC", "PG_CATALOG", "\"public\"", "\"pg_catalog\"">, Is<".">>> {};
struct ObjectName : seq<KnownSchema, Name> {};
struct Parameter : Quiet<Make<Kind::parameter, Token<"a parameter", seq<peg::one<'$'>, Digits, not_at<WordTail>>>>> {};
struct EscapedString : Make<Kind::escaped_string, Token<"a string", EscapedText>> {};
struct DollarString : Make<Kind::dollar_string, Token<"a string", DollarText>> {};

struct Type;
struct RowField : Make<Kind::field, AnyName, Type> {};
struct RowType : seq<Is<"ROW">, sor<seq<Is<"<">, Commas<RowField>, Is<">">>, Parens<Commas<RowField>>>> {};
struct ZoneSuffix : seq<sor<seq<Is<"WITH">, opt<Is<"LOCAL">>>, Is<"WITHOUT">>, Phrase<"TIME", "ZONE">> {};
struct ScalarType
    : seq<ObjectName, opt<sor<Is<"PRECISION">, Word<"VARYING">>>, opt<Parens<Commas<Number>>>, opt<ZoneSuffix>> {};
struct CollectionType
    : sor<seq<Word<"ARRAY">, Is<"<">, Type, Is<">">>, seq<Word<"MAP">, Is<"<">, Type, Is<",">, Type, Is<">">>> {};
struct ArraySuffix : Quiet<Make<Kind::array, sor<Phrase<"[", "]">, Is<"ARRAY">>>> {};
struct Type
    : Described<"a type", Make<Kind::type,
                               Nested<if_then_else<at<AnyOf<"ARRAY", "MAP">>, CollectionType, sor<RowType, ScalarType>>,
                                      star<ArraySuffix>>>> {};

// Expressions. No rule goes back over a nested expression, which would take exponential time.

struct Expression;
struct Query;
struct Subquery : Parens<Query> {};
struct SubqueryAhead : at<Is<"(">, QueryAhead> {};
/// `Rule`, unless what stands in the brackets is a query.
template <Kind NodeKind, class Rule>
using SubqueryOr = if_then_else<SubqueryAhead, Make<NodeKind, Subquery>, Rule>;
struct Unit
    : Word<"YEAR", "YEARS", "QUARTER", "QUARTERS", "MONTH", "MONTHS", "WEEK", "WEEKS", "DAY", "DAYS", "HOUR", "HOURS",
           "MINUTE", "MINUTES", "SECOND", "SECONDS", "MILLISECOND", "MILLISECONDS", "MICROSECOND", "MICROSECONDS"> {};
struct SizedUnit : seq<Unit, opt<Parens<Commas<Number>>>> {};
struct IntervalLiteral
    : Make<Kind::interval, Is<"INTERVAL">, sor<String, Number>, opt<SizedUnit, opt<Word<"TO">, SizedUnit>>> {};
struct Literal
    : sor<Number, String, EscapedString, DollarString, Parameter,
          Make<Kind::scaled_interval, Is<"INTERVAL">, Parens<Expression>, Unit>, Make<Kind::null, Is<"NULL">>,
          Make<Kind::boolean, AnyOf<"TRUE", "FALSE">>, Make<Kind::date, Is<"DATE">, String>,
          Make<Kind::timestamp, AnyOf<"TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMPTZ">, opt<ZoneSuffix>, String>,
          IntervalLiteral, Refuse<"the type TIME", sor<seq<Is<"TIME">, String>, Is<"CURRENT_TIME">>>,
          Make<Kind::array, opt<Word<"ARRAY", "MAP">>, Is<"[">, opt<Commas<Expression>>, Is<"]">>,
          Make<Kind::clock, Word<"CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIMESTAMP">, opt<Parens<>>>> {};
struct Case : Make<Kind::case_of, Is<"CASE">, opt<Expression>,
                   plus<Make<Kind::when, Is<"WHEN">, Commas<Expression>, Is<"THEN">, Expression>>,
                   opt<Make<Kind::otherwise, Is<"ELSE">, Expression>>, Is<"END">> {};
struct CastStart : seq<AnyOf<"CAST", "TRY_CAST">, Is<"(">> {};
struct Cast : Make<Kind::cast, Word<"CAST", "TRY_CAST">, Parens<Expression, Is<"AS">, Type>> {};
struct OrderItem : Make<Kind::order_item, Expression, opt<sor<Is<"ASC">, Make<Kind::descending, Is<"DESC">>>>,
                        opt<Make<Kind::nulls, Is<"NULLS">, Word<"FIRST", "LAST">>>> {};
struct OrderBy : seq<Phrase<"ORDER", "BY">, Commas<OrderItem>> {};
struct FrameBound
    : Make<Kind::frame_bound, sor<Phrase<"CURRENT", "ROW">,
                                  seq<sor<Is<"UNBOUNDED">, IntervalLiteral, Number>, Word<"PRECEDING", "FOLLOWING">>>> {
};
struct Frame : Make<Kind::frame, Word<"ROWS", "RANGE", "GROUPS">,
                    sor<seq<Is<"BETWEEN">, FrameBound, Is<"AND">, FrameBound>, FrameBound>,
                    opt<Refuse<"EXCLUDE in a frame", Is<"EXCLUDE">>>> {};
struct OverBody
    : Make<Kind::over, Parens<opt<not_at<sor<Is<"PARTITION">, Frame, Is<"ROWS">, Is<"RANGE">>>, Name>,
                              opt<Phrase<"PARTITION", "BY">, Commas<Expression>>, opt<OrderBy>, opt<Frame>>> {};
struct TrimSide : seq<Word<"BOTH", "LEADING", "TRAILING">, at<sor<String, Is<"FROM">>>> {};
struct Separator : Make<Kind::separator, Word<"FROM", "FOR", "IN", "PLACING">> {};
struct Fallback
    : Make<Kind::otherwise, sor<Is<"NULL">, seq<Is<"DEFAULT">, Expression>>, Is<"ON">, Word<"EMPTY", "ERROR">> {};
struct NullTreatment : Quiet<Make<Kind::null_treatment, Word<"IGNORE", "RESPECT">, Is<"NULLS">>> {};
/// `ALL`, the opposite of `DISTINCT`. A column can be called `all`, so this fails if the next token could follow a
/// value.
struct All : Quiet<Make<Kind::all, Is<"ALL">>,
                   not_at<sor<AnyOf<"FROM", "AS", "IS", "IN", "AND", "OR", "LIKE", "ILIKE", "BETWEEN", ",", ")", ";",
                                    "=", "<", ">", "!", "|", "/", "%", ":">,
                              seq<Is<".">, AnyName>, seq<Is<"*">, not_at<AnyOf<"FROM", ",">>>, peg::eof>>> {};
struct Arguments
    : sor<Make<Kind::star, Is<"*">>,
          seq<at<Quiet<Name, Is<".">, Is<"*">>>, Make<Kind::expression, Make<Kind::reference, Name>>, Is<".">,
              Make<Kind::star, Is<"*">>>,
          seq<opt<sor<Make<Kind::distinct, Is<"DISTINCT">>, All, seq<TrimSide, opt<Separator>>>>, Expression,
              star<sor<Is<",">, Separator>, Expression>, opt<Make<Kind::separator, Word<"TO">>, Unit>,
              opt<Is<"RETURNING">, Type>, star<Fallback>, opt<NullTreatment>, opt<at<Quiet<Is<"ORDER">>>, OrderBy>,
              opt<NullTreatment>, opt<Refuse<"ERROR ON among a function's arguments", Is<"ERROR">>>>> {};
struct OnNull : Make<Kind::on_null, Word<"NULL", "ABSENT">, Phrase<"ON", "NULL">> {};
struct KeyWord : opt<Quiet<Is<"KEY">, not_at<AnyOf<"VALUE", ",", ":", ".", ")", "|">>>> {};
/// The functions that build JSON have keywords of their own.
struct JsonCallAhead : at<Quiet<AnyOf<"JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY">, Is<"(">>> {};
struct JsonArguments
    : seq<opt<not_at<OnNull>, KeyWord, Expression, star<sor<AnyOf<"VALUE", ":">, seq<Is<",">, KeyWord>>, Expression>>,
          opt<OnNull>, opt<Is<"RETURNING">, Type>> {};
struct FunctionSchema : Quiet<AnyOf<"PUBLIC", "PG_CATALOG", "INFORMATION_SCHEMA">, Is<".">, at<Name, Is<"(">>> {};
struct Call : Make<Kind::call, opt<FunctionSchema>,
                   if_then_else<JsonCallAhead, seq<Name, Parens<JsonArguments>>, seq<Name, Parens<opt<Arguments>>>>,
                   opt<NullTreatment>, opt<Make<Kind::within_group, Quiet<Phrase<"WITHIN", "GROUP">>, Parens<OrderBy>>>,
                   opt<Make<Kind::filter, Is<"FILTER">, Parens<Is<"WHERE">, Expression>>>,
                   opt<Is<"OVER">, sor<OverBody, Make<Kind::over, Name>>>> {};
struct Reference
    : Make<Kind::reference, opt<Quiet<AnyOf<"PG_CATALOG", "INFORMATION_SCHEMA">, Is<".">, at<BareWord, peg::one<'.'>>>>,
           Name, not_at<Is<"(">>, star<Is<".">, AnyName>> {};
struct Quantifier : AnyOf<"EXISTS", "ANY", "SOME", "ALL"> {};
struct MissingValue
    : sor<Refuse<"a value in braces; use MAP[…] or ROW(…)", opt<Is<"MAP">>, Is<"{">>,
          Refuse<"a number in hexadecimal or with an underscore",
                 Token<"a number", sor<TAO_PEGTL_ISTRING("0x"), seq<Digits, peg::one<'_'>>>>>,
          Refuse<"a number in binary or octal", Token<"a number", seq<peg::one<'0'>, peg::one<'b', 'B', 'o', 'O'>>>>,
          Refuse<"an operator on bits", Is<"~">>,
          Refuse<"a string with U&; write E'…' for escapes", Is<"U">, Is<"&">, String>,
          Refuse<"a string after a type's name or a letter; use CAST", Name, String>,
          Refuse<"a function with a schema or after a dot", not_at<FunctionSchema>, Name, Is<".">, Name, Is<"(">>,
          Refuse<"a named argument", Name, Is<"=>">>> {};
struct Primary : sor<Make<Kind::array_query, Quiet<Is<"ARRAY">, SubqueryAhead>, Subquery>, Literal, MissingValue,
                     if_then_else<at<opt<Quantifier>, SubqueryAhead>,
                                  Make<Kind::subquery, opt<Make<Kind::word, Quantifier>>, Subquery>,
                                  sor<Make<Kind::parenthesized, Parens<Commas<Expression>>>,
                                      if_then_else<at<CastStart>, Cast, sor<Case, Call, Reference>>>>> {};
struct Negated : opt<Make<Kind::negated, Is<"NOT">>> {};
struct SliceEnd : Make<Kind::limit, Is<":">, opt<Expression>> {};
struct Postfix : sor<Make<Kind::at_zone, Phrase<"AT", "TIME", "ZONE">, Make<Kind::expression, Primary>>,
                     Quiet<Is<"COLLATE">, KnownSchema, AnyOf<"DEFAULT", "\"default\"", "\"C\"", "\"POSIX\"">>,
                     Refuse<"COLLATE", Is<"COLLATE">, sor<Token<"a name", QuotedName>, Is<"NOCASE">>>,
                     Refuse<"IS JSON", Phrase<"IS", "JSON">>,
                     Make<Kind::subscript, Is<"[">, sor<seq<Expression, opt<SliceEnd>>, SliceEnd>, Is<"]">>,
                     Make<Kind::field, Is<".">, AnyName>, Refuse<"AT LOCAL", Phrase<"AT", "LOCAL">>,
                     Make<Kind::cast_suffix, Is<"::">, Type>, Make<Kind::null_suffix, Word<"ISNULL", "NOTNULL">>,
                     Make<Kind::is_test, Is<"IS">, Negated, Word<"NULL", "TRUE", "FALSE", "UNKNOWN">>,
                     Make<Kind::in_list, Negated, Is<"IN">, SubqueryOr<Kind::subquery, Parens<Commas<Expression>>>>> {};
struct Symbol
    : Word<"->>", "->", "+", "-", "*", "/", "%", "||", "<=", ">=", "<>", "!=", "=", "<", ">", "~*", "~", "!~*", "!~"> {
};
struct Infix
    : Make<
          Kind::infix,
          sor<Refuse<"OVERLAPS", Phrase<"OVERLAPS", "(">>, Quiet<Is<"OPERATOR">, Parens<KnownSchema, Symbol>>,
              Refuse<"the operator ==; use =", Is<"==">>, Refuse<"the operator ~~; use LIKE", AnyOf<"~~", "!~~">>,
              Refuse<"an operator with @", AnyOf<"@", "<@", "^@">>, Refuse<"GLOB; use LIKE", Is<"GLOB">, String>,
              Refuse<"the operator ^ or **; use POWER", AnyOf<"^", "**">>,
              Refuse<"the operator //; use / on integers", Is<"//">>,
              Refuse<"an operator on bits", not_at<Is<"||">>, AnyOf<"&", "|", "<<", ">>", "#">>, Symbol,
              Word<"AND", "OR", "ESCAPE">, seq<Negated, Word<"LIKE", "ILIKE">>, seq<Negated, Word<"SIMILAR">, Is<"TO">>,
              seq<Negated, Word<"BETWEEN">, opt<sor<Word<"SYMMETRIC">, Is<"ASYMMETRIC">>>>,
              seq<Is<"IS">, Negated, Word<"DISTINCT">, Is<"FROM">>>> {};
struct Operand : seq<Described<"an expression", seq<star<Make<Kind::prefix, Word<"-", "+", "NOT">>>, Primary>>,
                     star<Described<"an operator", Postfix>>> {};
struct Expression : Make<Kind::expression, Nested<Operand, star<Described<"an operator", Infix>, Operand>>> {};

// Queries

struct ClauseStart
    : sor<AnyOf<"LIMIT", "EMIT", "ALLOWED", "WINDOW", "OFFSET", "FETCH", "LEFT", "RIGHT", "FULL", "NATURAL", "FOR",
                "USING", "MATCH_RECOGNIZE", "QUALIFY">,
          seq<AnyOf<"OUTER", "SEMI", "ANTI", "ASOF">, Is<"JOIN">>, Phrase<"PARTITIONED", "BY">,
          seq<Is<"ASOF">, AnyOf<"LEFT", "INNER", "RIGHT", "FULL">>,
          Refuse<"SELECT INTO; use CREATE TABLE … AS", Is<"INTO">, Name>,
          Refuse<"RETURNING", Is<"RETURNING">, sor<Is<"*">, Name>>,
          Refuse<"sampling a table", sor<seq<Is<"TABLESAMPLE">, sor<Name, Number>>, Phrase<"USING", "SAMPLE">>>,
          Refuse<"PIVOT or UNPIVOT", AnyOf<"PIVOT", "UNPIVOT">, Is<"(">, Name, AnyOf<"(", "FOR">>> {};
struct Alias : Described<"an alias", Make<Kind::alias, sor<seq<Is<"AS">, AnyName>, seq<not_at<ClauseStart>, Name>>>> {};
struct Names : Make<Kind::names, Parens<Commas<Name>>> {};
struct Star : seq<Make<Kind::star, Is<"*">>, opt<Quiet<Is<"EXCLUDE">>, sor<Names, Make<Kind::names, Name>>>,
                  opt<Refuse<"REPLACE, RENAME or EXCEPT after *; use EXCLUDE", AnyOf<"REPLACE", "RENAME", "EXCEPT">,
                             not_at<SubqueryAhead>, Is<"(">>>> {};
struct Item : Described<"an expression",
                        Make<Kind::item, sor<Star, seq<Reference, Is<".">, Star>, seq<Expression, opt<Alias>>>>> {};
struct Option : Make<Kind::option, String, Is<"=">, String> {};
struct File : Make<Kind::file, String, Hint<Phrase<"/*+", "OPTIONS">, Parens<Commas<Option>>, Is<"*/">>> {};
struct Table
    : sor<File, Make<Kind::late, Is<"LATE">, Parens<Name>>, Make<Kind::table, ObjectName, opt<Is<".">, Name>>> {};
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
struct Tables;
/// The functions that can stand in `FROM`. All but `GENERATE_SERIES` give one value, which becomes a table of one row.
struct Series : seq<at<Quiet<KnownSchema,
                             AnyOf<"GENERATE_SERIES", "STRING_TO_ARRAY", "PARSE_IDENT", "CURRENT_SETTING",
                                   "CURRENT_SCHEMA", "VERSION">,
                             Is<"(">>>,
                    Call> {};
struct Unnest : Make<Kind::unnest, Quiet<opt<Is<"LATERAL">>, KnownSchema, Phrase<"UNNEST", "(">>, Expression,
                     opt<Refuse<"UNNEST of several values", Is<",">>>, Is<")">, opt<Is<"WITH">, Word<"ORDINALITY">>> {};
struct Source
    : if_then_else<
          at<Is<"(">>, if_then_else<SubqueryAhead, Subquery, Make<Kind::joined_tables, Parens<Tables>>>,
          sor<Series, Unnest, seq<Is<"TABLE">, Parens<sor<Series, WindowFunction>>>,
              Refuse<"a table function other than a window or generate_series",
                     not_at<AnyOf<"TUMBLE", "HOP", "CUMULATE", "SESSION">>, Name, Is<"(">,
                     sor<Number, seq<String, not_at<Is<",">, Is<"DESCRIPTOR">>>, Is<")">>>,
              if_then_else<at<not_at<Is<"LATE">>, Token<"a name", BareWord>, Is<"(">>, WindowFunction, Table>>> {};
struct AsOf : Make<Kind::as_of, Phrase<"FOR", "SYSTEM_TIME", "AS", "OF">, Expression> {};
struct Pattern;
struct Repeats
    : Make<Kind::quantifier,
           sor<Word<"*", "+", "?">,
               seq<Word<"{">, sor<seq<Number, opt<Word<",">, opt<Number>>>, seq<Word<",">, opt<Number>>>, Is<"}">>>,
           opt<Make<Kind::negated, Is<"?">>>> {};
struct PatternTerm : Make<Kind::pattern_term,
                          sor<Refuse<"PERMUTE, an anchor or an exclusion in a pattern",
                                     sor<Phrase<"PERMUTE", "(">, AnyOf<"^", "$", "{-">>>,
                              AnyName, Parens<Pattern>>,
                          opt<Repeats>> {};
struct PatternSequence : Make<Kind::pattern_sequence, plus<PatternTerm>> {};
struct Pattern : Make<Kind::pattern, Nested<PatternSequence, star<Is<"|">, PatternSequence>>> {};
struct Measure
    : Make<Kind::item, opt<Quiet<AnyOf<"FINAL", "RUNNING">, at<Name, Is<"(">>>>, Expression, Is<"AS">, AnyName> {};
struct MatchSkip : Make<Kind::match_skip, Phrase<"AFTER", "MATCH", "SKIP">,
                        sor<seq<Word<"PAST">, Phrase<"LAST", "ROW">>,
                            seq<Is<"TO">, sor<Phrase<"NEXT", "ROW">, seq<opt<Word<"FIRST", "LAST">>, AnyName>>>>> {};
struct MatchClause
    : Make<Kind::match, Is<"MATCH_RECOGNIZE">,
           Parens<opt<Phrase<"PARTITION", "BY">, Commas<Expression>>, OrderBy,
                  opt<Make<Kind::measures, Is<"MEASURES">, Commas<Measure>>>,
                  opt<sor<Phrase<"ONE", "ROW", "PER", "MATCH">, Refuse<"ALL ROWS PER MATCH", Phrase<"ALL", "ROWS">>>>,
                  opt<MatchSkip>, Is<"PATTERN">, Parens<Pattern>, opt<Is<"WITHIN">, IntervalLiteral>,
                  opt<Refuse<"SUBSET", Is<"SUBSET">>>,
                  opt<Make<Kind::definitions, Is<"DEFINE">, Commas<Make<Kind::item, AnyName, Is<"AS">, Expression>>>>>,
           opt<Alias, opt<Names>>> {};
struct NamedSource
    : Make<Kind::source, opt<Refuse<"LATERAL before anything but UNNEST", Is<"LATERAL">, AnyOf<"(", "TABLE">>>, Source,
           opt<AsOf>, opt<Alias, opt<Names>>, opt<at<Quiet<Is<"MATCH_RECOGNIZE">>>, MatchClause>> {};
struct JoinWords : seq<opt<sor<Is<"INNER">, seq<Word<"LEFT", "RIGHT", "FULL">, opt<Is<"OUTER">>>>>, Is<"JOIN">> {};
struct Join : Make<Kind::join, sor<seq<sor<Word<",">, Phrase<"CROSS", "JOIN">>, NamedSource>,
                                   Refuse<"SEMI or ANTI JOIN; use EXISTS", opt<Is<"LEFT">>, AnyOf<"SEMI", "ANTI">>,
                                   seq<Make<Kind::natural, Quiet<Is<"NATURAL">>>, JoinWords, NamedSource>,
                                   seq<opt<Make<Kind::asof, Quiet<Is<"ASOF">>>>, JoinWords, NamedSource,
                                       sor<Make<Kind::on, Is<"ON">, Expression>, seq<Is<"USING">, Names>>>>> {};
struct Tables : Nested<NamedSource, star<Join>> {};
struct From : Make<Kind::from, Is<"FROM">, NamedSource, star<Join>> {};
struct GroupItem : sor<Make<Kind::grouping_sets, Quiet<Phrase<"GROUPING", "SETS">>, Parens<Nested<Commas<GroupItem>>>>,
                       Quiet<Make<Kind::parenthesized, Parens<>>>, Expression> {};
struct GroupBy : Make<Kind::group_by, Is<"GROUP">, Is<"BY">, Commas<GroupItem>,
                      opt<Refuse<"WITH ROLLUP; use ROLLUP (…)", Is<"WITH">, AnyOf<"ROLLUP", "CUBE">>>> {};
struct Fill : Make<Kind::fill, Is<"FILL">, opt<Is<"FOR">, IntervalLiteral>> {};
struct Lateness : Make<Kind::lateness, Phrase<"ALLOWED", "LATENESS">, sor<Is<"UNBOUNDED">, IntervalLiteral>> {};
struct Emit : Make<Kind::emit, Is<"EMIT">,
                   sor<Phrase<"ON", "WINDOW", "CLOSE">, Word<"FINAL">,
                       seq<Word<"CHANGES">, opt<Is<"EVERY">, IntervalLiteral>>>> {};
struct Distinct : sor<Make<Kind::distinct_on, Quiet<Phrase<"DISTINCT", "ON">>, Parens<Commas<Expression>>>,
                      Make<Kind::distinct, Is<"DISTINCT">>, All> {};
struct Where : Make<Kind::where, Is<"WHERE">, Expression> {};
struct Select : Make<Kind::select, Is<"SELECT">, opt<Distinct>, Commas<Item>, opt<From>, opt<Where>,
                     opt<GroupBy, opt<Fill>>, opt<Make<Kind::having, Is<"HAVING">, Expression>>,
                     opt<Is<"WINDOW">, Commas<Make<Kind::named_window, Name, Is<"AS">, OverBody>>>,
                     opt<Make<Kind::qualify, Is<"QUALIFY">, Expression>>, opt<Lateness>,
                     opt<Emit, opt<Refuse<"ALLOWED LATENESS after EMIT; put it before EMIT", Is<"ALLOWED">>>>> {};
struct ValuesRows : seq<Is<"VALUES">, Commas<Make<Kind::values_row, opt<Is<"ROW">>, Parens<Commas<Expression>>>>> {};
/// `TABLE t` makes the nodes of `SELECT * FROM t`.
struct WholeTable : Make<Kind::select, Make<Kind::item, Make<Kind::star, Quiet<Is<"TABLE">>>>,
                         Make<Kind::from, Make<Kind::source, Table>>> {};
struct Term : sor<Select, Make<Kind::values, ValuesRows>, Subquery, WholeTable> {};
struct SetOperator : Make<Kind::set_operator, Word<"UNION", "INTERSECT", "EXCEPT">, opt<Word<"ALL", "DISTINCT">>,
                          opt<Refuse<"UNION BY NAME", Phrase<"BY", "NAME">>>> {};
struct RowsWord : AnyOf<"ROW", "ROWS"> {};
struct Count : sor<Number, seq<Parameter, opt<Is<"::">, Type>>> {};
struct Limit
    : Make<Kind::limit,
           sor<seq<Is<"LIMIT">, sor<Count, Word<"ALL", "NULL">, Refuse<"a LIMIT that is not a number", Is<"(">>>>,
               seq<Quiet<Is<"FETCH">>, AnyOf<"FIRST", "NEXT">, opt<Count>, RowsWord,
                   sor<Is<"ONLY">, Refuse<"WITH TIES; use RANK", Is<"WITH">>>>>> {};
struct Offset : Make<Kind::offset, Quiet<Is<"OFFSET">>, Count, opt<RowsWord>> {};
struct With : seq<Is<"WITH">, opt<Refuse<"WITH RECURSIVE", Is<"RECURSIVE">, not_at<Is<"AS">>>>,
                  Commas<Make<Kind::named_query, Name, opt<Names>, Is<"AS">,
                              opt<Quiet<opt<Is<"NOT">>, Is<"MATERIALIZED">>>, Subquery>>> {};
struct Query
    : Make<Kind::query, Nested<opt<With>, Term, star<SetOperator, Term>, opt<OrderBy>,
                               opt<sor<seq<Limit, opt<Offset>>, seq<Offset, opt<Limit>>>>,
                               opt<Refuse<"locking rows with FOR UPDATE", Is<"FOR">, AnyOf<"UPDATE", "SHARE">>>>> {};

// Statements

struct PartitionedBy : Make<Kind::partition_by, Quiet<Phrase<"PARTITIONED", "BY">>, Parens<Commas<Name>>> {};
struct Options : seq<opt<PartitionedBy>, Is<"WITH">, Parens<Commas<Option>>, opt<PartitionedBy>> {};
struct NewName : seq<opt<Make<Kind::condition, Phrase<"IF", "NOT", "EXISTS">>>, ObjectName> {};
struct KeyStart : seq<opt<Is<"CONSTRAINT">, Name>, Phrase<"PRIMARY", "KEY">> {};
struct PrimaryKey : Make<Kind::primary_key, KeyStart, opt<Names>, opt<Phrase<"NOT", "ENFORCED">>> {};
struct Comment : opt<Is<"COMMENT">, Token<"a string", QuotedBy<'\''>>> {};
struct OtherConstraint
    : Refuse<"a constraint other than NOT NULL and PRIMARY KEY", AnyOf<"UNIQUE", "CHECK", "REFERENCES">> {};
struct Column
    : Make<Kind::column, Name,
           sor<seq<Is<"AS">, Expression>, seq<Type, opt<sor<Make<Kind::not_null, Phrase<"NOT", "NULL">>, Is<"NULL">>>>>,
           opt<PrimaryKey, opt<Make<Kind::not_null, Quiet<Phrase<"NOT", "NULL">>>>>,
           opt<sor<Make<Kind::metadata, Is<"METADATA">, opt<Is<"FROM">, String>, opt<Is<"VIRTUAL">>>,
                   Refuse<"a column's DEFAULT", Is<"DEFAULT">>,
                   Refuse<"GENERATED; declare a computed column as: name AS expression", Is<"GENERATED">>,
                   OtherConstraint>>,
           Comment> {};
struct Watermark : Make<Kind::watermark, Phrase<"WATERMARK", "FOR">, Reference, Is<"AS">, Expression> {};
struct Element
    : if_then_else<at<Phrase<"WATERMARK", "FOR">>, Watermark,
                   sor<PrimaryKey,
                       Refuse<"a constraint other than NOT NULL and PRIMARY KEY", opt<Is<"CONSTRAINT">, Name>,
                              sor<seq<AnyOf<"UNIQUE", "CHECK">, Is<"(">>, Phrase<"FOREIGN", "KEY">>>,
                       Column>> {};
struct Create : seq<Is<"CREATE">, opt<Make<Kind::replace, Phrase<"OR", "REPLACE">>>, opt<AnyOf<"TEMPORARY", "TEMP">>> {
};
struct WithData : opt<Quiet<Phrase<"WITH", "DATA">>> {};
struct Copying : sor<Refuse<"CREATE TABLE … LIKE", Is<"LIKE">>, Refuse<"INHERITS", Is<"INHERITS">>,
                     seq<Is<"AS">, Query, WithData>> {};
struct CreateStream
    : Make<Kind::create_stream, Create, Word<"STREAM", "TABLE">, NewName,
           sor<seq<Parens<Commas<Element>>, Comment, opt<Options>, opt<Copying>>, seq<opt<Options>, Copying>>> {};
struct CreateView : Make<Kind::create_view, Create, opt<Make<Kind::materialized, Is<"MATERIALIZED">>>, Is<"VIEW">,
                         NewName, opt<Names>, opt<Options>, Is<"AS">, Query, WithData> {};
struct CreateSink : Make<Kind::create_sink, Create, Is<"SINK">, NewName, opt<Options>,
                         sor<seq<Is<"FROM">, Table>, seq<Is<"AS">, Query>>, opt<Options>> {};
struct Fields : Make<Kind::fields, Parens<Commas<Make<Kind::column, Name, Type>>>> {};
template <Spelling Step>
using StateValues = seq<Is<Step>, Make<Kind::values_row, Parens<Commas<Expression>>>>;
struct CreateAggregate : Make<Kind::create_aggregate, Create, Is<"AGGREGATE">, NewName, Fields, Is<"STATE">, Fields,
                              StateValues<"INIT">, StateValues<"ADD">, StateValues<"MERGE">, Is<"RESULT">, Expression> {
};
struct CreateFunction
    : Make<Kind::create_function, Create, Is<"FUNCTION">, NewName,
           opt<Refuse<"a function in another language than SQL", Is<"AS">>>, sor<Fields, Parens<>>, Is<"RETURNS">,
           opt<Refuse<"a function that returns a table", AnyOf<"TABLE", "SETOF">>>, Type,
           star<sor<Phrase<"LANGUAGE", "SQL">, Is<"IMMUTABLE">, Is<"DETERMINISTIC">>>,
           opt<Refuse<"a function whose body is not RETURN and an expression", AnyOf<"AS", "LANGUAGE", "BEGIN">>>,
           Is<"RETURN">, Expression> {};
struct Addition
    : seq<Is<"ADD">,
          sor<Refuse<"adding a WATERMARK", Phrase<"WATERMARK", "FOR">>, Refuse<"adding a PRIMARY KEY", KeyStart>,
              Parens<Commas<Column>>, seq<Is<"COLUMN">, Column>, Column>> {};
struct Alter
    : Make<Kind::alter, Is<"ALTER">,
           opt<Refuse<"ALTER of a view; use CREATE OR REPLACE", AnyOf<"MATERIALIZED", "VIEW">>>,
           AnyOf<"STREAM", "TABLE">, ObjectName,
           sor<Commas<Addition>, seq<Is<"SET">, Parens<Commas<Option>>>,
               Refuse<"ALTER with other than ADD or SET", AnyOf<"DROP", "RENAME", "MODIFY", "ALTER", "RESET">>>> {};
struct AlterSink : Make<Kind::alter_sink, Phrase<"ALTER", "SINK">, Name, Is<"SET">, Parens<Commas<Option>>> {};
struct Savepoint : Make<Kind::savepoint, Phrase<"CREATE", "SAVEPOINT">, String> {};
struct WriteSuffix : sor<Refuse<"RETURNING", Is<"RETURNING">>,
                         Refuse<"ON CONFLICT; leave it out, since a row always replaces the last one with its key",
                                Phrase<"ON", "CONFLICT">>> {};
struct Insert : Make<Kind::insert, Phrase<"INSERT", "INTO">, ObjectName, opt<Names>, ValuesRows, opt<WriteSuffix>> {};
struct Assignment
    : Make<Kind::assignment, opt<Refuse<"assigning a list of columns", Is<"(">>>, Name,
           opt<Refuse<"a dot after SET; name only the column, and assign it whole", Is<".">>>, Is<"=">, Expression> {};
struct Update : Make<Kind::update,
                     sor<seq<Is<"UPDATE">, ObjectName, opt<not_at<Is<"SET">>, Alias>, Is<"SET">, Commas<Assignment>,
                             opt<Refuse<"UPDATE … FROM; use a subquery", Is<"FROM">>>>,
                         seq<Phrase<"DELETE", "FROM">, ObjectName, opt<Alias>,
                             opt<Refuse<"DELETE … USING; use a subquery", Is<"USING">>>>>,
                     opt<Where>, opt<WriteSuffix>> {};
struct Overwrite : Make<Kind::overwrite, Phrase<"INSERT", "OVERWRITE">, opt<Is<"TABLE">>> {};
struct InsertQuery
    : Make<Kind::insert_query,
           sor<seq<Phrase<"INSERT", "INTO">, ObjectName, opt<Names>, not_at<Is<"VALUES">>>,
               seq<Overwrite, Name, opt<Names>>, seq<With, Phrase<"INSERT", "INTO">, ObjectName, opt<Names>>>,
           Query, opt<WriteSuffix>> {};

/// `COPY` takes Weir's own options, and also PostgreSQL's, such as `FORMAT csv`.
struct CopyOption : sor<Option, Make<Kind::option, AnyName, opt<sor<String, EscapedString, AnyName, Number>>>> {};
/// The options of `COPY` without brackets, as in `COPY t FROM STDIN CSV HEADER`. PostgreSQL accepts these too.
struct OldCopyOption : Make<Kind::option, sor<Make<Kind::name, AnyOf<"CSV", "HEADER", "BINARY">>,
                                              seq<Make<Kind::name, AnyOf<"DELIMITER", "NULL", "QUOTE", "ESCAPE">>,
                                                  opt<Is<"AS">>, sor<String, EscapedString>>>> {};
struct Subscribe;
struct Copy : Make<Kind::copy, Is<"COPY">,
                   sor<seq<Parens<sor<Subscribe, Query>>, Word<"TO">>, seq<Table, opt<Names>, Word<"TO", "FROM">>>,
                   opt<Refuse<"COPY with PROGRAM", Is<"PROGRAM">>>,
                   sor<String, Make<Kind::client_copy, AnyOf<"STDIN", "STDOUT">>>, opt<Is<"WITH">>,
                   sor<Parens<Commas<CopyOption>>, Quiet<star<OldCopyOption>>>> {};
struct ObjectKind
    : sor<Word<"STREAM", "TABLE", "SINK", "AGGREGATE", "FUNCTION">, seq<opt<Is<"MATERIALIZED">>, Word<"VIEW">>> {};
struct Subject : sor<seq<ObjectKind, Table>, Query, Table> {};
struct Analyze : Make<Kind::analyze, sor<Is<"ANALYZE">, Parens<Is<"ANALYZE">, opt<AnyOf<"TRUE", "ON">>>>> {};
struct Explain : Make<Kind::explain, Is<"EXPLAIN">, opt<Analyze>, opt<Phrase<"PLAN", "FOR">>,
                      opt<sor<Phrase<"INSERT", "INTO">, Overwrite>, Name>, Subject> {};
struct Subscribe : Make<Kind::subscribe, Is<"SUBSCRIBE">, sor<seq<Is<"TO">, Subject>, Subject>> {};
struct Advance : Make<Kind::advance, Phrase<"ADVANCE", "WATERMARK", "ON">, Name, Is<"TO">, Expression> {};
struct ShowCreate : Make<Kind::show_create, Phrase<"SHOW", "CREATE">, sor<seq<ObjectKind, Name>, Name>> {};
struct Show : Make<Kind::show, Is<"SHOW">,
                   sor<Word<"STREAMS", "TABLES", "SINKS", "AGGREGATES">, seq<opt<Is<"MATERIALIZED">>, Word<"VIEWS">>>> {
};
struct Describe : Make<Kind::describe,
                       sor<AnyOf<"DESCRIBE", "DESC">, seq<Phrase<"SHOW", "COLUMNS">, AnyOf<"FROM", "IN">>>, Subject> {};
struct Drop
    : Make<Kind::drop, Is<"DROP">, opt<Is<"TEMPORARY">>, ObjectKind, opt<Make<Kind::condition, Phrase<"IF", "EXISTS">>>,
           ObjectName, opt<Quiet<Parens<opt<Commas<Type>>>>>,
           opt<sor<Make<Kind::cascade, Is<"CASCADE">>, Is<"RESTRICT">>>> {};
struct Set : Make<Kind::set, Is<"SET">, opt<Option>> {};

// A client's session

struct TransactionModes
    : star<opt<Is<",">>,
           sor<seq<Is<"READ">, Word<"ONLY", "WRITE">>, seq<opt<Is<"NOT">>, Is<"DEFERRABLE">>,
               seq<Phrase<"ISOLATION", "LEVEL">, sor<Word<"SERIALIZABLE">, seq<Word<"REPEATABLE">, Is<"READ">>,
                                                     seq<Is<"READ">, AnyOf<"COMMITTED", "UNCOMMITTED">>>>>> {};
struct Work : opt<AnyOf<"WORK", "TRANSACTION">> {};
struct Transaction
    : Make<Kind::transaction, sor<seq<Word<"BEGIN", "START">, Work, TransactionModes>, seq<Word<"COMMIT", "END">, Work>,
                                  seq<Word<"ROLLBACK", "ABORT">, Work, opt<Is<"TO">, opt<Is<"SAVEPOINT">>, Name>>,
                                  seq<Word<"SAVEPOINT">, Name>, seq<Word<"RELEASE">, opt<Is<"SAVEPOINT">>, Name>,
                                  Quiet<Word<"SET">, opt<Word<"SESSION">, Phrase<"CHARACTERISTICS", "AS">>,
                                        Is<"TRANSACTION">, TransactionModes>>> {};
struct SettingName
    : sor<Make<Kind::name, Phrase<"TIME", "ZONE">>, Make<Kind::name, Phrase<"TRANSACTION", "ISOLATION", "LEVEL">>,
          Make<Kind::name, Phrase<"SESSION", "AUTHORIZATION">>, seq<AnyName, opt<Is<".">, AnyName>>> {};
struct SettingValue : Make<Kind::option, sor<String, AnyName, seq<opt<Word<"-">>, Number>>> {};
struct ClientSetting
    : Make<Kind::client_setting,
           sor<seq<Is<"RESET">, SettingName>, seq<Is<"SET">, opt<sor<Is<"SESSION">, Word<"LOCAL">>>, SettingName,
                                                  opt<AnyOf<"TO", "=">>, Commas<SettingValue>>>> {};
struct Deallocate
    : Make<Kind::deallocate, sor<seq<Is<"DEALLOCATE">, opt<Is<"PREPARE">>, Name>, seq<Word<"DISCARD">, Is<"ALL">>>> {};
struct SessionStatement : sor<Quiet<Transaction>, Quiet<Deallocate>, Quiet<ClientSetting>,
                              Quiet<Make<Kind::show_setting, Is<"SHOW">, not_at<Is<"CREATE">>, SettingName>>> {};

struct MissingStatement
    : sor<Refuse<"USE", Is<"USE">>, Refuse<"LISTEN; use COPY (SUBSCRIBE …)", Is<"LISTEN">>,
          Refuse<"a cursor", Is<"DECLARE">>, Refuse<"MERGE", Is<"MERGE">>,
          Refuse<"TRUNCATE; use DELETE", Is<"TRUNCATE">>, Refuse<"GRANT or REVOKE", AnyOf<"GRANT", "REVOKE">>,
          Refuse<"PREPARE; use a driver's own prepared statements", Is<"PREPARE">>,
          Refuse<"REFRESH; leave it out, since a view is always up to date", Is<"REFRESH">>,
          Refuse<"VACUUM or ANALYZE", AnyOf<"VACUUM", "ANALYZE">>,
          Refuse<"PIVOT or UNPIVOT", AnyOf<"PIVOT", "UNPIVOT">>, Refuse<"a query that starts with FROM", Is<"FROM">>,
          Refuse<"an index", AnyOf<"CREATE", "DROP">, opt<Is<"UNIQUE">>, Is<"INDEX">>,
          Refuse<"CREATE MACRO; use CREATE FUNCTION", Create, Is<"MACRO">>,
          Refuse<"CREATE of this kind of object", Create,
                 AnyOf<"SCHEMA", "DATABASE", "SEQUENCE", "TYPE", "TRIGGER", "PROCEDURE", "ROLE", "USER", "EXTENSION",
                       "CATALOG">>,
          Refuse<"CREATE MATERIALIZED TABLE; use CREATE MATERIALIZED VIEW", Create, Is<"MATERIALIZED">, Is<"TABLE">>,
          Refuse<"this kind of SHOW; use SHOW STREAMS, VIEWS, SINKS or FUNCTIONS, or the tables in sys", Is<"SHOW">,
                 AnyOf<"ALL", "CATALOGS", "CURRENT", "DATABASES", "FULL", "JARS", "JOBS", "MODELS", "MODULES",
                       "PARTITIONS", "PROCEDURES", "SCHEMAS", "USER">,
                 not_at<Is<".">>>,
          Refuse<"a block of code", Is<"DO">>, Refuse<"COMMENT ON", Is<"COMMENT">, Is<"ON">>,
          Refuse<"LOCK", Is<"LOCK">>, Refuse<"ADD JAR", Is<"ADD">, Is<"JAR">>> {};
struct Statement : sor<Query, MissingStatement, CreateStream, CreateView, CreateSink, CreateAggregate, CreateFunction,
                       AlterSink, Alter, Savepoint, Insert, InsertQuery, Update, Copy, Explain, Subscribe, Advance,
                       ShowCreate, Make<Kind::show_functions, Phrase<"SHOW", "FUNCTIONS">>, Show, Describe,
                       Make<Kind::summarize, Is<"SUMMARIZE">, Subject>, Drop, SessionStatement, Set,
                       Make<Kind::checkpoint, Is<"CHECKPOINT">>, Make<Kind::cancel, Is<"CANCEL">, Number>> {};
struct Start : Token<"a statement", opt<peg::utf8::bom>> {};
/// All sinks run at the same time anyway, so the words that open one of Flink's statement sets are ignored.
struct Part : sor<Phrase<"BEGIN", "STATEMENT", "SET">, seq<Phrase<"EXECUTE", "STATEMENT", "SET", "BEGIN">, InsertQuery>,
                  Statement> {};
struct Script : Make<Kind::script, Start, opt<Part>, star<Is<";">, opt<Part>>, peg::eof> {};

}  // namespace

Tree recognize(std::string_view script, size_t most_nesting) {
  Input input(script.data(), script.size(), "");
  Recognition state{{script, most_nesting}};
  if (!run_rules<Script>(input, state))
    throw missing_feature_at(script, state.expectations.furthest()).value_or(state.expectations.error(script));
  return std::move(static_cast<Tree&>(state));
}

}  // namespace weir::syntax
