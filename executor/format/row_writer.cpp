#include "executor/format/row_writer.h"

#include <openssl/sha.h>

#include "executor/format/format.h"
#include "parser/value/ordered_bytes.h"
#include "parser/value/text.h"

namespace weir {
namespace {

void append_hex(std::string& out, char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += digits[static_cast<uint8_t>(byte) >> 4U];
  out += digits[static_cast<uint8_t>(byte) & 15U];
}

/// Quotes the text from `start` on, if a reader could otherwise take it for something else.
void quote_csv_field(std::string& out, size_t start, char delimiter) {
  const std::string_view text = std::string_view(out).substr(start);
  const auto is_special = [delimiter](char c) { return c == delimiter || c == '"' || c == '\n' || c == '\r'; };
  if (!trimmed(text).empty() && std::ranges::none_of(text, is_special) && !text.starts_with(byte_order_mark)) return;
  out.replace(start, text.size(), quoted_with('"', text));
}

/// Readers skip a line that repeats the header, so this quotes the first field of such a row that has no quotes.
void set_apart_from_header(std::string& out, size_t line, char delimiter) {
  bool is_in_quotes = false;
  for (size_t at = line; at < out.size(); ++at) {
    if (out[at] == '"') is_in_quotes = !is_in_quotes;
    if (is_in_quotes || out[at] == '"' || out[at] == delimiter) continue;
    out.insert(std::min(out.find(delimiter, at), out.size()), 1, '"').insert(at, 1, '"');
    return;
  }
}

void append_hashed_key(std::string& out, std::string_view key, std::string_view secret) {
  const std::string text = std::string(secret).append(key);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash.data());
  out += 'k';
  for (const unsigned char byte : std::span(hash).first<16>()) append_hex(out, static_cast<char>(byte));
}

void append_sort(std::string& out, std::span<const SortKey> order, const Batch& batch, Row row) {
  for (const SortKey& key : order) {
    const Column& column = *batch.columns[key.leaf];
    out += !column.is_null(row) ? '1' : key.nulls_first ? '0' : '2';
    std::string bytes;
    if (!column.is_null(row)) column.visit([&](const auto* values) { append_sortable(bytes, values[row]); });
    for (const char byte : bytes)
      append_hex(out, key.descending ? static_cast<char>(~static_cast<unsigned char>(byte)) : byte);
  }
}

}  // namespace

void append_change_key(std::string& out, const Batch& batch, Row row) {
  out += 'k';
  for (const char byte : ChangeSet::key(batch, row)) append_hex(out, byte);
}

std::string columns_json(const Schema& schema) {
  std::string out = "[";
  for (const Field& field : schema) {
    append_json_string(out += out.size() > 1 ? R"(,{"name":)" : R"({"name":)", field.name);
    append_json_string(out += R"(,"type":)", to_string(field.type));
    out += '}';
  }
  return out += ']';
}

RowWriter::RowWriter(const Schema& schema, TimeZone zone, JsonStyle style, char delimiter)
    : members_(members_of(schema, 0)), zone_(std::move(zone)), style_(style), delimiter_(delimiter) {}

std::vector<RowWriter::Member> RowWriter::members_of(const Schema& schema, size_t first_leaf) {
  std::vector<Member> members;
  for (const Field& field : schema) {
    std::string key = members.empty() ? "" : ",";
    append_json_string(key, field.name);
    members.push_back({field, first_leaf, key + ':', members_of(field.type.fields, first_leaf + 1)});
    first_leaf += leaf_count(field.type);
  }
  return members;
}

void RowWriter::append_object(std::string& out, const std::vector<Member>& members, const Batch& batch, Row row) const {
  out += '{';
  for (const Member& member : members) {
    const Column& column = *batch.columns[member.leaf];
    const SqlType& type = member.field.type;
    out += member.key;
    if (column.is_null(row)) {
      out += "null";
    } else if (type.is(TypeKind::row)) {
      append_object(out, member.members, batch, row);
    } else {
      column.visit([&](const auto* values) {
        JsonPrinter{zone_, style_.quotes_numbers}.append(out, values[row], type);
      });
    }
  }
  out += '}';
}

void RowWriter::append_json(std::string& out, const Batch& batch, Row row) const {
  append_object(out, members_, batch, row);
}

bool RowWriter::append_value(std::string& out, const Batch& batch, Row row, size_t column) const {
  const Member& member = members_[column];
  const Column& leaf = *batch.columns[member.leaf];
  if (leaf.is_null(row)) return false;
  if (member.field.type.is(TypeKind::row)) {
    append_object(out, member.members, batch, row);
  } else {
    leaf.visit([&](const auto* values) { append_text(out, values[row], member.field.type, zone_); });
  }
  return true;
}

void RowWriter::append_csv(std::string& out, const Batch& batch, Row row) const {
  const size_t line = out.size();
  bool is_like_header = members_.size() > 1;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (i > 0) out += delimiter_;
    const size_t start = out.size();
    const Field& field = members_[i].field;
    const bool has_value = append_value(out, batch, row, i);
    is_like_header = is_like_header && std::string_view(out).substr(start) == field.name;
    if (has_value && (field.type.is(TypeKind::string) || field.type.is_nested() || delimiter_ != ','))
      quote_csv_field(out, start, delimiter_);
  }
  if (is_like_header) set_apart_from_header(out, line, delimiter_);
}

std::string RowWriter::csv_header() const {
  std::string out;
  for (const Member& member : members_) {
    if (!out.empty()) out += delimiter_;
    out += member.field.name;
    quote_csv_field(out, out.size() - member.field.name.size(), delimiter_);
  }
  return out;
}

void RowWriter::sort_as(const ResultLayout& layout) {
  // A client can compare only the columns that it gets, and of those only the ones with plain values.
  style_.gives_sort = std::ranges::any_of(layout.order, [this](const ResultLayout::Order& each) {
    return std::ranges::none_of(members_, [&each](const Member& member) {
      return member.field.name == each.column && !member.field.type.is_nested() && !member.field.type.is_interval();
    });
  });
  if (style_.gives_sort) std::ranges::transform(layout.order, std::back_inserter(order_), &ResultLayout::Order::key);
}

void RowWriter::append_change(std::string& out, const Batch& batch, Row row) const {
  static constexpr std::array openings{R"({"op":"insert","key":")", R"({"op":"update","key":")",
                                       R"({"op":"delete","key":")"};
  const ChangeOp op = ChangeSet::op(batch, row);
  out += openings.at(static_cast<size_t>(op));
  style_.key_secret.empty() ? append_change_key(out, batch, row)
                            : append_hashed_key(out, ChangeSet::key(batch, row), style_.key_secret);
  if (style_.gives_sort && op != ChangeOp::erase) append_sort(out += R"(","sort":")", order_, batch, row);
  out += '"';
  if (style_.marks_corrections && op == ChangeOp::update && batch.state(row) == RowState::closed)
    out += R"(,"correction":true)";
  if (op != ChangeOp::erase)
    append_json(out += batch.state(row) == RowState::final ? R"(,"final":true,"row":)" : R"(,"final":false,"row":)",
                batch, row);
  out += '}';
}

std::vector<std::string> RowWriter::render(std::span<const Batch> batches, Append append, char terminator,
                                           TaskRunner& runner) const {
  std::vector<std::string> texts(batches.size());
  runner.run(batches.size(), [&](size_t i) {
    std::string text;
    for (const Row row : batches[i].rows()) {
      (this->*append)(text, batches[i], row);
      text += terminator;
    }
    texts[i] = std::move(text);
  });
  return texts;
}

}  // namespace weir
