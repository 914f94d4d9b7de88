#include "client/terminal/live_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "client/terminal/result_printer.h"

namespace weir::client {

void LiveTable::apply(const Event& event, const std::vector<Column>& columns) {
  if (event.kind == Event::Kind::reset || columns != columns_) {
    columns_ = columns;
    rows_.clear();
    by_key_.clear();
    has_forgotten_ = false;
  }
  if (event.kind != Event::Kind::changes) phase_ = event.kind;
  if (event.kind == Event::Kind::subscribed) left_out_.clear();
  if (event.kind == Event::Kind::changes && !event.notices.empty()) left_out_ = event.notices;
  for (const Json& each : event.changes) change(each);
}

void LiveTable::change(const Json& change) {
  constexpr size_t most_rows = 100'000;
  const std::string& key = change["key"].text;
  if (const auto held = by_key_.extract(key)) rows_.erase(held.mapped());
  if (change["op"].text == "delete") return;

  Row row{{}, key, change["row"], change["final"].text == "true"};
  for (const Json& value : row.values.items) {
    const bool is_number = value.kind == Json::Kind::number;
    row.rank.emplace_back(!value.is_null(), is_number ? std::strtold(value.text.c_str(), nullptr) : 0,
                          is_number ? "" : value.text);
  }
  const auto time =
      std::ranges::find_if(columns_, [](const Column& column) { return column.type.starts_with("TIMESTAMP"); }) -
      columns_.begin();
  if (time < std::ssize(row.rank)) std::rotate(row.rank.begin(), row.rank.begin() + time, row.rank.begin() + time + 1);
  by_key_[key] = rows_.insert(std::move(row)).first;
  if (rows_.size() <= most_rows) return;
  by_key_.erase(rows_.begin()->key);
  rows_.erase(rows_.begin());
  has_forgotten_ = true;
}

std::string LiveTable::frame(const Screen& screen, const std::string& watermark) const {
  // The header, its rule, the notices, the status, and the cursor's line.
  const size_t other_lines = 4 + left_out_.size();
  const size_t shown = std::min(rows_.size(), std::max(screen.rows, other_lines) - other_lines);
  // A mark before each line tells the provisional rows, with or without colour.
  Table table(headings_of(columns_), {std::max<size_t>(screen.columns, 3) - 2, screen.rows, screen.has_colour});
  std::string marks = " -";
  for (auto row = std::prev(rows_.end(), static_cast<ptrdiff_t>(shown)); row != rows_.end(); ++row) {
    table.add_row(cells_of(row->values), !row->is_final);
    marks += row->is_final ? ' ' : '~';
  }
  std::string text;
  const std::string lines = table.take_text();
  for (size_t line = 0, at = 0; at < lines.size(); ++line) {
    const size_t end = lines.find('\n', at) + 1;
    text.append(1, marks[line]).append(lines, at, end - at);
    at = end;
  }

  for (const std::string& notice : left_out_)
    text += screen.styled(Style::yellow, fitted(harmless(notice), screen.columns - 1)) + '\n';
  std::string status = phase_ == Event::Kind::ready          ? "live"
                       : phase_ == Event::Kind::disconnected ? "connection lost, trying again"
                                                             : "catching up";
  status += fmt::format(" · {}{}{} row{}", shown < rows_.size() ? fmt::format("last {} of ", shown) : "",
                        has_forgotten_ ? "over " : "", with_commas(rows_.size()), rows_.size() == 1 ? "" : "s");
  if (marks.find('~') != std::string::npos) status += " · ~ provisional";
  if (!watermark.empty()) status += " · watermark " + harmless(watermark);
  status = fitted(status + " · Ctrl-C stops", screen.columns - 1);
  return text + screen.styled(phase_ == Event::Kind::disconnected ? Style::red : Style::faint, status) + '\n';
}

}  // namespace weir::client
