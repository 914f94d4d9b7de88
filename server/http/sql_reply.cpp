#include "server/http/sql_reply.h"

#include <fmt/core.h>

#include "server/wire.h"

namespace weir {

void SqlReply::begin(const ResultHeader& header) {
  cancelled_ = header.cancelled.stop_possible() ? header.cancelled : responder_->abandoned();
  writer_ = std::make_unique<RowWriter>(header.columns, header.zone, style_);
  body_ += fmt::format(R"({{"columns":{},{},"rows":[)", columns_json(header.columns),
                       layout_members(header.layout ? header.layout() : ResultLayout{}));
}

void SqlReply::flush() {
  if (body_.size() < 2 || body_.back() != ',') return;
  // The last comma stays, since no item may follow.
  body_.pop_back();
  if (responder_->send_part(body_, cancelled_)) {
    has_sent_part_ = true;
    body_.clear();
  }
  body_ += ',';
}

void SqlReply::rows(std::span<const Batch> batches, TaskRunner& pool) {
  for (const std::string& text : writer_->render(batches, &RowWriter::append_json, ',', pool)) {
    body_ += text;
    if (body_.size() >= part_bytes) flush();
  }
}

void SqlReply::end() {
  close_list(body_);
  body_ += fmt::format(R"(,"notices":{}}},)", json_strings(std::exchange(notices_, {})));
  writer_.reset();
  ++ended_;
}

void SqlReply::finish(const UserError* error) {
  if (error != nullptr && !has_sent_part_) {
    HttpReply reply = error_reply(*error);
    if (ended_ > 0) reply.body.insert(reply.body.size() - 1, fmt::format(R"(,"ran":{})", ended_));
    return responder_->reply(std::move(reply));
  }
  if (writer_) end();
  close_list(body_);
  body_ += error != nullptr ? fmt::format(R"(,"error":{}}})", error_json(*error)) : "}";
  if (!has_sent_part_) return responder_->reply({200, std::move(body_)});
  responder_->end_parts(std::move(body_ += '\n'), error == nullptr);
}

}  // namespace weir
