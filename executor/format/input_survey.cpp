#include "executor/format/input_survey.h"

#include <fmt/core.h>

#include <map>

#include "parser/user_error.h"
#include "parser/value/number_text.h"
#include "parser/value/text.h"

namespace weir {
namespace {

void note_twins(const Survey& columns, std::vector<std::string>& notices) {
  std::map<std::string, std::string> names;
  for (const auto& column : columns.members()) {
    const auto [first, is_new] = names.emplace(lower_case(column->name()), column->name());
    if (!is_new)
      notices.push_back(fmt::format("{} and {} are two columns, so write their names exactly", shown(first->second),
                                    shown(column->name())));
  }
}

/// Between commas, "1,2" is as likely a list, but "9,00 €" is not. Even so, a `1.234` that stands there in a column
/// with no commas is likely meant as in SQL.
bool proves_comma_between_commas(const Survey& columns) {
  bool is_proven = false;
  for (const auto& column : columns.members()) {
    if (column->depends_on_mark() && !column->has_commas()) return false;
    is_proven = is_proven || (column->has_amounts() && column->evidence() == DecimalMark::comma);
  }
  return is_proven;
}

DecimalMark decimal_mark_of(const InputSurvey& input) {
  if (input.rules.decimal_mark != DecimalMark::unknown) return input.rules.decimal_mark;
  DecimalMark shown = DecimalMark::unknown;
  for (const auto& column : input.columns.members()) shown = shown | column->evidence();
  if (shown == DecimalMark::comma && input.delimiters.contains(',') && !proves_comma_between_commas(input.columns))
    return DecimalMark::unknown;
  return shown == DecimalMark::mixed ? DecimalMark::unknown : shown;
}

void note_doubtful_number(const InputSurvey& input, const Survey& numbers, DecimalMark mark,
                          std::vector<std::string>& notices) {
  // Semicolons are what spreadsheets write where fractions have commas.
  const std::string number = numbers.doubtful_number();
  const bool is_doubtful =
      mark == DecimalMark::comma || (mark == DecimalMark::unknown && input.delimiters.contains(';'));
  if (number.empty() || !is_doubtful || input.rules.decimal_mark != DecimalMark::unknown) return;
  notices.push_back(fmt::format("in the column {}, {} is read as {}; if that is wrong, set 'csv.decimal-separator'",
                                shown(numbers.name()), shown(number),
                                NumberReadings(number).under(mark).value_or(number)));
}

void shorten_notices(std::vector<std::string>& notices) {
  constexpr size_t most = 10;
  if (notices.size() <= most) return;
  const size_t more = notices.size() - most;
  notices.resize(most);
  notices.push_back(fmt::format("and likewise for {}", counted(more, "more column")));
}

}  // namespace

bool InputSurvey::needs_other_columns() const {
  if (sees_all || delimiters.empty()) return false;
  const auto is_in_doubt = [this](const auto& column) {
    return column->depends_on_mark() && (column->has_commas() || !delimiters.contains(','));
  };
  return columns.has_empty_quotes() ||
         (rules.decimal_mark == DecimalMark::unknown && std::ranges::any_of(columns.members(), is_in_doubt));
}

InferredInput InputSurvey::conclude() const {
  if (columns.has_too_many_members())
    throw UserError(ErrorCode::limit, fmt::format("{} has more than {} columns", what, Survey::most_columns), {},
                    "declare those that you need with CREATE STREAM");
  if (columns.members().empty())
    throw UserError(ErrorCode::invalid, fmt::format("{} has no columns, since it is empty", what));
  if (formats.size() > 1 && formats.contains(FormatKind::raw))
    throw UserError(ErrorCode::invalid, "some of the files seem to be plain logs, and some not", {}, "set 'format'");
  InferredInput found{{}, {}, notices};
  note_twins(columns, found.notices);
  const DecimalMark mark = decimal_mark_of(*this);
  bool needs_mark = false;
  bool must_tell_of_epochs = rules.epoch_unit != EpochUnit::detect;
  for (const auto& column : columns.members()) {
    const Field& field = found.columns.emplace_back(Field{column->name(), column->type(mark, found.notices)});
    std::ranges::move(column->offers(field.type), std::back_inserter(found.offers));
    if (!field.type.is_numeric()) continue;
    if (std::exchange(must_tell_of_epochs, false))
      found.notices.push_back(fmt::format(
          "'epoch-unit' is for columns that are declared as TIMESTAMP; here, write TO_TIMESTAMP_LTZ({}, 0) for seconds",
          shown(field.name)));
    note_doubtful_number(*this, *column, mark, found.notices);
    needs_mark = needs_mark || column->has_commas() || mark == DecimalMark::comma;
  }
  if (formats.size() == 1) found.options.emplace_back("format", to_string(*formats.begin()));
  if (delimiters.size() == 1)
    found.options.emplace_back("csv.field-delimiter",
                               delimiters.contains('\t') ? "\\t" : std::string(1, *delimiters.begin()));
  if (headers.size() == 1) found.options.emplace_back("csv.header", *headers.begin() ? "true" : "false");
  if (needs_mark) found.options.emplace_back("csv.decimal-separator", mark == DecimalMark::comma ? "," : ".");
  shorten_notices(found.notices);
  return found;
}

}  // namespace weir
