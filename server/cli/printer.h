#pragma once

#include "client/terminal/progress_bar.h"
#include "client/terminal/sheet.h"
#include "executor/format/row_writer.h"
#include "executor/session/requests.h"

namespace weir {

enum class OutputFormat : uint8_t { table, csv, json, excel };

/// Prints results to standard output as they come, and notices to standard error.
class Printer final : public ResultReceiver {
 public:
  /// With `changelog`, every result is JSON Lines.
  Printer(OutputFormat format, bool changelog, client::ProgressBar& progress)
      : format_(changelog ? OutputFormat::json : format), progress_(progress) {}

  void begin(const ResultHeader& header) override;
  void rows(std::span<const Batch> batches, TaskRunner& pool) override;
  void changes(const ChangeSet& changes, TaskRunner& pool) override;
  void notice(const std::string& text) override { notices_.push_back(text); }
  void end() override;

  bool wants_rows() const override { return !is_closed_; }

 private:
  void print(std::string_view text);
  void print_lines(std::span<const Batch> batches, RowWriter::Append append, TaskRunner& pool);
  std::vector<client::Table::Cell> cells_of(const Batch& batch, Row row) const;
  void add_to_table(const Batch& batch);
  void add_to_sheet(const Batch& batch);

  OutputFormat format_;
  client::ProgressBar& progress_;
  ResultHeader header_;
  std::unique_ptr<RowWriter> writer_;
  std::unique_ptr<client::Table> table_;
  std::optional<client::Sheet> sheet_;
  bool has_printed_ = false;
  /// Whether the reader of standard output has left, as `head` does.
  bool is_closed_ = false;
  std::vector<std::string> notices_;
};

}  // namespace weir
