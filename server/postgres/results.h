#pragma once

#include "executor/format/postgres/copy_text.h"
#include "executor/format/postgres/value_writer.h"
#include "server/postgres/channel.h"

namespace weir::postgres {

/// The format codes with which a client says which values are binary. With no codes, all values are text. A single code
/// applies to all values.
struct Formats {
  Formats() = default;
  explicit Formats(FieldReader& in);

  /// Throws a UserError unless the codes fit `count` values.
  void check(size_t count) const;
  bool is_binary(size_t index) const { return !codes.empty() && codes[codes.size() == 1 ? 0 : index] != 0; }

  std::vector<uint16_t> codes;
};

/// Sends `RowDescription`, or `NoData` if there are no columns.
void send_description(Channel& channel, const Schema& columns, const Formats& formats);

/// Sends the start of a `COPY … TO STDOUT`, and spells its rows.
class CopyWriter {
 public:
  /// The `extra` columns come first.
  CopyWriter(Channel& channel, const ast::CopyOut& copy, const Schema& columns, const TimeZone& zone,
             std::span<const std::string> extra = {});

  /// Appends a row that starts with the `extra` values. If `batch` is null, the other columns are NULL.
  void append_row(std::string& out, const Batch* batch, Row row, std::span<const std::string> extra = {}) const;

 private:
  CopyStyle style_;
  ValueWriter values_;
};

/// Sends one statement's result. The caller sends the final `CommandComplete`.
class ResultSender final : public ResultReceiver {
 public:
  ResultSender(Channel& channel, const ast::Statement& statement, std::stop_token cancelled)
      : channel_(channel), statement_(statement), cancelled_(std::move(cancelled)) {}

  void begin(const ResultHeader& header) override;
  void rows(std::span<const Batch> batches, TaskRunner& pool) override;
  void flush() override { channel_.flush(cancelled_); }
  void notice(const std::string& text) override;
  void end() override;
  void wrote(uint64_t rows) override { written = rows; }
  std::optional<std::string_view> take_input(size_t columns) override;

  Formats formats;
  /// Whether to send a `RowDescription` before the rows.
  bool describes = false;
  /// The columns that were described to the client earlier, if any. The result must have the same types.
  const Schema* described = nullptr;
  bool tells_notices = true;
  /// If this is not zero, `suspend` is called before a row that would make `given` exceed it.
  uint64_t most_rows = 0;
  std::function<void()> suspend;

  uint64_t given = 0;
  std::optional<uint64_t> written;

 private:
  void append_row(std::string& out, const Batch& batch, Row row) const;

  Channel& channel_;
  const ast::Statement& statement_;
  std::stop_token cancelled_;
  std::optional<ValueWriter> values_;
  std::optional<CopyWriter> copy_;
  bool has_asked_for_input_ = false;
};

/// Sends each change of `COPY (SUBSCRIBE …) TO STDOUT`. It ends only with a UserError, as when it is cancelled.
[[noreturn]] void send_subscription(Channel& channel, const ast::CopyOut& copy, SubscribeRequest request,
                                    const Services& services);

}  // namespace weir::postgres
