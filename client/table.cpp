#include "client/table.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <string_view>

namespace weir::client {
namespace {

/// A longer cell runs over, rather than push the whole table off the screen.
constexpr size_t most_width = 100;

/// How many cells of a terminal the text takes, whatever the user's locale.
size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; })) return text.size();
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  size_t width = 0;
  std::mbstate_t state{};
  while (!text.empty()) {
    wchar_t character = 0;
    const size_t size = std::mbrtowc(&character, text.data(), text.size(), &state);
    const bool is_valid = size > 0 && size <= text.size();
    width += is_valid && wcwidth(character) >= 0 ? static_cast<size_t>(wcwidth(character)) : 1;
    text.remove_prefix(is_valid ? size : 1);
  }
  uselocale(before);
  return width;
}

}  // namespace

Table::Table(std::vector<Heading> headings) : headings_(std::move(headings)) {
  for (const Heading& heading : headings_) widths_.push_back(display_width(heading.name));
}

void Table::add_row(std::vector<std::string> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t width = std::min(display_width(cells[i]), most_width);
    needs_header_ = needs_header_ || width > widths_[i];
    widths_[i] = std::max(widths_[i], width);
  }
  rows_.push_back(std::move(cells));
  ++row_count_;
}

void Table::append_line(std::string& out, const std::vector<std::string>& cells) const {
  for (size_t i = 0; i < cells.size(); ++i) {
    const size_t padding = widths_[i] - std::min(widths_[i], display_width(cells[i]));
    out += i == 0 ? " " : " | ";
    if (headings_[i].aligns_right) out.append(padding, ' ');
    out += cells[i];
    if (!headings_[i].aligns_right && i + 1 < cells.size()) out.append(padding, ' ');
  }
  out += '\n';
}

std::string Table::take_text() {
  std::string out;
  if (needs_header_) {
    std::vector<std::string> names;
    names.reserve(headings_.size());
    for (const Heading& heading : headings_) names.push_back(heading.name);
    append_line(out, names);
    for (size_t i = 0; i < widths_.size(); ++i) out.append(i == 0 ? "" : "+").append(widths_[i] + 2, '-');
    out += '\n';
    needs_header_ = false;
  }
  for (const std::vector<std::string>& row : rows_) append_line(out, row);
  rows_.clear();
  return out;
}

std::string Table::finish() {
  return take_text() + '(' + std::to_string(row_count_) + (row_count_ == 1 ? " row)\n" : " rows)\n");
}

}  // namespace weir::client
