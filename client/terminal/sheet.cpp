#include "client/terminal/sheet.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::client {
namespace {

constexpr const char* utf8_mark = "\xEF\xBB\xBF";

bool could_be_formula(std::string_view text) {
  static constexpr std::array signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  const std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  return rest.find_first_of("\t\r\n") == 0 ||
         std::ranges::any_of(signs, [&](const char* sign) { return rest.starts_with(sign); });
}

}  // namespace

Sheet::Sheet(std::vector<Table::Heading> headings, Use use) : headings_(std::move(headings)), use_(use) {
  std::vector<Table::Cell> names(headings_.size());
  std::ranges::transform(headings_, names.begin(), &Table::Heading::name);
  header_ = spelt(names, Line::header);
}

std::string Sheet::header(bool starts_file) const {
  return (starts_file && use_ == Use::spreadsheet ? utf8_mark : "") + header_;
}

std::string Sheet::line(const std::vector<Table::Cell>& cells) const {
  std::string text = spelt(cells, Line::row);
  // With one column, readers take every line below the header for a row.
  if (cells.size() > 1 && text == header_) text = spelt(cells, Line::row_like_header);
  return text;
}

std::string Sheet::spelt(const std::vector<Table::Cell>& cells, Line kind) const {
  const bool is_exact = use_ == Use::exact;
  bool owes_quotes = kind == Line::row_like_header;
  std::string line;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) line += ',';
    if (!cells[i]) continue;
    const std::string& text = *cells[i];
    const bool is_number = kind != Line::header && headings_.at(i).aligns_right && text != "-Infinity";
    // A spreadsheet may split at semicolons or tabs instead.
    const bool is_quoted = text.find_first_not_of(" \t") == std::string::npos ||
                           text.find_first_of(is_exact ? ",\"\r\n" : ",\"\r\n;\t") != std::string::npos ||
                           text.starts_with(utf8_mark) || std::exchange(owes_quotes, false);
    line += is_quoted ? "\"" : "";
    line += !is_exact && !is_number && could_be_formula(text) ? "'" : "";
    for (const char c : text) line.append(c == '"' ? 2 : 1, c);
    line += is_quoted ? "\"" : "";
  }
  return line + (is_exact ? "\n" : "\r\n");
}

}  // namespace weir::client
