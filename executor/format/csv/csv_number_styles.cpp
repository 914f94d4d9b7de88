#include "executor/format/csv/csv_number_styles.h"

#include <arpa/inet.h>

#include "executor/format/csv/cell_values.h"
#include "parser/value/text.h"

namespace weir {
namespace {

bool is_ip_address(std::string_view text) {
  in_addr address{};
  return inet_pton(AF_INET, std::string(text).c_str(), &address) == 1;
}

}  // namespace

std::optional<MarkClue> mark_clue_in(std::string_view cell, const SqlType& type, const TextRules& rules) {
  cell = trimmed(cell);
  if (cell.find_first_of(".,") == std::string_view::npos || std::ranges::count(rules.null_values, cell) > 0)
    return std::nullopt;
  const std::optional<Amount> amount = read_amount(cell);
  const NumberReadings readings(amount ? amount->number : cell);
  // `1.234` is read as in SQL, and where no fraction can stand, the comma of `1,234` parts thousands.
  if (readings.is_ambiguous())
    return cell.find(',') == std::string_view::npos || type.is_integer() ? MarkClue::likely_point : MarkClue::unclear;
  if (readings.evidence() == DecimalMark::unknown) return std::nullopt;
  if (readings.evidence() == DecimalMark::point) return MarkClue::point;
  return is_ip_address(cell) ? MarkClue::address : MarkClue::comma;
}

NumberStyles::NumberStyles(const InputSchema& schema, const CsvDialect& dialect, DecimalMark given,
                           std::string_view rows, bool last)
    : columns_(schema.leaves.size(), Style{given}), is_mark_given_(given != DecimalMark::unknown) {
  constexpr size_t sample_bytes = size_t{32} << 10U;
  CsvSplitter row(rows.substr(0, sample_bytes), last && rows.size() <= sample_bytes, dialect.delimiter,
                  schema.rules.csv, sample_bytes, dialect.cells);
  while (row.next()) {
    if (row.fault() != nullptr || row.width() > dialect.cells) continue;
    if (row.cells().size() < dialect.cells && !schema.rules.csv.pads_short_rows) continue;
    for (const auto& [index, leaf, field] : dialect.targets) {
      if (!field->type.is_numeric() || index >= row.cells().size()) continue;
      const std::string_view cell = trimmed(row.cells()[index].text);
      if (const std::optional<Amount> amount = read_amount(cell)) settle_currency(leaf, amount->currency);
      if (mark(leaf) != DecimalMark::unknown) continue;
      const std::optional<MarkClue> clue = mark_clue_in(cell, field->type, schema.rules);
      if (clue && is_proof(*clue)) settle_mark(leaf, *clue);
    }
  }
}

DecimalMark NumberStyles::settle_mark(size_t leaf, MarkClue clue) {
  DecimalMark& own = columns_[leaf].mark;
  if (own != DecimalMark::unknown) return own;
  if (is_proof(clue)) {
    const DecimalMark proven = clue == MarkClue::point ? DecimalMark::point : DecimalMark::comma;
    if (borrowed_ != DecimalMark::unknown && borrowed_ != proven) return DecimalMark::unknown;
    proven_ = proven_ | proven;
    own = proven;
    return own;
  }
  const bool is_guess = proven_ == DecimalMark::unknown && clue == MarkClue::likely_point;
  const DecimalMark others = is_guess ? DecimalMark::point : proven_;
  if (others == DecimalMark::comma || (others == DecimalMark::point && clue != MarkClue::address)) {
    borrowed_ = others;
    own = others;
  }
  return own;
}

std::string_view NumberStyles::settle_currency(size_t leaf, std::string_view sign) {
  std::string_view& own = columns_[leaf].currency;
  if (own.empty()) own = sign;
  return own;
}

bool NumberStyles::adopt(std::span<const AssumedStyle> decisions) {
  if (decisions.empty()) return true;
  NumberStyles after = *this;
  for (const auto& [leaf, clue, mark, currency] : decisions) {
    if (currency.empty() ? after.settle_mark(leaf, clue) != mark : after.settle_currency(leaf, currency) != currency)
      return false;
  }
  *this = std::move(after);
  return true;
}

}  // namespace weir
