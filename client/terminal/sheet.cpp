#include "client/terminal/sheet.h"

#include <algorithm>
#include <array>

namespace weir::client {
namespace {

bool could_be_formula(std::string_view text) {
  static constexpr std::array signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  const std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  return rest.find_first_of("\t\r\n") == 0 ||
         std::ranges::any_of(signs, [&](const char* sign) { return rest.starts_with(sign); });
}

}  // namespace

std::string Sheet::header(bool starts_file) const {
  std::vector<Table::Cell> names(headings_.size());
  std::ranges::transform(headings_, names.begin(), &Table::Heading::name);
  return (starts_file && use_ == Use::spreadsheet ? "\xEF\xBB\xBF" : "") + spelt(names, true);
}

std::string Sheet::spelt(const std::vector<Table::Cell>& cells, bool are_names) const {
  const bool is_exact = use_ == Use::exact;
  std::string line;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) line += ',';
    if (!cells[i]) continue;
    const std::string& text = *cells[i];
    const bool is_number = !are_names && headings_.at(i).aligns_right && text != "-Infinity";
    // A spreadsheet may split at semicolons or tabs instead.
    const bool is_quoted = text.find_first_not_of(" \t") == std::string::npos ||
                           text.find_first_of(is_exact ? ",\"\r\n" : ",\"\r\n;\t") != std::string::npos;
    line += is_quoted ? "\"" : "";
    line += !is_exact && !is_number && could_be_formula(text) ? "'" : "";
    for (const char c : text) line.append(c == '"' ? 2 : 1, c);
    line += is_quoted ? "\"" : "";
  }
  return line + (is_exact ? "\n" : "\r\n");
}

}  // namespace weir::client
