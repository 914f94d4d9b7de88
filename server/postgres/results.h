#pragma once

#include "executor/format/postgres/copy_text.h"
#include "executor/format/postgres/value_writer.h"
#include "server/postgres/channel.h"

namespace weir::postgres {

/// Which values are in binary, as a client says it: with no code none are, and one code stands for all.
struct Formats {
  Formats() = default;
  explicit Formats(FieldReader& in);

  /// Throws a UserError unless it is for so many values.
  void check(size_t count) const;
  bool is_binary(size_t index) const { return !codes.empty() && codes[codes.size() == 1 ? 0 : index] != 0; }

  std::vector<uint16_t> codes;
};

/// `RowDescription`, or with no columns `NoData`.
void send_description(Channel& channel, const Schema& columns, const Formats& formats);

/// Sends the start of a `COPY … TO STDOUT`, and spells its rows.
class CopyWriter {
 public:
  /// The `extra` columns come first.
  CopyWriter(Channel& channel, const ast::CopyOut& copy, const Schema& columns, const TimeZone& zone,
             std::span<const std::string> extra = {});

  /// With no batch, the other columns are NULL.
  void append_row(std::string& out, const Batch* batch, Row row, std::span<const std::string> extra = {}) const;

 private:
  CopyStyle style_;
  ValueWriter values_;
};

/// Sends one statement's result, but for the message that ends it.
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
  /// Whether it sends the description of a table. If not, the client has had `described`, if that is set.
  bool describes = false;
  const Schema* described = nullptr;
  bool tells_notices = true;
  /// If not zero, it calls `suspend` before a row that would make `given` more than this.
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
