#include "planner/flink/expressions.h"

#include <fmt/core.h>

#include <map>

#include "parser/value/interval_text.h"
#include "parser/value/text.h"
#include "planner/flink/nested_calls.h"
#include "planner/flink/spelling.h"
#include "planner/rewrite/building.h"

namespace weir::flink {
namespace {

using namespace std::chrono;
using Texts = std::vector<std::string>;

bool is_among(const std::string& function, std::string_view words) {
  return (' ' + std::string(words) + ' ').find(' ' + function + ' ') != std::string::npos;
}

std::string call_of(const std::string& function, const Texts& arguments) {
  return function + '(' + joined(arguments, ", ") + ')';
}

bool is_zero(const Expr& expr) {
  return expr.function == "CAST" ? is_zero(expr.arguments[0])
                                 : expr.is_constant() && parse_double(to_text(expr.value, expr.type)) == 0.0;
}

/// One call, with its arguments spelt.
class Call {
 public:
  Call(const Expr& call, const Leaves& leaves) : call_(call), function_(call.function) {
    const bool compares = is_among(function_, "= <> < <= > >= BETWEEN IN");
    for (const Expr& argument : call.arguments) {
      const bool is_bare = compares && argument.is_constant() && !is_null(argument.value) &&
                           argument.type.is_numeric() && !argument.type.is_floating();
      texts_.push_back(is_bare ? to_text(argument.value, argument.type) : expression(argument, leaves));
    }
  }

  std::string sql() const {
    for (const auto family : {&Call::nested, &Call::logic, &Call::arithmetic, &Call::conversion, &Call::calendar,
                              &Call::time_text, &Call::text}) {
      if (std::string sql = (this->*family)(); !sql.empty()) return sql;
    }
    throw cannot(function_, call_.span);
  }

 private:
  const SqlType& type_of(size_t index) const { return call_.arguments[index].type; }
  std::string typed(const std::string& sql) const { return cast(sql, call_.type); }
  std::string infix(const std::string& sign) const { return '(' + joined(texts_, ' ' + sign + ' ') + ')'; }
  std::string local(size_t index) const { return to_local(texts_[index], call_.zone); }
  std::string instant(const std::string& sql) const { return to_instant(sql, call_.zone); }

  /// Flink's positions and counts are `INT`s.
  std::string narrow(size_t index) const {
    const Expr& argument = call_.arguments[index];
    const auto* number = std::get_if<int64_t>(&argument.value);
    if (!argument.type.is_integer()) return texts_[index];
    return number != nullptr ? std::to_string(std::clamp<int64_t>(*number, -INT32_MAX, INT32_MAX))
                             : cast(texts_[index], {TypeKind::integer});
  }

