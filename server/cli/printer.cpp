#include "server/cli/printer.h"

#include <fmt/core.h>

#include <cstdio>
#include <system_error>
#include <utility>

#include "parser/value/text.h"

namespace weir {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw UserError(ErrorCode::io, "cannot write the output: " + std::generic_category().message(errno));
}

void print_notice(const std::string& text) { fmt::print(stderr, "notice: {}\n", text); }

void Printer::begin(const ResultHeader& header) {
  header_ = header;
  writer_ = std::make_unique<RowWriter>(header.columns, header.zone);
  if (header.columns.empty()) return;
  if (format_ == OutputFormat::csv) print(writer_->csv_header() + '\n');
  if (format_ != OutputFormat::table) return;
  std::vector<client::Table::Heading> headings;
  for (const Field& column : header.columns) headings.push_back({printable(column.name), column.type.is_numeric()});
  table_ = std::make_unique<client::Table>(std::move(headings));
  if (std::exchange(has_printed_table_, true)) print("\n");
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

void Printer::add_to_table(const Batch& batch) {
  constexpr size_t rows_to_measure = 10'000;
  for (const Row row : batch.rows()) {
    std::vector<std::string> cells(header_.columns.size());
    for (size_t column = 0; column < cells.size(); ++column) {
      cells[column] = writer_->append_value(cells[column], batch, row, column) ? printable(cells[column]) : "NULL";
    }
    table_->add_row(std::move(cells));
  }
  if (header_.trickles || table_->waiting_rows() >= rows_to_measure) print(table_->take_text());
}

void Printer::rows(std::span<const Batch> batches, TaskRunner& pool) {
  if (!table_)
    return print_lines(batches, format_ == OutputFormat::csv ? &RowWriter::append_csv : &RowWriter::append_json, pool);
  for (const Batch& batch : batches) add_to_table(batch);
}

void Printer::changes(const ChangeSet& changes, TaskRunner& pool) {
  print_lines(changes.batches, &RowWriter::append_change, pool);
}

void Printer::end() {
  if (table_) print(std::exchange(table_, nullptr)->finish());
  for (const std::string& text : std::exchange(notices_, {})) print_notice(text);
}

}  // namespace weir
