#include "server/postgres/results.h"

#include "parser/value/text.h"
#include "server/postgres/prepared.h"

namespace weir::postgres {
namespace {

uint16_t column_count(size_t count) {
  if (count > INT16_MAX)
    throw UserError(ErrorCode::limit,
                    fmt::format("a result for PostgreSQL's clients can have at most {} columns", INT16_MAX));
  return static_cast<uint16_t>(count);
}

void begin_copy(Channel& channel, char type, size_t columns) {
  const uint16_t count = column_count(columns);
  channel.send(type).number('\0').number(count).bytes(std::string(2 * columns, '\0'));
}

}  // namespace

Formats::Formats(FieldReader& in) : codes(in.number<uint16_t>()) {
  for (uint16_t& code : codes) code = in.number<uint16_t>();
  if (std::ranges::any_of(codes, [](uint16_t code) { return code > 1; }))
    throw protocol_violation("a format must be 0 for text or 1 for binary");
}

void Formats::check(size_t count) const {
  if (codes.size() > 1 && codes.size() != count)
    throw protocol_violation(
        fmt::format("the message has {} for {}", counted(codes.size(), "format"), counted(count, "value")));
}

void send_description(Channel& channel, const Schema& columns, const Formats& formats) {
  if (columns.empty()) return void(channel.send('n'));
  formats.check(columns.size());
  const uint16_t count = column_count(columns.size());
  MessageWriter message(channel.out, 'T');
  message.number(count);
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& [name, type] = columns[i];
    // The zeros say that it is no column of a table.
    message.text(name).number(Oid{0}).number(int16_t{0}).number(oid_of(type));
    message.number(type.is_nested() ? int16_t{-1} : find_type(oid_of(type))->size)
        .number(modifier_of(type))
        .number(static_cast<int16_t>(formats.is_binary(i) ? 1 : 0));
  }
}

CopyWriter::CopyWriter(Channel& channel, const ast::CopyOut& copy, const Schema& columns, const TimeZone& zone,
                       std::span<const std::string> extra)
    : style_({copy.options, {}}), values_(columns, zone) {
  begin_copy(channel, 'H', extra.size() + columns.size());
  if (!style_.has_header) return;
  std::vector<std::string> names = names_of(columns);
  names.insert(names.begin(), extra.begin(), extra.end());
  for (std::string& name : names) style_.protect(name, 0);
  channel.send('d').bytes(joined(names, {&style_.delimiter, 1})).number('\n');
}

void CopyWriter::append_row(std::string& out, const Batch* batch, Row row, std::span<const std::string> extra) const {
  const MessageWriter message(out, 'd');
  for (size_t i = 0; i < extra.size() + values_.columns(); ++i) {
    const size_t start = out.size();
    if (i < extra.size() ? extra[i].empty() : batch == nullptr || values_.is_null(*batch, row, i - extra.size())) {
      out += style_.null;
    } else {
      i < extra.size() ? void(out += extra[i]) : values_.append_text(out, *batch, row, i - extra.size());
      style_.protect(out, start);
    }
    out += style_.delimiter;
  }
  out.back() = '\n';
}

void ResultSender::begin(const ResultHeader& header) {
  if (header.cancelled.stop_possible()) cancelled_ = header.cancelled;
  if (const auto* copy = std::get_if<ast::CopyOut>(&statement_.node))
    return void(copy_.emplace(channel_, *copy, header.columns, header.zone));
  if (header.columns.empty()) return;
  formats.check(header.columns.size());
  const auto type_of = [](const Field& column) { return oid_of(column.type); };
  if (described != nullptr && !std::ranges::equal(*described, header.columns, {}, type_of, type_of))
    throw UserError(ErrorCode::unsupported, "cached plan must not change result type", {},
                    "prepare the statement again");
  if (describes) send_description(channel_, as_labelled(header.columns, statement_), formats);
  values_.emplace(header.columns, header.zone);
}

