#include "executor/format/messages.h"

#include "executor/column/row_op.h"
#include "executor/format/csv/csv_dialect.h"
#include "executor/format/format.h"
#include "executor/format/row_builder.h"
#include "parser/value/text.h"
#include "planner/catalog/definitions.h"

namespace weir {
namespace {

InputSchema with_nothing_left_open(InputSchema schema) {
  TextRules& rules = schema.rules;
  if (rules.format == FormatKind::detect || rules.format == FormatKind::avro_confluent) rules.format = FormatKind::json;
  if (rules.delimiter == 0) rules.delimiter = ',';
  if (rules.decimal_mark == DecimalMark::unknown) rules.decimal_mark = DecimalMark::point;
  // CSV is told its columns by a header, so that nothing is guessed from whichever message comes first.
  rules.has_header = true;
  rules.csv.skipped_lines = 0;
  rules.csv.header_lines = 1;
  return schema;
}

}  // namespace

/// Decodes a run of messages on one thread.
class Messages::Decoder {
 public:
  Decoder(const InputSchema& schema, std::span<char> text, std::span<const Message> messages)
      : schema_(schema), text_(text), messages_(messages), rows_(schema, text_of(messages.front(), messages.back())) {
    if (schema.rules.format == FormatKind::raw) return;
    const bool is_csv = schema.rules.format == FormatKind::csv;
    format_ = is_csv ? make_csv_format(schema, options()) : make_json_format(schema, options());
    std::string start = is_csv ? header_for(schema, schema.rules.delimiter) : "{}\n";
    const size_t size = start.size();
    format_->begin({start.append(text_padding, ' ').data(), size}, true);
  }

  DecodedRows decode() {
    const Message* objects = messages_.data();
    for (const Message& message : messages_) {
      if (becomes_line_of_json(message)) continue;
      decode_lines({objects, &message});
      decode_alone(message);
      objects = &message + 1;
    }
    decode_lines({objects, messages_.data() + messages_.size()});

    DecodedRows rows = rows_.finish();
    const Message* message = messages_.data();
    for (DecodedBatch& batch : rows.batches) {
      for (RowOrigin& origin : batch.origins) {
        while (origin.text.data() > text_of(*message, *message).end()) ++message;
        origin.line = message->number;
      }
    }
    for (BadRow& bad : rows.bad) bad.over_limit = false;
    return rows;
  }

 private:
  TextOptions options() const { return {schema_.rules.format, schema_.rules.delimiter, 1, schema_.rules.decimal_mark}; }

  std::string_view text_of(const Message& first, const Message& last) const {
    return {&text_[first.begin], last.begin + last.size - first.begin};
  }

  bool becomes_line_of_json(const Message& message) {
    if (schema_.rules.format != FormatKind::json || !trimmed(text_of(message, message)).starts_with('{')) return false;
    if (text_of(message, message).find('\n') != std::string_view::npos)
      std::ranges::replace(text_.subspan(message.begin, message.size), '\n', ' ');
    return true;
  }

  void decode_lines(std::span<const Message> lines) {
    if (lines.empty()) return;
    std::vector<BadRow>& bad = rows_.findings().bad;
    const size_t before = bad.size();
    format_->decode(text_of(lines.front(), lines.back()), true, rows_);
    for (BadRow& row : std::span(bad).subspan(before)) row.line = lines[row.line - 1].number;
  }

  void decode_alone(const Message& message) {
    const std::string_view text = text_of(message, message);
    std::vector<BadRow>& bad = rows_.findings().bad;
    const size_t before = bad.size();
    try {
      decode_value(text, message.has_value);
    } catch (const BrokenText& broken) {
      rows_.reject({0, text}, broken.message);
    }
    for (BadRow& row : std::span(bad).subspan(before)) row.line = message.number;
  }

  void decode_value(std::string_view text, bool has_value) {
    const FormatKind format = schema_.rules.format;
    if (!has_value && schema_.ends_with_op) {
      rows_.set(schema_.leaves.size() - 1, delete_op);
      return rows_.accept({0, text});
    }
    if (!has_value || (format != FormatKind::raw && trimmed(text).empty()))
      throw BrokenText{0, "the message has no value"};
    if (format == FormatKind::raw) {
      if (!is_valid_utf8(text)) throw BrokenText{0, "the message is not UTF-8"};
      rows_.set(0, text);
      rows_.accept({0, text});
    } else if (format == FormatKind::csv) {
      format_->decode(text, true, rows_);
    } else {
      if (!trimmed(text).starts_with('[')) throw BrokenText{0, "the message is not a JSON object"};
      const std::unique_ptr<Format> array = make_json_format(schema_, options());
      array->begin(text, true);
      array->cut(text, true, text.size());
      array->decode(text, true, rows_);
    }
  }

  const InputSchema& schema_;
  std::span<char> text_;
  std::span<const Message> messages_;
  RowBuilder rows_;
  std::unique_ptr<Format> format_;
};

void Messages::add(uint64_t number, std::optional<std::string_view> value) {
  messages_.push_back({number, text_.size(), value.value_or("").size(), value.has_value()});
  text_.append(value.value_or("")) += '\n';
}

DecodedRows Messages::decode(const InputSchema& schema, TaskRunner& runner) {
  constexpr size_t least_piece = 1024;
  DecodedRows all;
  if (messages_.empty()) return all;
  text_.append(text_padding, '\0');
  const InputSchema fixed = with_nothing_left_open(schema);
  std::vector<DecodedRows> pieces(std::clamp<size_t>(size() / least_piece, 1, runner.threads()));
  runner.run(pieces.size(), [&](size_t i) {
    const size_t first = i * size() / pieces.size();
    pieces[i] =
        Decoder(fixed, text_, std::span(messages_).subspan(first, (i + 1) * size() / pieces.size() - first)).decode();
  });
  for (DecodedRows& piece : pieces) {
    std::ranges::move(piece.batches, std::back_inserter(all.batches));
    std::ranges::move(piece.bad, std::back_inserter(all.bad));
  }
  return all;
}

}  // namespace weir
