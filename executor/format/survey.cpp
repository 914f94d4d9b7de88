#include "executor/format/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "executor/format/csv/cell_values.h"
#include "executor/format/field_parsers.h"
#include "parser/value/text.h"
#include "parser/value/value.h"

namespace weir {
namespace {

size_t leading_digits(std::string_view text) {
  return static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

/// Digits with a leading zero, such as a postcode, are text on purpose, and need no notice.
bool is_code(std::string_view text) { return leading_digits(text) == text.size(); }

bool is_not_finite(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return same_name(text, "nan") || same_name(text, "inf") || same_name(text, "infinity");
}

void keep_first(std::string& first, std::string_view later) {
  if (first.empty()) first = later;
}

}  // namespace

bool Survey::Numbers::add(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const size_t whole = leading_digits(text);
  const bool has_point = whole < text.size() && text[whole] == '.';
  const size_t fraction = has_point ? leading_digits(text.substr(whole + 1)) : 0;
  const std::string_view rest = text.substr(whole + (has_point ? 1 + fraction : 0));
  if ((has_point ? fraction : whole) == 0 || (whole > 1 && text[0] == '0')) return false;
  if (!rest.empty() && (to_lower(rest[0]) != 'e' || !parse_double(text))) return false;

  has_fraction = has_fraction || has_point;
  has_exponent = has_exponent || !rest.empty();
  whole_digits = std::max(whole_digits, whole);
  fewest_digits = std::min(fewest_digits, whole);
  scale = std::max(scale, fraction);
  if (whole + fraction <= 15) return true;
  const std::string_view most = is_negative ? "9223372036854775808" : "9223372036854775807";
  is_beyond_bigint = is_beyond_bigint || whole > most.size() || (whole == most.size() && text.substr(0, whole) > most);
  // A double is printed with up to 17 digits.
  const size_t first = text.find_first_not_of("0.");
  const bool is_long = first != std::string_view::npos && text.find_last_not_of("0.") - first > 17;
  is_beyond_double = is_beyond_double || whole > 15 || is_long;
  return true;
}

void Survey::Numbers::merge(const Numbers& other) {
  fit = fit && other.fit;
  has_fraction = has_fraction || other.has_fraction;
  has_exponent = has_exponent || other.has_exponent;
  is_beyond_bigint = is_beyond_bigint || other.is_beyond_bigint;
  is_beyond_double = is_beyond_double || other.is_beyond_double;
  whole_digits = std::max(whole_digits, other.whole_digits);
  fewest_digits = std::min(fewest_digits, other.fewest_digits);
  scale = std::max(scale, other.scale);
}

SqlType Survey::Numbers::type() const {
  const bool is_whole = !has_fraction && !has_exponent;
  if (is_whole && !is_beyond_bigint) return {TypeKind::bigint};
  if (is_beyond_double && !has_exponent && whole_digits + scale <= max_decimal_precision)
    return SqlType::decimal(max_decimal_precision, static_cast<int>(scale));
  return {is_whole ? TypeKind::string : TypeKind::double_precision};
}

void Survey::give_up() {
  has_values_ = true;
  fits_boolean_ = fits_time_ = by_point_.fit = by_comma_.fit = false;
}

bool Survey::add_number(std::string_view text, Spelling spelling) {
  if (spelling == Spelling::json_string) return false;
  if (by_point_.add(text)) {
    if (!by_comma_.fit) return true;
    if (text.find('.') == std::string_view::npos) return by_comma_.add(text);
  }
  if (spelling != Spelling::cell) {
    by_comma_.fit = false;
    return by_point_.add(text);
  }
  if (const std::optional<Amount> amount = read_amount(text)) return add_amount(*amount);
  // A plus sign is that of a telephone number.
  const NumberReadings readings(text.starts_with('+') && text.find_first_of(".,") == std::string_view::npos ? ""
                                                                                                            : text);
  by_point_.fit = by_point_.fit && readings.with_point && by_point_.add(*readings.with_point);
  by_comma_.fit = by_comma_.fit && readings.with_comma && by_comma_.add(*readings.with_comma);
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (has_comma) keep_first(with_comma_, text);
  // Dots alone, as in an IP address, prove no decimal comma.
  if (has_comma || readings.evidence() == DecimalMark::point) evidence_ = evidence_ | readings.evidence();
  if (readings.is_ambiguous()) {
    keep_first(ambiguous_number_, text);
    if (!has_comma) keep_first(ambiguous_with_point_, text);
  }
  has_spaced_digits_ = has_spaced_digits_ || text.find(' ') != std::string_view::npos;
  return true;
}

bool Survey::add_amount(const Amount& amount) {
  if (currency_.empty()) currency_ = amount.currency;
  return currency_ == amount.currency && add_number(amount.number, Spelling::cell);
}

/// Whether it differs from the last ISO 8601 time only in its minutes, seconds and fraction.
bool Survey::is_like_last_time(std::string_view text) const {
  constexpr size_t minutes = 14;
  if (text.size() != last_time_.size() || text.substr(0, minutes) != std::string_view(last_time_).substr(0, minutes))
    return false;
  size_t at = minutes;
  for (; at < text.size() && (is_digit(last_time_[at]) || at == minutes + 2 || last_time_[at] == '.'); ++at) {
    if (is_digit(last_time_[at]) ? !is_digit(text[at]) : text[at] != last_time_[at]) return false;
  }
  return text[minutes] < '6' && text[minutes + 3] < '6' && text.substr(at) == std::string_view(last_time_).substr(at);
}

bool Survey::add_time(std::string_view text) {
  if (is_like_last_time(text)) return true;
  // `2025-045` is more often an invoice's number than the 45th day of a year.
  if (!rules_.time_pattern && text.size() == 8 && text[4] == '-' && leading_digits(text.substr(5)) == 3) return false;
  std::optional<WrittenTime> written = read_time(text, rules_);
  if (!written) {
    written = read_written_time(text, DayOrder::day_first);
    if (!written || rules_.time_pattern) return false;
    keep_first(unclear_date_, text);
  }
  const bool has_microseconds = written->time.time_since_epoch().count() % 1000 != 0;
  has_time_of_day_ = has_time_of_day_ || written->has_time;
  has_microseconds_ = has_microseconds_ || has_microseconds;
  const bool is_usual =
      text.size() >= 19 && text[4] == '-' && text[13] == ':' && text[16] == ':' && text.substr(11, 2) != "24";
  if (is_usual && (has_microseconds_ || text.size() < 24 || !is_digit(text[23]) || text[19] != '.')) last_time_ = text;
  return written->instant({}).has_value();
}

void Survey::add(std::string_view text, Spelling spelling) {
  has_json_word_ = has_json_word_ || spelling == Spelling::json_word;
  if (first_values_.size() < most_first_values) keep_early_value(trimmed(text), spelling);
  if (is_open()) narrow_types(text, spelling);
}

void Survey::keep_early_value(std::string_view text, Spelling spelling) {
  if (!text.empty() && !looks_like_null(text) && std::ranges::count(rules_.null_values, text) == 0)
    first_values_.emplace_back(text, spelling);
}

void Survey::narrow_types(std::string_view text, Spelling spelling) {
  const auto count_choices = [this] {
    return int{fits_boolean_} + int{fits_time_} + int{by_point_.fit} + int{by_comma_.fit} + int{currency_.empty()};
  };
  const int choices = count_choices();
  const uint64_t values_before = fitting_values_;
  add_value(trimmed(text), spelling);
  if (count_choices() < choices) witnesses_.push_back({std::string(text), spelling, values_before});
}

void Survey::add_value(std::string_view text, Spelling spelling) {
  if (text.empty() || std::ranges::count(rules_.null_values, text) > 0) return;
  if (!is_digit(text.back()) && is_not_finite(text)) {
    has_nan_ = true;
    fits_boolean_ = fits_time_ = false;
    return;
  }
  if (spelling == Spelling::cell && !is_digit(text.back()) && is_missing_value(text)) return;
  if (!is_digit(text.back()) && looks_like_null(text)) return keep_first(null_word_, text);
  has_values_ = true;
  fits_boolean_ = fits_boolean_ && (same_name(text, "true") || same_name(text, "false"));
  fits_time_ = fits_time_ && add_time(text);
  if ((by_point_.fit || by_comma_.fit) && !add_number(text, spelling)) by_point_.fit = by_comma_.fit = false;
  if (is_open()) {
    ++fitting_values_;
  } else if (spelling == Spelling::cell || fitting_values_ > 0) {
    misfit_ = text;
  }
}

bool Survey::is_settled_as(const SqlType& found) const {
  if (found.is(TypeKind::string)) return !is_open() && first_values_.size() == most_first_values;
  // Until a fraction has shown that it is written with a point, `1.234` could be a thousand and more.
  if (found.is_floating()) return !by_comma_.fit && (evidence_ == DecimalMark::point || has_json_word_);
  return found.is(TypeKind::bigint) || found.is(TypeKind::timestamp);
}

Survey* Survey::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

Survey* Survey::member(std::string_view name, size_t most) {
  if (Survey* const found = find(name)) return found;
  // SQL could not name it.
  if (name.find('\0') != std::string_view::npos) return nullptr;
  has_too_many_members_ = has_too_many_members_ || members_.size() >= most;
  if (has_too_many_members_) return nullptr;
  return by_name_[std::string(name)] = members_.emplace_back(std::make_unique<Survey>(rules_, std::string(name))).get();
}

Survey& Survey::part(std::unique_ptr<Survey>& slot) {
  if (!slot) slot = std::make_unique<Survey>(rules_, name_);
  return *slot;
}

Survey& Survey::element() { return part(element_); }

Survey& Survey::field(std::string_view name) {
  Survey* const own = name.empty() ? nullptr : member(name, most_fields);
  return own != nullptr ? *own : part(other_fields_);
}

std::vector<InferredInput::Offer> Survey::offers(const SqlType& found) const {
  if (found.is(TypeKind::string) && fits_time_ && !unclear_date_.empty()) {
    const size_t first = unclear_date_.find_first_not_of("0123456789");
    const size_t second = unclear_date_.find_first_not_of("0123456789", first + 1);
    const std::string mark = unclear_date_.substr(first, 1);
    const std::string year =
        mark + (leading_digits(std::string_view(unclear_date_).substr(second + 1)) == 4 ? "yyyy" : "yy");
    const SqlType type = has_time_of_day_ ? SqlType::timestamp(3) : SqlType{TypeKind::date};
    return {{name_, "dates with the day first", {"timestamp-format", "dd" + mark + "MM" + year}, type},
            {name_, "dates with the month first", {"timestamp-format", "MM" + mark + "dd" + year}, type}};
  }
  // Since 2001, a time has had so many digits in each unit.
  static const std::map<size_t, std::pair<std::string, std::string>> units{
      {10, {"seconds", "s"}}, {13, {"milliseconds", "ms"}}, {16, {"microseconds", "us"}}, {19, {"nanoseconds", "ns"}}};
  const auto unit = units.find(by_point_.whole_digits);
  if (!found.is(TypeKind::bigint) || unit == units.end() || by_point_.fewest_digits != unit->first) return {};
  return {{name_,
           unit->second.first + " since 1970",
           {"epoch-unit", unit->second.second},
           SqlType::timestamp(unit->first > 13 ? 6 : 3)}};
}

/// The misfit of `later` may fit the values here, and an earlier one of its values may not.
void Survey::find_misfit(const Survey& later) {
  const uint64_t own_values = fitting_values_;
  for (const Witness& witness : later.witnesses_) {
    if (!is_open()) return;
    fitting_values_ = own_values + witness.values_before;
    narrow_types(witness.text, witness.spelling);
  }
  if (is_open()) fitting_values_ = own_values + later.fitting_values_;
}

void Survey::merge(const Survey& later) {
  keep_first(ambiguous_number_, later.ambiguous_number_);
  keep_first(ambiguous_with_point_, later.ambiguous_with_point_);
  keep_first(with_comma_, later.with_comma_);
  keep_first(unclear_date_, later.unclear_date_);
  keep_first(null_word_, later.null_word_);
  find_misfit(later);
  std::ranges::copy(later.first_values_, std::back_inserter(first_values_));
  first_values_.resize(std::min(first_values_.size(), most_first_values));
  has_empty_quotes_ = has_empty_quotes_ || later.has_empty_quotes_;
  has_values_ = has_values_ || later.has_values_;
  fits_boolean_ = fits_boolean_ && later.fits_boolean_;
  fits_time_ = fits_time_ && later.fits_time_;
  by_point_.merge(later.by_point_);
  by_comma_.merge(later.by_comma_);
  evidence_ = evidence_ | later.evidence_;
  has_spaced_digits_ = has_spaced_digits_ || later.has_spaced_digits_;
  has_nan_ = has_nan_ || later.has_nan_;
  has_time_of_day_ = has_time_of_day_ || later.has_time_of_day_;
  has_microseconds_ = has_microseconds_ || later.has_microseconds_;
  if (currency_.empty()) currency_ = later.currency_;
  if (!later.currency_.empty() && later.currency_ != currency_) by_point_.fit = by_comma_.fit = false;
  is_object_ = is_object_ || later.is_object_;
  has_too_many_members_ = has_too_many_members_ || later.has_too_many_members_;
  for (const auto& theirs : later.members_) {
    if (Survey* const own = is_object_ ? &field(theirs->name_) : member(theirs->name_)) own->merge(*theirs);
  }
  has_json_word_ = has_json_word_ || later.has_json_word_;
  is_array_ = is_array_ || later.is_array_;
  if (later.element_) element().merge(*later.element_);
  if (later.other_fields_) part(other_fields_).merge(*later.other_fields_);
}

DecimalMark Survey::evidence() const { return by_point_.fit || by_comma_.fit ? evidence_ : DecimalMark::unknown; }

std::string Survey::doubtful_number() const {
  if (evidence_ == DecimalMark::unknown) return ambiguous_number_;
  return evidence_ == DecimalMark::comma ? ambiguous_with_point_ : "";
}

bool Survey::depends_on_mark() const {
  if (!by_point_.fit && !by_comma_.fit) return false;
  return has_commas() ||
         (evidence_ != DecimalMark::point && (by_point_.fit != by_comma_.fit || !ambiguous_number_.empty()));
}

/// Returns the one among the first values without which the others would have a type besides `STRING`.
std::optional<std::string> Survey::early_misfit(DecimalMark mark) const {
  if (is_open() || fitting_values_ > 1 || first_values_.size() < most_first_values) return std::nullopt;
  for (const auto& odd : first_values_) {
    Survey others(rules_);
    for (const auto& value : first_values_) {
      if (&value != &odd) others.add(value.first, value.second);
    }
    std::vector<std::string> unused;
    if (others.is_open() && !others.type(mark, unused).is(TypeKind::string)) return odd.first;
  }
  return std::nullopt;
}

SqlType Survey::scalar_type(DecimalMark mark, std::vector<std::string>& notices) const {
  const auto as_string = [&](const std::string& value, std::string_view advice) {
    notices.push_back(fmt::format("the column {} is STRING, because {} {}", shown(name_), shown(value), advice));
    return SqlType{TypeKind::string};
  };
  if (fits_boolean_) return {TypeKind::boolean};
  if (fits_time_ && !unclear_date_.empty()) return as_string(unclear_date_, unclear_date_advice);
  if (fits_time_) return has_time_of_day_ ? SqlType::timestamp(has_microseconds_ ? 6 : 3) : SqlType{TypeKind::date};
  Numbers numbers = mark == DecimalMark::comma ? by_comma_ : by_point_;
  if (has_commas() && (by_point_.fit || by_comma_.fit) && (!numbers.fit || mark == DecimalMark::unknown))
    return as_string(with_comma_, unclear_number_advice);
  if (!numbers.fit && !is_code(misfit_) && (fitting_values_ > 1 || (fitting_values_ > 0 && rules_.time_pattern)))
    return as_string(misfit_, "is not of the kind of the values before it");
  if (const std::optional<std::string> odd = early_misfit(mark); odd && !is_code(*odd))
    return as_string(*odd, "is not of the kind of the values after it");
  // Groups of digits with no fraction are as likely a telephone or account number.
  if (!numbers.fit || (has_spaced_digits_ && !numbers.has_fraction)) return {TypeKind::string};
  numbers.has_exponent = numbers.has_exponent || has_nan_;
  return numbers.type();
}

SqlType Survey::nested_type(DecimalMark mark, std::vector<std::string>& notices) const {
  const bool is_mixed = has_values_ || has_nan_ || !null_word_.empty() || (is_array_ && is_object_);
  if (is_mixed || (is_array_ ? !element_ : members_.empty() && !other_fields_)) return {TypeKind::json};
  if (is_array_) return SqlType::array(element_->type(mark, notices));
  if (other_fields_) {
    Survey values(rules_, name_);
    for (const auto& member : members_) values.merge(*member);
    values.merge(*other_fields_);
    return SqlType::map({TypeKind::string}, values.type(mark, notices));
  }
  Schema fields;
  fields.reserve(members_.size());
  for (const auto& member : members_) fields.push_back({member->name_, member->type(mark, notices)});
  return SqlType::row(std::move(fields));
}

SqlType Survey::type(DecimalMark mark, std::vector<std::string>& notices) const {
  if (is_object_ || is_array_) return nested_type(mark, notices);
  if (has_json_word_ && !is_open()) {
    notices.push_back(fmt::format(
        "the column {} is JSON, because it has values of several kinds; JSON_VALUE({}, '$') gives each as text",
        shown(name_), printable(name_)));
    return {TypeKind::json};
  }
  SqlType type = has_values_ ? scalar_type(mark, notices) : SqlType{TypeKind::string};
  if (null_word_.empty() || type.is(TypeKind::string)) return type;
  notices.push_back(
      fmt::format("the column {} is STRING, because it has {}; if that means NULL, set 'null-values' = {}",
                  shown(name_), shown(null_word_), quoted_with('\'', null_word_)));
  return {TypeKind::string};
}

}  // namespace weir
