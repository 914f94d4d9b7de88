#pragma once

#include "client/table.h"
#include "executor/engine/requests.h"
#include "executor/format/row_writer.h"

namespace weir {

enum class OutputFormat : uint8_t { table, csv, json };

/// Prints results to standard output as they come, and notices to standard error.
class Printer final : public ResultReceiver {
 public:
  /// With `changelog`, every result is JSON Lines.
  Printer(OutputFormat format, bool changelog) : format_(changelog ? OutputFormat::json : format) {}

  void begin(const ResultHeader& header) override;
  void rows(std::span<const Batch> batches, TaskRunner& pool) override;
  void changes(const ChangeSet& changes, TaskRunner& pool) override;
  void notice(const std::string& text) override { notices_.push_back(text); }
  void end() override;

 private:
  void print_lines(std::span<const Batch> batches, RowWriter::Append append, TaskRunner& pool);
  void add_to_table(const Batch& batch);

  OutputFormat format_;
  ResultHeader header_;
  std::unique_ptr<RowWriter> writer_;
  std::unique_ptr<client::Table> table_;
  bool has_printed_table_ = false;
  std::vector<std::string> notices_;
};

/// Throws a UserError if standard output cannot take it.
void print(std::string_view text);
void print_notice(const std::string& text);

}  // namespace weir
