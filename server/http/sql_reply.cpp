#include "server/http/sql_reply.h"

#include <fmt/core.h>

#include "server/wire.h"

namespace weir {

void SqlReply::begin(const ResultHeader& header) {
  writer_ = std::make_unique<RowWriter>(header.columns, header.zone, style_);
  body_ += fmt::format(R"({{"columns":{},"rows":[)", columns_json(header.columns));
}

void SqlReply::send_part_if_full() {
  if (body_.size() < part_bytes) return;
  if (responder_->abandoned().stop_requested()) throw UserError(ErrorCode::cancelled, "the statement was cancelled");
  // The last comma stays, since no item may follow.
  body_.pop_back();
  has_sent_part_ = true;
  responder_->send_part(std::exchange(body_, ","));
}

void SqlReply::rows(std::span<const Batch> batches, TaskRunner& pool) {
  for (size_t first = 0; first < batches.size(); first += pool.threads()) {
    const auto some = batches.subspan(first, std::min(pool.threads(), batches.size() - first));
    for (const std::string& text : writer_->render(some, &RowWriter::append_json, ',', pool)) {
      body_ += text;
      if (!text.empty()) send_part_if_full();
    }
  }
}

void SqlReply::end() {
  close_list(body_);
  body_ += fmt::format(R"(,"notices":{}}},)", json_strings(std::exchange(notices_, {})));
  writer_.reset();
}

void SqlReply::finish(const UserError* error) {
  if (error != nullptr && !has_sent_part_) return responder_->reply(error_reply(*error));
  if (writer_) end();
  close_list(body_);
  body_ += error != nullptr ? fmt::format(R"(,"error":{}}})", error_json(*error)) : "}";
  if (!has_sent_part_) return responder_->reply({200, std::move(body_)});
  responder_->end_parts(std::move(body_ += '\n'), error == nullptr);
}

}  // namespace weir
