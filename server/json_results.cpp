#include "server/json_results.h"

#include <fmt/core.h>

#include "server/wire.h"

namespace weir {

void JsonResults::begin(const ResultHeader& header) {
  writer_ = std::make_unique<RowWriter>(header.columns, header.zone);
  body_ += fmt::format(R"({{"columns":{},"rows":[)", columns_json(header.columns));
}

void JsonResults::append(std::span<const Batch> batches, RowWriter::Append append_row, TaskRunner& pool) {
  constexpr size_t batches_at_once = 16;
  for (size_t first = 0; first < batches.size(); first += batches_at_once) {
    for (const std::string& text : writer_->render(
             batches.subspan(first, std::min(batches_at_once, batches.size() - first)), append_row, ',', pool))
      body_ += text;
    if (body_.size() > max_reply_bytes) {
      throw UserError(ErrorCode::limit,
                      fmt::format("the result is over the limit of {} MiB for one reply; add a WHERE or a LIMIT",
                                  max_reply_bytes >> 20U));
    }
  }
}

void JsonResults::rows(std::span<const Batch> batches, TaskRunner& pool) {
  append(batches, &RowWriter::append_json, pool);
}

void JsonResults::changes(const ChangeSet& changes, TaskRunner& pool) {
  append(changes.batches, &RowWriter::append_change, pool);
}

void JsonResults::end() {
  close_list(body_);
  body_ += fmt::format(R"(,"notices":{}}},)", json_strings(notices_));
  notices_.clear();
}

std::string JsonResults::take_body() {
  close_list(body_);
  return std::move(body_ += '}');
}

}  // namespace weir
