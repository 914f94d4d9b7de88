#include "executor/format/csv/csv_number_styles.h"

#include <fmt/core.h>

#include "executor/format/csv/cell_values.h"
#include "executor/format/csv/csv_cells.h"
#include "parser/value/text.h"

namespace weir {
namespace {

/// What the numbers of some rows show.
struct MarkEvidence {
  DecimalMark certain = DecimalMark::unknown;
  /// Which of `1.234` and `1,234` there are.
  DecimalMark unclear = DecimalMark::unknown;

  void add(std::string_view cell) {
    const auto is_mark = [](char c) { return c == '.' || c == ','; };
    const auto* mark = std::ranges::find_if(cell, is_mark);
    if (mark == cell.end()) return;
    const NumberReadings readings(trimmed(cell));
    certain = certain | readings.evidence();
    if (readings.is_ambiguous()) unclear = unclear | (*mark == '.' ? DecimalMark::point : DecimalMark::comma);
  }
};

}  // namespace

void find_number_styles(CsvDialect& dialect, std::string_view rows, bool last, const CsvRules& rules) {
  constexpr size_t sample_bytes = size_t{32} << 10U;
  std::vector<MarkEvidence> columns(dialect.targets.size());
  CsvSplitter row(rows.substr(0, sample_bytes), last && rows.size() <= sample_bytes, dialect.delimiter, rules,
                  sample_bytes, dialect.cells);
  while (row.next()) {
    for (size_t i = 0; i < columns.size() && row.cells().size() >= dialect.cells && row.width() <= dialect.cells; ++i) {
      CsvDialect::Target& target = dialect.targets[i];
      if (!target.field->type.is_numeric()) continue;
      const std::string_view cell = trimmed(row.cells()[target.cell].text);
      const std::optional<Amount> amount = read_amount(cell);
      if (amount && target.currency.empty()) target.currency = amount->currency;
      columns[i].add(amount ? amount->number : cell);
    }
  }
  if (!dialect.targets.empty() && dialect.targets[0].mark != DecimalMark::unknown) return;
  MarkEvidence all;
  for (const MarkEvidence& column : columns) all = {all.certain | column.certain, all.unclear | column.unclear};
  // `1.234` is then read as in SQL, and a decimal comma further down is refused, since it would prove that wrong.
  if (all.certain == DecimalMark::unknown && all.unclear != DecimalMark::comma) all.certain = all.unclear;
  for (size_t i = 0; i < columns.size(); ++i) {
    const DecimalMark own = columns[i].certain;
    dialect.targets[i].mark = own != DecimalMark::unknown ? own : all.certain;
    if (dialect.targets[i].mark != DecimalMark::comma || columns[i].unclear == DecimalMark::unknown ||
        columns[i].unclear == DecimalMark::comma)
      continue;
    dialect.add_notice(
        fmt::format("in the column {}, a number like 1.234 is read as 1234, since others have a "
                    "decimal comma; see 'csv.decimal-separator'",
                    shown(dialect.targets[i].field->name)));
  }
}

bool adopt_number_styles(CsvDialect& dialect, std::span<const AssumedStyle> styles) {
  const auto is_wrong = [&dialect](const AssumedStyle& style) {
    const CsvDialect::Target& known = dialect.targets[style.target];
    return style.currency.empty() ? known.mark != DecimalMark::unknown && known.mark != style.mark
                                  : !known.currency.empty() && known.currency != style.currency;
  };
  if (std::ranges::any_of(styles, is_wrong)) return false;
  for (const AssumedStyle& style : styles) {
    CsvDialect::Target& target = dialect.targets[style.target];
    if (target.mark == DecimalMark::unknown) target.mark = style.mark;
    if (target.currency.empty()) target.currency = style.currency;
  }
  return true;
}

}  // namespace weir