  Texts narrowed() const {
    Texts all(texts_.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = narrow(i);
    return all;
  }

  const std::string& constant_text(size_t index) const {
    const auto* text = std::get_if<std::string>(&call_.arguments[index].value);
    if (text == nullptr) throw cannot(function_ + " with this argument not a constant", call_.arguments[index].span);
    return *text;
  }

  std::string case_of(size_t first) const {
    std::string sql = first == 0 ? "CASE" : "CASE " + texts_[0];
    for (size_t i = first; i + 1 < texts_.size(); i += 2)
      sql += fmt::format(" WHEN {} THEN {}", texts_[i], texts_[i + 1]);
    return fmt::format("{} ELSE {} END", sql, texts_.back());
  }

  std::string nested() const { return nested_call(call_, texts_); }

  std::string logic() const {
    if (is_among(function_, "= <> < <= > >= AND OR ||") || function_.ends_with("DISTINCT FROM"))
      return infix(function_);
    if (function_ == "ONLY ROW") return fmt::format("CASE WHEN {} = 1 THEN {} END", texts_[0], texts_[1]);
    if (function_.starts_with("IS ")) return fmt::format("({} {})", texts_[0], function_);
    if (function_ == "NOT") return fmt::format("(NOT {})", texts_[0]);
    if (function_.starts_with("BETWEEN"))
      return fmt::format("({} {} {} AND {})", texts_[0], function_, texts_[1], texts_[2]);
    if (function_ == "IN") return fmt::format("({} IN ({}))", texts_[0], joined(std::span(texts_).subspan(1), ", "));
    if (function_ == "CASE" || function_ == "IF") return case_of(0);
    if (function_ == "CASE OF") return case_of(1);
    if (function_ == "COALESCE" || function_ == "IFNULL")
      return texts_.size() == 1 ? texts_[0] : call_of("COALESCE", texts_);
    return is_among(function_, "NULLIF GREATEST LEAST") ? texts_.size() == 1 ? texts_[0] : call_of(function_, texts_)
                                                        : "";
  }

  std::string arithmetic() const {
    if (is_among(function_, "+ - *") && texts_.size() == 1) return fmt::format("({}{})", function_, texts_[0]);
    if (is_among(function_, "+ -") && call_.type.is(TypeKind::timestamp)) {
      const size_t time = type_of(0).is_interval() ? 1 : 0;
      const bool is_local = type_of(1 - time).is(TypeKind::months) || type_of(1 - time).counts_days();
      const std::string sql =
          fmt::format("({} {} {})", is_local ? local(time) : texts_[time], function_, texts_[1 - time]);
      return is_local ? instant(sql) : sql;
    }
    if (function_ == "-" && type_of(0).is(TypeKind::timestamp))
      throw cannot("subtracting timestamps", call_.span, "use TIMESTAMPDIFF");
    if (is_among(function_, "+ -") && (call_.type.is(TypeKind::date) || type_of(0).is(TypeKind::date)))
      throw cannot("counting with dates", call_.span, "use TIMESTAMPADD and TIMESTAMPDIFF");
    if (is_among(function_, "* /") && call_.type.is_interval() &&
        (type_of(0).is_floating() || type_of(1).is_floating()))
      throw cannot("a fraction of an interval", call_.span);
    if (is_among(function_, "+ - *"))
      return call_.type.is(TypeKind::decimal) ? typed(infix(function_)) : infix(function_);
    // Dividing by zero would fail the job.
    if (is_among(function_, "/ % MOD") && is_zero(call_.arguments[1])) return typed("NULL");
    if (function_ == "/") return typed(fmt::format("{} / NULLIF({}, 0)", texts_[0], texts_[1]));
    if (is_among(function_, "% MOD") && !call_.type.is_floating())
      return typed(fmt::format("MOD({}, NULLIF({}, 0))", texts_[0], texts_[1]));
    if (is_among(function_, "ROUND TRUNCATE"))
      return typed(call_of(function_, {texts_[0], texts_.size() > 1 ? narrow(1) : "0"}));
    const bool is_same = is_among(function_,
                                  "ABS ACOS ASIN ATAN ATAN2 COS COSH COT DEGREES E EXP LN LOG LOG10 LOG2 PI POWER "
                                  "RADIANS SIGN SIN SINH SQRT TAN TANH") ||
                         (is_among(function_, "FLOOR CEIL CEILING") && texts_.size() == 1);
    return is_same || function_ == "POW" ? typed(call_of(function_ == "POW" ? "POWER" : function_, texts_)) : "";
  }

  std::string conversion() const {
    if (!function_.ends_with("CAST")) return "";
    const SqlType& from = type_of(0);
    const SqlType& to = call_.type;
    if (from.is(TypeKind::null)) return typed("NULL");
    if (to.is_interval()) return from.is_interval() ? texts_[0] : "";
    if (from.is(TypeKind::string) && to.is(TypeKind::timestamp)) return parsed_time(texts_[0], to, call_.zone, true);
    if (from.is(TypeKind::string)) return fmt::format("TRY_CAST(TRIM({}) AS {})", texts_[0], type(to));
    // A cast would hide from Flink that it is the event time.
    if (from.is(TypeKind::timestamp) && to.is(TypeKind::timestamp))
      return to.precision >= from.precision ? texts_[0] : typed(texts_[0]);
    if (from.is(TypeKind::timestamp)) return typed(cast(local(0), from));
    if (from.is_numeric() && to.is(TypeKind::boolean)) return fmt::format("({} <> 0)", texts_[0]);
    return to.is(TypeKind::timestamp) ? instant(typed(texts_[0])) : typed(texts_[0]);
  }

  /// Flink's word for a unit, and whether the local clock counts it.
  std::pair<std::string, bool> unit(size_t index) const {
    static const std::map<Duration, std::string> words{{1ms, "MILLISECOND"}, {1s, "SECOND"},   {1min, "MINUTE"},
                                                       {1h, "HOUR"},         {days{1}, "DAY"}, {days{7}, "WEEK"}};
    const Interval length = parse_interval("1 " + constant_text(index)).value();
    if (length.in_months) return {length.count == 1 ? "MONTH" : length.count == 3 ? "QUARTER" : "YEAR", true};
    const auto word = words.find(Duration{length.count});
    if (word == words.end() ||
        (word->second == "MILLISECOND" && function_ != "TIMESTAMPADD" && function_ != "TIMESTAMPDIFF"))
      throw cannot(fmt::format("{} with the unit {}", function_, upper_case(constant_text(index))), call_.span);
    return {word->second, Duration{length.count} >= days{1}};
  }

  std::string added_or_measured() const {
    const auto [word, is_local] = unit(0);
    const std::string last = is_local ? local(2) : texts_[2];
    if (function_ == "TIMESTAMPDIFF") {
      if (word == "MILLISECOND") return fmt::format("({} - {})", millis_of(texts_[2]), millis_of(texts_[1]));
      return typed(call_of(function_, {word, is_local ? local(1) : texts_[1], last}));
    }
    if (word == "MILLISECOND") return fmt::format("({} + {} * {})", last, narrow(1), interval(1ms));
    return is_local ? instant(call_of(function_, {word, narrow(1), last}))
                    : call_of(function_, {word, narrow(1), last});
  }

  std::string calendar() const {
    if (is_among(function_, "YEAR QUARTER MONTH WEEK DAYOFYEAR DAYOFMONTH DAYOFWEEK HOUR MINUTE SECOND"))
      return call_of(function_, {local(0)});
    if (is_among(function_, "TIMESTAMPADD TIMESTAMPDIFF")) return added_or_measured();
    if (function_ == "EXTRACT" && !type_of(1).is_interval()) {
      const std::string part = upper_case(constant_text(0));
      return part == "EPOCH" ? typed(fmt::format("{} / 1000.0", millis_of(texts_[1])))
                             : fmt::format("EXTRACT({} FROM {})", part, local(1));
    }
    if (function_ == "DATE_TRUNC" && unit(0).first == "WEEK")
      return instant(fmt::format("(FLOOR({0} - {1} TO WEEK) + {1})", local(1), interval(days{1})));
    if (function_ == "DATE_TRUNC") return instant(fmt::format("FLOOR({} TO {})", local(1), unit(0).first));
    if (function_ == "FLOOR") return instant(fmt::format("FLOOR({} TO {})", local(0), unit(1).first));
    return function_ == "PROCTIME" ? "PROCTIME()" : "";
  }

  std::string time_text() const {
    const auto pattern = [this] {
      return time_pattern(texts_.size() > 1 ? constant_text(1) : "yyyy-MM-dd HH:mm:ss", call_.span);
    };
    const auto parsed = [&] {
      return texts_.size() > 1 ? instant(call_of("TO_TIMESTAMP", {texts_[0], pattern()}))
                               : parsed_time(texts_[0], SqlType::timestamp(6), call_.zone, true);
    };
    if (function_ == "TO_TIMESTAMP_LTZ" && call_.arguments[0].type.is(TypeKind::string))
      return typed(call_of(function_, texts_));
    if (function_ == "TO_TIMESTAMP_LTZ")
      return typed(call_of(function_, {texts_[0], texts_.size() > 1 ? narrow(1) : "3"}));
    if (function_ == "DATE_FORMAT") return call_of(function_, {local(0), pattern()});
    if (function_ == "FROM_UNIXTIME")
      return call_of("DATE_FORMAT", {to_local(from_millis(texts_[0] + " * 1000"), call_.zone), pattern()});
    if (function_ == "TO_TIMESTAMP" && type_of(0).is_numeric())
      return typed(from_millis(cast(texts_[0] + " * 1000", {TypeKind::bigint})));
    if (function_ == "TO_TIMESTAMP") return typed(parsed());
    if (function_ == "TO_DATE") return typed(to_local(parsed(), call_.zone));
    return function_ == "UNIX_TIMESTAMP" ? typed(fmt::format("FLOOR({} / 1000.0)", millis_of(parsed()))) : "";
  }

  std::string like() const {
    Texts texts = texts_;
    for (size_t i = 0; i < 2 && function_ == "ILIKE"; ++i) texts[i] = call_of("LOWER", {texts[i]});
    if (texts.size() == 3) return fmt::format("({} LIKE {} ESCAPE {})", texts[0], texts[1], texts[2]);
    if (constant_text(1).find('\\') != std::string::npos)
      throw cannot("LIKE with a backslash and no ESCAPE", call_.span);
    return fmt::format("({} LIKE {})", texts[0], texts[1]);
  }

  std::string text() const {
    static const std::map<std::string, std::string> other_names{
        {"LENGTH", "CHAR_LENGTH"}, {"TRIM", "BTRIM"},   {"POSITION", "LOCATE"},        {"REGEXP_LIKE", "REGEXP"},
        {"SUBSTR", "SUBSTRING"},   {"STRPOS", "INSTR"}, {"STARTS_WITH", "STARTSWITH"}, {"ENDS_WITH", "ENDSWITH"}};
    if (is_among(function_, "LIKE ILIKE")) return like();
    Texts arguments = is_among(function_, "BIN HEX CHR") ? texts_ : narrowed();
    if (is_among(function_, "IS_ALPHA IS_DECIMAL IS_DIGIT"))
      return fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", texts_[0], call_of(function_, texts_));
    if (function_ == "OVERLAY")
      return fmt::format("OVERLAY({} PLACING {} FROM {}{})", arguments[0], arguments[1], arguments[2],
                         arguments.size() > 3 ? " FOR " + arguments[3] : "");
    if (is_among(function_, "LPAD RPAD") && arguments.size() == 2) arguments.emplace_back("' '");
    if (function_ == "REGEXP_EXTRACT" && arguments.size() == 2) arguments.emplace_back("0");
    if (function_ == "REGEXP_REPLACE" &&
        (arguments.size() > 3 || constant_text(2).find_first_of("\\$") != std::string::npos))
      throw cannot("REGEXP_REPLACE with groups, escapes or flags", call_.span);
    // Flink's own DEFAULT takes only a literal.
    if (function_ == "JSON_VALUE WITH DEFAULT")
      return fmt::format("CASE WHEN {0} IS NOT NULL THEN COALESCE(JSON_VALUE({0}, {1}), {2}) END", texts_[0],
                         string(constant_text(1)), texts_[2]);
    if (is_among(function_, "JSON_VALUE JSON_QUERY JSON_EXISTS")) arguments[1] = string(constant_text(1));
    const std::string function = other_names.contains(function_) ? other_names.at(function_) : function_;
    if (!is_among(function,
                  "ASCII BIN BTRIM CHARACTER_LENGTH CHAR_LENGTH CHR CONCAT CONCAT_WS CONVERT_TZ ENDSWITH FROM_BASE64 "
                  "HEX INITCAP INSTR "
                  "JSON_EXISTS JSON_QUERY JSON_VALUE LEFT LOCATE LOWER LPAD LTRIM MD5 PARSE_URL REGEXP REGEXP_COUNT "
                  "REGEXP_EXTRACT REGEXP_INSTR "
                  "REGEXP_REPLACE REGEXP_SUBSTR REPEAT REPLACE REVERSE RIGHT RPAD RTRIM SHA1 SHA2 SHA224 SHA256 SHA384 "
                  "SHA512 SPLIT_INDEX STARTSWITH SUBSTRING TO_BASE64 TRANSLATE UPPER URL_DECODE URL_ENCODE"))
      return "";
    return call_.type.is_integer() ? typed(call_of(function, arguments)) : call_of(function, arguments);
  }

  const Expr& call_;
  const std::string& function_;
  Texts texts_;
};

}  // namespace

bool can_spell(const Expr& expr, const Leaves& leaves) {
  bool has_all = true;
  for_each_column(expr, [&](size_t leaf) { has_all = has_all && leaves.at(leaf).has_value(); });
  return has_all;
}

std::string expression(const Expr& expr, const Leaves& leaves) {
  if (expr.is_constant()) return constant(expr.value, expr.type);
  return expr.is_column() ? column_value(leaves, expr.column, expr.type) : Call(expr, leaves).sql();
}

std::vector<std::string> expressions(const std::vector<Expr>& all, const Leaves& leaves) {
  std::vector<std::string> texts;
  texts.reserve(all.size());
  for (const Expr& each : all) texts.push_back(expression(each, leaves));
  return texts;
}

std::string aggregate_call(const AggregateCall& call, const Leaves& leaves, Script& script, const std::string& over) {
  std::string function = call.function;
  if (call.user) throw cannot("the aggregate " + shown(function) + ", from CREATE AGGREGATE,");
  static const std::map<std::string, std::string> other_names{
      {"BOOL_AND", "MIN"}, {"BOOL_OR", "MAX"}, {"STRING_AGG", "LISTAGG"}, {"ANY_VALUE", "FIRST_VALUE"}};
  if (const auto other = other_names.find(function); other != other_names.end()) function = other->second;
  if (function == "COUNT_IF") {
    AggregateCall count =
        count_of_rows(call.filter ? conjunction_of({*call.filter, call.arguments[0]}) : call.arguments[0]);
    if (!call.distinct) return aggregate_call(count, leaves, script, over);
  }
  if (function == "ARRAY_AGG" && !call.filter && !call.has_own_order) {
    script.note("ARRAY_AGG goes by the order in which Flink reads the rows, which can differ from Weir's");
    const Expr& array = call.arguments[0];
    const std::string value = element_values(*array.type.element, expressions(array.arguments, leaves))[0];
    return fmt::format("ARRAY_AGG({}{}){}", call.distinct ? "DISTINCT " : "", value, over);
  }
  if (function == "COUNT" && call.arguments.size() > 1) throw cannot("COUNT of several values");
  if (!is_among(
          function,
          "COUNT SUM AVG MIN MAX FIRST_VALUE LAST_VALUE LISTAGG PERCENTILE APPROX_PERCENTILE APPROX_COUNT_DISTINCT") &&
      !function.starts_with("STDDEV") && !function.starts_with("VAR"))
    throw cannot(function);
  if (call.has_own_order) throw cannot(call.function + " with ORDER BY");
  if (!call.order.empty())
    script.note(call.function + " goes by the order in which Flink reads the rows, which can differ from Weir's");
  if (function.starts_with("APPROX_")) script.note(function + " is exact on Flink, and keeps every distinct value");
  const bool is_distinct = call.distinct || function == "APPROX_COUNT_DISTINCT";
  function = function == "APPROX_COUNT_DISTINCT" ? "COUNT" : function == "APPROX_PERCENTILE" ? "PERCENTILE" : function;

  Texts arguments;
  for (const Expr& argument : call.arguments) arguments.push_back(expression(argument, leaves));
  // Flink sums and averages in the type of the values.
  if (!arguments.empty() && function != "COUNT" && !call.type.is(TypeKind::decimal) &&
      call.arguments[0].type != call.type)
    arguments[0] = cast(arguments[0], call.type);
  if (call.filter) {
    arguments.resize(std::max<size_t>(arguments.size(), 1), "1");
    arguments[0] = fmt::format("CASE WHEN {} THEN {} END", expression(*call.filter, leaves), arguments[0]);
  }
  const std::string sql = fmt::format("{}({}{}){}", function, is_distinct ? "DISTINCT " : "",
                                      arguments.empty() ? "*" : joined(arguments, ", "), over);
  return call.type.is(TypeKind::decimal) ? cast(sql, call.type) : sql;
}

std::string parsed_time(const std::string& text, const SqlType& type, const TimeZone& zone, bool tries) {
  constexpr std::string_view offset = "':[0-9.]+ ?([+-])([0-9]{2}):?([0-9]{2})?$'";
  const std::string written =
      fmt::format("{}(REPLACE(REGEXP_REPLACE({}, '(?<=:[0-9.]{{2,12}}) ?(Z|UTC|[+-][0-9:]+)$', ''), 'T', ' ') AS {})",
                  tries ? "TRY_CAST" : "CAST", text, flink::type(type));
  const auto part = [&](int group) { return fmt::format("REGEXP_EXTRACT({}, {}, {})", text, offset, group); };
  return fmt::format(
      "CASE WHEN REGEXP({0}, {1}) THEN TIMESTAMPADD(MINUTE, -CAST({2} || '1' AS INT) * (CAST({3} AS INT) * 60 + "
      "COALESCE(CAST({4} AS INT), 0)), {5}){6} ELSE {7} END",
      text, offset, part(1), part(2), part(3), written,
      zone.is_utc() ? "" : fmt::format(" WHEN REGEXP({}, '(Z|UTC)$') THEN {}", text, written),
      to_instant(written, zone));
}

std::string time_pattern(const std::string& pattern, std::optional<Span> span) {
  if (pattern.find_first_of("%XxZzV") != std::string::npos)
    throw cannot("a time pattern with a % or a zone", span, "write it as 'yyyy-MM-dd HH:mm:ss'");
  return string(pattern);
}

}  // namespace weir::flink
