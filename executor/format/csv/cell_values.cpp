#include "executor/format/csv/cell_values.h"

#include <algorithm>
#include <array>

#include "parser/value/number_text.h"
#include "parser/value/text.h"
#include "parser/value/written_time.h"

namespace weir {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text = trimmed(text.substr(prefix.size()));
  return is_there;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  const bool is_there = text.ends_with(suffix);
  if (is_there) text = trimmed(text.substr(0, text.size() - suffix.size()));
  return is_there;
}

/// Spreadsheets set a sign off with a space that does not break.
std::string_view take_currency(std::string_view& text) {
  static constexpr std::array<std::string_view, 17> signs{"R$", "US$", "$", "€", "£", "¥", "₹", "₩", "₽",
                                                          "₺",  "₪",   "₫", "₴", "฿", "₦", "₱", "￥"};
  for (const std::string_view sign : signs) {
    if (!take_suffix(text, sign) && !take_prefix(text, sign)) continue;
    for (const std::string_view space : {"\u00A0", "\u202F"}) {
      if (!take_prefix(text, space)) take_suffix(text, space);
    }
    return sign;
  }
  return {};
}

}  // namespace

bool is_missing_value(std::string_view cell) {
  static constexpr std::array words{"NA", "N/A", "#N/A", "NULL", "None", "\\N", "-"};
  return cell.size() <= 4 && std::ranges::any_of(words, [cell](const char* word) { return same_name(word, cell); });
}

std::optional<Amount> read_amount(std::string_view cell) {
  if (std::ranges::none_of(cell, [](char c) { return c == '$' || static_cast<uint8_t>(c) >= 0x80; }))
    return std::nullopt;
  const auto take_loss = [&cell] {
    return cell.ends_with(')') ? take_prefix(cell, "(") && take_suffix(cell, ")") : take_prefix(cell, "-");
  };
  bool is_loss = take_loss();
  const std::string_view currency = take_currency(cell);
  is_loss = is_loss || take_loss();
  // This is how a spreadsheet's format for accounts shows zero.
  if (!currency.empty() && cell.empty() && is_loss) return Amount{currency, "0"};
  if (currency.empty() || cell.empty() || (!is_digit(cell[0]) && cell[0] != '.')) return std::nullopt;
  return Amount{currency, (is_loss ? "-" : "") + std::string(cell)};
}

CellKind kind_of_cell(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.empty() || is_missing_value(cell)) return CellKind::missing;
  if (std::ranges::none_of(cell, is_digit)) return CellKind::word;
  const std::optional<Amount> amount = read_amount(cell);
  const NumberReadings number(amount ? amount->number : cell);
  if (number.with_point || number.with_comma) return CellKind::number;
  return read_written_time(cell, DayOrder::day_first) || read_written_time(cell, DayOrder::month_first)
             ? CellKind::time
             : CellKind::word;
}

}  // namespace weir
