#include "server/cli/printer.h"

#include <cstdio>
#include <system_error>
#include <utility>

namespace weir {

void Printer::print(std::string_view text) try {
  const std::unique_lock hidden =
      client::Screen::of(stdout).is_terminal() ? progress_.hide() : std::unique_lock<std::mutex>();
  client::print(text);
} catch (const client::OutputClosed&) {
  is_closed_ = true;
  table_.reset();
  throw ResultUnwanted();
} catch (const std::exception& error) {
  throw UserError(ErrorCode::io, error.what());
}

void Printer::begin(const ResultHeader& header) {
  header_ = header;
  writer_ = std::make_unique<RowWriter>(header.columns, header.zone);
  if (header.columns.empty()) return;
  if (format_ == OutputFormat::csv) print(writer_->csv_header() + '\n');
  if (format_ != OutputFormat::table && format_ != OutputFormat::excel) return;
  std::vector<client::Table::Heading> headings;
  for (const Field& column : header.columns) headings.push_back({column.name, column.type.is_numeric()});
  const bool is_first = !std::exchange(has_printed_, true);
  if (format_ == OutputFormat::excel)
    return print(sheet_.emplace(std::move(headings), client::Sheet::Use::spreadsheet).header(is_first));
  table_ = std::make_unique<client::Table>(std::move(headings), client::Screen::of(stdout));
  if (!is_first) print("\n");
}

void Printer::print_lines(std::span<const Batch> batches, RowWriter::Append append, TaskRunner& pool) {
  // A large result is never all text at once.
  const size_t at_once = 4 * pool.threads();
  for (size_t first = 0; first < batches.size(); first += at_once) {
    for (const std::string& text :
         writer_->render(batches.subspan(first, std::min(at_once, batches.size() - first)), append, '\n', pool))
      print(text);
  }
}

std::vector<client::Table::Cell> Printer::cells_of(const Batch& batch, Row row) const {
  std::vector<client::Table::Cell> cells(header_.columns.size());
  for (size_t column = 0; column < cells.size(); ++column) {
    if (std::string text; writer_->append_value(text, batch, row, column)) cells[column] = std::move(text);
  }
  return cells;
}

void Printer::add_to_sheet(const Batch& batch) {
  std::string lines;
  for (const Row row : batch.rows()) lines += sheet_->line(cells_of(batch, row));
  print(lines);
}

void Printer::add_to_table(const Batch& batch) {
  constexpr size_t rows_to_measure = 10'000;
  for (const Row row : batch.rows()) table_->add_row(cells_of(batch, row));
  if (header_.trickles || table_->waiting_rows() >= rows_to_measure) print(table_->take_text());
}

void Printer::rows(std::span<const Batch> batches, TaskRunner& pool) {
  if (!table_ && !sheet_)
    return print_lines(batches, format_ == OutputFormat::csv ? &RowWriter::append_csv : &RowWriter::append_json, pool);
  for (const Batch& batch : batches) sheet_ ? add_to_sheet(batch) : add_to_table(batch);
}

void Printer::changes(const ChangeSet& changes, TaskRunner& pool) {
  print_lines(changes.batches, &RowWriter::append_change, pool);
}

void Printer::end() {
  progress_.reset();
  if (table_) print(table_->finish());
  if (table_ && table_->has_cut())
    notices_.emplace_back("the table is cut to fit the window; --format csv or json prints all of it");
  table_.reset();
  for (const std::string& text : std::exchange(notices_, {})) client::print_notice(text);
}

}  // namespace weir
