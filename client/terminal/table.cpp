#include "client/terminal/table.h"

#include <algorithm>
#include <numeric>

namespace weir::client {
namespace {

/// With no screen to fit, a longer cell runs over, rather than push the whole table aside.
constexpr size_t most_width = 100;
/// A number or a timestamp that is cut short would mislead, so only what is wider than a timestamp is.
constexpr size_t widest_whole = 32;
constexpr size_t least_width = 12;
constexpr std::string_view null_text = "NULL";
constexpr std::string_view more_columns = " | …";

size_t line_width(const std::vector<size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), 3 * widths.size()) - 1;
}

}  // namespace

Table::Table(std::vector<Heading> headings, Screen screen) : headings_(std::move(headings)), screen_(screen) {
  for (Heading& heading : headings_) wanted_widths_.push_back(display_width(heading.name = harmless(heading.name)));
}

void Table::add_row(std::vector<Cell> cells, bool is_faint) {
  for (size_t i = 0; i < cells.size(); ++i) {
    Cell& cell = cells[i];
    if (cell) cell = harmless(*cell);
    const size_t width = display_width(cell ? *cell : null_text);
    wanted_widths_[i] = std::max(wanted_widths_[i], screen_.is_terminal() ? width : std::min(width, most_width));
  }
  rows_.push_back({std::move(cells), is_faint ? std::optional{Style::faint} : std::nullopt});
  ++row_count_;
}

std::vector<size_t> Table::fitted_widths() const {
  if (!screen_.is_terminal() || wanted_widths_.empty()) return wanted_widths_;
  for (size_t count = wanted_widths_.size();; --count) {
    const size_t marker = count < wanted_widths_.size() ? display_width(more_columns) : 0;
    std::vector<size_t> widths(count);
    for (size_t most = screen_.columns; most >= (count == 1 ? 1 : least_width); --most) {
      for (size_t i = 0; i < count; ++i)
        widths[i] =
            wanted_widths_[i] <= widest_whole && count > 1 ? wanted_widths_[i] : std::min(wanted_widths_[i], most);
      if (line_width(widths) + marker <= screen_.columns) return widths;
    }
    if (count == 1) return widths;
  }
}

void Table::append_line(std::string& out, const Line& line) {
  const bool hides_columns = widths_.size() < headings_.size();
  for (size_t i = 0; i < widths_.size(); ++i) {
    const Cell& cell = line.cells[i];
    const std::string_view whole = cell ? *cell : null_text;
    const std::string text = fitted(whole, screen_.is_terminal() ? widths_[i] : SIZE_MAX);
    const std::optional<Style> style = cell ? line.style : Style::faint;
    const size_t padding = widths_[i] - std::min(widths_[i], display_width(text));
    out += i == 0 ? " " : " | ";
    if (headings_[i].aligns_right) out.append(padding, ' ');
    out += style ? screen_.styled(*style, text) : text;
    if (!headings_[i].aligns_right && i + 1 < headings_.size()) out.append(padding, ' ');
    has_cut_ = has_cut_ || hides_columns || text != whole;
  }
  out.append(hides_columns ? more_columns : "") += '\n';
}

std::string Table::take_text() {
  std::string out;
  if (std::vector<size_t> widths = fitted_widths(); widths != widths_) {
    widths_ = std::move(widths);
    Line names{{}, Style::bold};
    for (const Heading& heading : headings_) names.cells.emplace_back(heading.name);
    append_line(out, names);
    for (size_t i = 0; i < widths_.size(); ++i) out.append(i == 0 ? "" : "+").append(widths_[i] + 2, '-');
    out += '\n';
  }
  for (const Line& row : rows_) append_line(out, row);
  rows_.clear();
  return out;
}

std::string Table::finish(uint64_t not_added) {
  const std::string text = take_text();
  const uint64_t total = row_count_ + not_added;
  std::string count = std::to_string(total) + (total == 1 ? " row" : " rows");
  if (not_added > 0) count = "the first " + std::to_string(row_count_) + " of " + count;
  if (widths_.size() < headings_.size())
    count += "; " + std::to_string(widths_.size()) + " of " + std::to_string(headings_.size()) + " columns";
  return text + screen_.styled(Style::faint, '(' + count + ')') + '\n';
}

}  // namespace weir::client
