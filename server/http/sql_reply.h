#pragma once

#include "executor/engine/engine.h"
#include "executor/format/row_writer.h"
#include "server/http/responder.h"

namespace weir {

/// Spells a script's results as the reply to `/v1/sql`. A short one is sent whole, so that an error can still set the
/// status. A long one goes in parts, at the client's pace.
class SqlReply final : public ResultReceiver {
 public:
  static constexpr size_t part_bytes = size_t{1} << 20U;

  SqlReply(std::shared_ptr<Responder> responder, JsonStyle style) : responder_(std::move(responder)), style_(style) {}

  void begin(const ResultHeader& header) override;
  void rows(std::span<const Batch> batches, TaskRunner& pool) override;
  void flush() override;
  void notice(const std::string& text) override { notices_.push_back(text); }
  void end() override;

  /// `error` is null if the script has succeeded.
  void finish(const UserError* error);

 private:
  std::shared_ptr<Responder> responder_;
  JsonStyle style_;
  std::stop_token cancelled_;
  /// The text that has not been sent yet. Each item of an open list ends in a comma.
  std::string body_ = R"({"results":[)";
  bool has_sent_part_ = false;
  /// How many statements have run.
  size_t ended_ = 0;
  /// Null between results.
  std::unique_ptr<RowWriter> writer_;
  std::vector<std::string> notices_;
};

}  // namespace weir
