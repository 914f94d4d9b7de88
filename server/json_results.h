#pragma once

#include "executor/engine/requests.h"
#include "executor/format/row_writer.h"

namespace weir {

inline constexpr size_t max_reply_bytes = size_t{256} << 20U;

/// Collects a script's results as the body of a reply to `/v1/sql`.
class JsonResults final : public ResultReceiver {
 public:
  void begin(const ResultHeader& header) override;
  void rows(std::span<const Batch> batches, TaskRunner& pool) override;
  void changes(const ChangeSet& changes, TaskRunner& pool) override;
  void notice(const std::string& text) override { notices_.push_back(text); }
  void end() override;

  std::string take_body();

 private:
  void append(std::span<const Batch> batches, RowWriter::Append append_row, TaskRunner& pool);

  std::string body_ = R"({"results":[)";
  std::unique_ptr<RowWriter> writer_;
  std::vector<std::string> notices_;
};

}  // namespace weir
