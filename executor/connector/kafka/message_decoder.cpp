#include "executor/connector/kafka/message_decoder.h"

#include "executor/column/row_op.h"
#include "executor/connector/variables.h"
#include "executor/format/avro/avro_decoder.h"
#include "executor/format/json/json_rows.h"
#include "parser/value/json_printer.h"

namespace weir::kafka {
namespace {

std::optional<std::string_view> part_of(const rd_kafka_message_t& message, bool is_key) {
  const auto* bytes = static_cast<const char*>(is_key ? message.key : message.payload);
  return bytes != nullptr ? std::optional{std::string_view(bytes, is_key ? message.key_len : message.len)}
                          : std::nullopt;
}

std::optional<uint32_t> schema_id_of(std::string_view bytes) {
  return bytes.size() >= schema_id_bytes && bytes[0] == 0
             ? std::optional{__builtin_bswap32(load<uint32_t>(bytes.data() + 1))}
             : std::nullopt;
}

const rd_kafka_message_t& message_at(std::span<const Message> messages, size_t offset) {
  return **std::ranges::lower_bound(messages, offset, {},
                                    [](const Message& message) { return static_cast<size_t>(message->offset); });
}

std::string as_text(std::string_view bytes) { return is_valid_utf8(bytes) ? std::string(bytes) : printable(bytes); }

std::string headers_of(const rd_kafka_message_t& message, const SqlType& map) {
  std::string bytes;
  rd_kafka_headers_t* headers = nullptr;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  const bool has_any = rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR;
  for (size_t i = 0; has_any && rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
       ++i) {
    append_element<std::string_view>(bytes += value_mark, as_text(name), map.key_type());
    value == nullptr
        ? void(bytes += null_mark)
        : append_element<std::string_view>(bytes, as_text({static_cast<const char*>(value), size}), map.value_type());
  }
  finish_map(bytes, 0, map);
  return bytes;
}

ColumnPtr metadata_column(const Field& metadata, const DecodedBatch& rows, std::span<const Message> messages) {
  Column column(metadata.type.storage(), rows.batch.size);
  for (const Row row : rows.batch.rows()) {
    const rd_kafka_message_t& message = message_at(messages, rows.origins[row].line);
    if (metadata.type.is(TypeKind::timestamp)) {
      const int64_t millis = rd_kafka_message_timestamp(&message, nullptr);
      const std::optional<int64_t> time =
          millis < 0 ? std::nullopt : Meaning{Meaning::Kind::instant, 3}.moment(millis, {});
      time ? column.set(row, *time) : column.set_null(row);
    } else if (metadata.type.is_integer()) {
      column.set<int64_t>(row, metadata.name == "offset" ? message.offset : message.partition);
    } else {
      column.set<std::string_view>(
          row, metadata.name == "topic" ? rd_kafka_topic_name(message.rkt) : headers_of(message, metadata.type));
    }
  }
  return share(std::move(column));
}

}  // namespace

Schema message_metadata() {
  const SqlType text{TypeKind::string};
  return {{"timestamp", SqlType::timestamp(3)},
          {"partition", {TypeKind::integer}},
          {"offset", {TypeKind::bigint}},
          {"topic", text},
          {"headers", SqlType::map(text, text)}};
}

MessageDecoder::MessageDecoder(const StreamDefinition& stream, const InputSchema& schema, const std::stop_token& stop)
    : schema_(schema),
      by_name_(schema.fields),
      key_schema_{{}, {}, {}, schema.zone, schema.rules, schema.batch_rows, true, schema.limits, true} {
  const Options options = with_variables(stream.options);
  const bool has_avro_values = schema.rules.format == FormatKind::avro_confluent;
  key_format_ = bind_format(options, "key.format", FormatKind::detect);
  if (is_typed(key_format_) || key_format_ > FormatKind::avro_confluent)
    throw options.error("key.format", "a key has the format 'json', 'csv', 'raw' or 'avro-confluent'");
  if (stream.key.empty() && options.has("key.format")) options.required("key.fields");
  reads_all_keys_ = options.has("key.format") || options.has("key.fields") || !schema.outside_fields.empty();
  if (has_avro_values) registries_[0].emplace(options, "value", stop);
  if (key_format_ == FormatKind::avro_confluent ||
      (key_format_ == FormatKind::detect && has_avro_values && (reads_all_keys_ || schema.ends_with_op)))
    registries_[1].emplace(options, "key", stop);

  const std::string prefix = options.text("key.fields-prefix", "");
  const std::vector<size_t> offsets = offsets_of(schema.fields);
  for (const size_t field :
       options.has("key.fields") ? bind_listed_columns(options, "key.fields", schema.fields) : schema.key_fields) {
    const auto& [name, type] = schema.fields[field];
    if (!name.starts_with(prefix))
      throw options.error("key.fields-prefix",
                          fmt::format("the key's column {} does not start with that prefix", shown(name)));
    key_schema_.fields.push_back({name.substr(prefix.size()), type});
    for (size_t leaf = 0; leaf < leaf_count(type); ++leaf) key_leaves_.push_back(offsets[field] + leaf);
  }
  if (key_format_ == FormatKind::raw && key_schema_.fields.size() != 1)
    throw options.error("key.format", "the format 'raw' holds one column");
  key_schema_.leaves = leaves_of(key_schema_.fields);
  key_schema_.wanted.assign(key_leaves_.size(), true);
  key_schema_.rules.format = key_format_ == FormatKind::csv ? FormatKind::csv : FormatKind::json;
  key_schema_.rules.is_change_feed = false;
}

void MessageDecoder::check() {
  for (std::optional<SchemaRegistry>& registry : registries_) {
    if (registry) registry->check();
  }
}

/// An id that the registry lacks makes a bad row only once another has been found. Until then the URL may be that of
/// the wrong registry, and skipping every message would lose them all.
void MessageDecoder::fetch_schemas(std::span<const Message> messages) {
  faults_.clear();
  for (const bool is_key : {false, true}) {
    std::optional<SchemaRegistry>& registry = registries_.at(is_key ? 1 : 0);
    for (size_t i = 0; registry && i < messages.size(); ++i) {
      const std::optional<uint32_t> id = schema_id_of(part_of(*messages[i], is_key).value_or(""));
      if (!id || faults_.contains({is_key, *id})) continue;
      try {
        if (registry->find(*id) == nullptr)
          faults_[{is_key, *id}] = fmt::format("has the schema {}, which the registry lacks", *id);
      } catch (const BrokenBytes& broken) {
        faults_[{is_key, *id}] = broken.what();
      }
    }
    if (registry && !faults_.empty() && !registry->has_found_any() && (!is_key || !registries_[0]))
      throw registry->failure("cannot be used, since a message " + faults_.begin()->second);
  }
}

/// Only the fields that name a column are spelt, so that no other can make the message a bad one.
std::string_view MessageDecoder::from_avro(std::string_view bytes, bool is_key) {
  const std::optional<uint32_t> id = schema_id_of(bytes);
  if (!id) throw BrokenBytes("does not start with the id of a schema, as Confluent's Avro does");
  if (const auto fault = faults_.find({is_key, *id}); fault != faults_.end()) throw BrokenBytes(fault->second);
  AvroDecoder decoder(bytes.substr(schema_id_bytes), schema_);
  const AvroType& root = decoder.branch_of(registries_.at(is_key ? 1 : 0).value().find(*id)->root());
  const auto is_column = [this](const std::string& name) { return name == deleted_field || by_name_.find(name); };
  text_.clear();
  if (is_key || !root.is(AvroType::Kind::record)) {
    decoder.append_json(text_, root);
  } else if (!schema_.rules.is_change_feed) {
    decoder.append_fields(text_, root, is_column);
    if (text_ == "{}") throw BrokenBytes("has no field that names a column");
  } else {
    for (size_t i = 0; i < root.parts.size(); ++i) {
      append_json_string(text_ += i == 0 ? '{' : ',', root.names[i]);
      const AvroType& part = decoder.branch_of(*root.parts[i]);
      part.is(AvroType::Kind::record) ? decoder.append_fields(text_ += ':', part, is_column)
                                      : decoder.append_json(text_ += ':', part);
    }
    text_ += '}';
  }
  if (!decoder.is_at_end()) throw damaged("it has more bytes than its schema needs");
  return text_;
}

void MessageDecoder::add_value(const rd_kafka_message_t& message, Messages& texts) {
  std::optional<std::string_view> value = part_of(message, false);
  if (value && registries_[0]) value = from_avro(*value, false);
  if (value == "null" && schema_.rules.is_change_feed) value.reset();
  if (value && !schema_.rules.rows_path.empty()) {
    RowsAtPath rows(schema_.rules.rows_path);
    if (!rows.convert(*value, text_.erase())) throw BrokenBytes(rows.fault());
    value = text_;
  }
  texts.add(static_cast<uint64_t>(message.offset), value);
}

/// A row of CSV, or else a JSON object. With no `'key.format'`, a key that is neither Avro nor an object is the text of
/// its one column.
std::string MessageDecoder::key_text(std::string_view key) {
  if (key_format_ == FormatKind::csv) return std::string(key);
  const bool is_avro = key_format_ == FormatKind::avro_confluent || (registries_[1] && schema_id_of(key));
  std::string json;
  if (is_avro) key = from_avro(key, true);
  if (!is_valid_utf8(key)) throw BrokenBytes("is not UTF-8");
  if (key_format_ == FormatKind::raw ||
      (key_format_ == FormatKind::detect && !is_avro && !trimmed(key).starts_with('{'))) {
    append_json_string(json, key);
  } else if (!append_canonical_json(json, key)) {
    throw BrokenBytes("is not valid JSON; see 'key.format'");
  }
  const std::string_view value = connect_.unwrapped(json);
  if (value.starts_with('{')) return std::string(value);
  if (key_schema_.fields.size() != 1) throw BrokenBytes("is one value, but must name several columns");
  std::string object = "{";
  append_json_string(object, key_schema_.fields[0].name);
  return fmt::format("{}:{}}}", object, value);
}

bool MessageDecoder::needs_key(const Batch& rows, Row row) const {
  return reads_all_keys_ ||
         (is_delete(rows.columns[schema_.leaves.size() - 1].get(), row) &&
          std::ranges::any_of(key_leaves_, [&](size_t leaf) { return rows.columns[leaf]->is_null(row); }));
}

void MessageDecoder::add_keys(DecodedBatch& rows, std::span<const Message> messages, std::vector<BadRow>& bad,
                              TaskRunner& runner) {
  std::map<Row, std::string> faults;
  Messages texts;
  for (const Row row : rows.batch.rows()) {
    if (!needs_key(rows.batch, row)) continue;
    const rd_kafka_message_t& message = message_at(messages, rows.origins[row].line);
    try {
      if (const std::optional<std::string_view> key = part_of(message, true))
        texts.add(row, key_text(*key));
      else if (rows.origins[row].text.empty() && schema_.ends_with_op)
        faults[row] = "the message has neither a value nor a key";
    } catch (const BrokenBytes& broken) {
      faults[row] = fmt::format("the message's key {}", broken.what());
    }
  }
  const DecodedRows keys = texts.decode(key_schema_, runner);
  for (const BadRow& key : keys.bad) faults[static_cast<Row>(key.line)] = "in the message's key, " + key.message;
  for (const DecodedBatch& batch : keys.batches) {
    std::vector<Row> owners(batch.origins.size());
    std::ranges::transform(batch.origins, owners.begin(),
                           [](RowOrigin origin) { return static_cast<Row>(origin.line); });
    for (size_t leaf = 0; leaf < key_leaves_.size(); ++leaf)
      fill_nulls(rows.batch.columns[key_leaves_[leaf]], owners, *batch.batch.columns[leaf]);
  }
  for (const auto& [row, fault] : faults) {
    // Debezium's tombstone follows an event that has deleted the row already.
    const RowOrigin origin = rows.origins[row];
    if (!schema_.rules.is_change_feed || !origin.text.empty())
      bad.push_back({origin.line, 0, fault, std::string(origin.text)});
  }
  std::vector<Row> good;
  std::ranges::copy_if(rows.batch.rows(), std::back_inserter(good),
                       [&faults](Row row) { return !faults.contains(row); });
  rows.keep(good);
}

DecodedRows MessageDecoder::decode(std::span<const Message> messages, Messages& texts, TaskRunner& runner) {
  fetch_schemas(messages);
  std::vector<BadRow> bad;
  for (const Message& message : messages) {
    try {
      add_value(*message, texts);
    } catch (const BrokenBytes& broken) {
      bad.push_back({static_cast<size_t>(message->offset), 0, fmt::format("the message {}", broken.what()),
                     std::string(part_of(*message, false).value_or(""))});
    }
  }
  DecodedRows rows = texts.decode(schema_, runner);
  std::ranges::move(bad, std::back_inserter(rows.bad));
  for (DecodedBatch& batch : rows.batches) {
    if (!key_leaves_.empty()) add_keys(batch, messages, rows.bad, runner);
    for (const Field& metadata : schema_.metadata)
      batch.batch.columns.push_back(metadata_column(metadata, batch, messages));
  }
  std::erase_if(rows.batches, [](const DecodedBatch& batch) { return batch.batch.size == 0; });
  return rows;
}

}  // namespace weir::kafka
