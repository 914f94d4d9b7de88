#pragma once

#include "executor/format/csv/csv_dialect.h"

namespace weir {

/// Returns what a cell of a numeric column says about the decimal mark, or nothing if it says nothing.
std::optional<MarkClue> mark_clue_in(std::string_view cell, const SqlType& type, const TextRules& rules);

/// The decimal mark and the currency of each column of one input, as far as its rows have shown them. Columns are known
/// by their leaves.
///
/// A column has one mark, which is that of its first number with only one reading. A number with two readings, such as
/// `1.234`, borrows the mark of the other columns if its own has none. No later number may then prove that mark wrong.
class NumberStyles {
 public:
  NumberStyles() = default;
  /// Looks ahead through the first of `rows`. If a mark is `given`, all columns have that one.
  NumberStyles(const InputSchema& schema, const CsvDialect& dialect, DecimalMark given, std::string_view rows,
               bool last);

  DecimalMark mark(size_t leaf) const { return columns_[leaf].mark; }
  std::string_view currency(size_t leaf) const { return columns_[leaf].currency; }
  bool is_mark_given() const { return is_mark_given_; }

  /// Returns the mark by which a number must be read, which its column then keeps. Returns `unknown`, and changes
  /// nothing, if the number must be refused.
  DecimalMark settle_mark(size_t leaf, MarkClue clue);
  /// Returns the column's currency, which is `sign` if this is its first amount.
  std::string_view settle_currency(size_t leaf, std::string_view sign);

  /// Repeats the decisions that were made for a later piece. Returns false, and changes nothing, if one of them comes
  /// out differently here.
  bool adopt(std::span<const AssumedStyle> decisions);

 private:
  struct Style {
    DecimalMark mark = DecimalMark::unknown;
    std::string_view currency{};
  };

  std::vector<Style> columns_;
  bool is_mark_given_ = false;
  /// The marks that numbers with only one reading have shown, in any column.
  DecimalMark proven_ = DecimalMark::unknown;
  /// The mark that some column has borrowed or guessed.
  DecimalMark borrowed_ = DecimalMark::unknown;
};

/// Whether `CellDecoder` must see a cell, so that the fast path may not take it.
inline bool is_watched_cell(const RowBuilder::Leaf& leaf, std::string_view cell) {
  using enum RowBuilder::Leaf::Watch;
  if (leaf.watch == nothing) return false;
  if (leaf.watch == marks) return std::ranges::any_of(cell, [](char c) { return c == '.' || c == ','; });
  return cell.find('.') != std::string_view::npos && cell.find(',') == std::string_view::npos;
}

}  // namespace weir