void ResultSender::append_row(std::string& out, const Batch& batch, Row row) const {
  if (copy_) return copy_->append_row(out, &batch, row);
  const ValueWriter& values = values_.value();
  MessageWriter message(out, 'D');
  message.number(static_cast<uint16_t>(values.columns()));
  for (size_t column = 0; column < values.columns(); ++column) {
    const size_t start = out.size();
    out.append(4, '\xFF');
    if (values.is_null(batch, row, column)) continue;
    formats.is_binary(column) ? values.append_binary(out, batch, row, column)
                              : values.append_text(out, batch, row, column);
    put_size(out, start, out.size() - start - 4);
  }
}

void ResultSender::rows(std::span<const Batch> batches, TaskRunner& pool) {
  if (most_rows == 0 && batches.size() > 1) {
    std::vector<std::string> texts(batches.size());
    pool.run(texts.size(), [&](size_t i) {
      for (const Row row : batches[i].rows()) append_row(texts[i], batches[i], row);
    });
    given += count_rows(batches);
    for (const std::string& text : texts) {
      channel_.out += text;
      channel_.flush_if_full(cancelled_);
    }
    return;
  }
  for (const Batch& batch : batches) {
    for (const Row row : batch.rows()) {
      if (most_rows > 0 && given == most_rows) suspend();
      append_row(channel_.out, batch, row);
      ++given;
      channel_.flush_if_full(cancelled_);
    }
  }
}

void ResultSender::notice(const std::string& text) {
  if (tells_notices) channel_.send_notice(text, std::holds_alternative<ast::Transaction>(statement_.node));
}

void ResultSender::end() {
  if (copy_) channel_.send('c');
}

std::optional<std::string_view> ResultSender::take_input(size_t columns) {
  if (!std::exchange(has_asked_for_input_, true)) begin_copy(channel_, 'G', columns);
  while (const std::optional<Message> message = channel_.read_copy(cancelled_)) {
    if (message->type == 'd') return message->body;
    if (message->type == 'c') return std::nullopt;
    if (message->type == 'f')
      throw UserError(ErrorCode::cancelled,
                      "the client has given up its COPY: " + shown(FieldReader(message->body).text()));
    if (message->type != 'H' && message->type != 'S')
      throw FatalError(protocol_violation("a COPY was interrupted by another message"));
  }
  throw UserError(ErrorCode::cancelled, "the statement was cancelled");
}

void send_subscription(Channel& channel, const ast::CopyOut& copy, SubscribeRequest request, const Services& services) {
  static const std::array<std::string, 3> operations{"insert", "update", "delete"};
  const auto wakings = std::make_shared<std::atomic<uint32_t>>();
  request.wake = [wakings] {
    ++*wakings;
    wakings->notify_one();
  };
  const std::stop_token cancelled = request.cancelled;
  const auto subscription = wait_for<std::shared_ptr<Subscription>>(
      [&](auto done) { services.engine.subscribe(std::move(request), std::move(done)); });
  const Census::Member member = services.traffic.subscriptions.join();
  for (const std::string& notice : subscription->notices()) channel.send_notice(notice, false);
  const CopyWriter writer(channel, copy, subscription->columns(), subscription->zone(),
                          std::array<std::string, 3>{"op", "key", "final"});
  for (bool has_sent = false;;) {
    const uint32_t seen = *wakings;
    const std::optional<Subscription::Event> event = subscription->poll();
    if (!event) {
      channel.flush(cancelled);
      wakings->wait(seen);
    } else if (const auto* error = std::get_if<UserError>(&*event)) {
      throw UserError(*error);
    } else if (const auto* changes = std::get_if<Subscription::Changes>(&*event)) {
      for (const Batch& batch : changes->set->batches) {
        for (const Row row : batch.rows()) {
          std::array<std::string, 3> extra{operations.at(static_cast<size_t>(ChangeSet::op(batch, row))), "",
                                           batch.state(row) == RowState::final ? "t" : "f"};
          append_change_key(extra[1], batch, row);
          writer.append_row(channel.out, &batch, row, extra);
          has_sent = true;
        }
        channel.flush_if_full(cancelled);
      }
    } else if (has_sent && std::holds_alternative<Subscription::Reset>(*event)) {
      writer.append_row(channel.out, nullptr, 0, std::array<std::string, 3>{"reset"});
    }
  }
}

}  // namespace weir::postgres
