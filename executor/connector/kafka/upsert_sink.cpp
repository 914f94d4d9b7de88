#include <spdlog/spdlog.h>

#include <charconv>
#include <sstream>
#include <unordered_map>

#include "executor/column/bytes.h"
#include "executor/connector/connectors.h"
#include "executor/connector/kafka/schema_registry.h"
#include "executor/connector/kafka/topic_reader.h"
#include "executor/connector/kafka/topic_writer.h"
#include "executor/connector/position_text.h"
#include "parser/value/text.h"

namespace weir {
namespace {

// Each message has the sink's name and the position that its write leads to. A row has its `SinkDefinition::time` too.
constexpr const char* sink_header = "weir-sink";
constexpr const char* position_header = "weir-position";
constexpr const char* time_header = "weir-time";

RowFormat view_key_format(const SinkDefinition& sink) {
  if (sink.has_unkeyed_rows())
    throw sink.options.error("connector", "'upsert-kafka' needs rows that show their key",
                             "select all of it, or use 'kafka' for rows that are only added");
  return {sink, "key.format", FormatKind::json, sink.key};
}

/// A message is replaced whole, so all of its value counts as one cell.
void set_value(StoredRow& row, size_t columns, std::string_view value) {
  row.cells.assign(columns, std::nullopt);
  const XXH128_hash_t hash = XXH3_128bits(value.data(), value.size());
  append_bytes(row.cells[0].emplace(), hash);
}

/// The target is the last message of each key, unless that is a tombstone. The sink goes on from the position that Weir
/// remembers, and looks at the messages that have come since to learn whether another server has written the topic.
class KafkaUpsertSink final : public Sink {
 public:
  KafkaUpsertSink(const SinkDefinition& sink, PathPolicy paths)
      : sink_(sink), topic_(sink, std::move(paths), view_key_format(sink)) {}

  SinkTraits traits() const override {
    const std::string topic = sink_.options.text("topic", "");
    return {.place = sink_.options.text("properties.bootstrap.servers", "") + ' ' + topic,
            .description = "the Kafka topic " + shown(topic),
            .holds = SinkTraits::Holds::rows,
            .is_remote = true,
            .relies_on_memory = true};
  }

  Target open(const SinkControl& control) override {
    topic_.connect(control);
    stop_ = control.stop;
    kafka::TopicReader reader(topic_.properties, topic_.topic, sink_.name, stop_);
    ends_ = reader.ends();
    // A topic whose messages have all run out of their own retention is not filled again.
    const bool was_never_written = std::ranges::all_of(ends_, [](const auto& end) { return end.second == 0; });
    if (control.is_trial || was_never_written) return {std::nullopt, reader.is_empty()};
    return {position_in(reader, control), false};
  }

  void write(const SinkWrite& write) override {
    const std::string position = position_text(write.position);
    const auto send = [&](kafka::Record record) {
      record.headers.insert(record.headers.begin(), {{sink_header, sink_.name}, {position_header, position}});
      topic_.producer->send(record);
    };
    if (write.sweep != nullptr) sweep(*write.sweep, [&](const std::string& key) { send({key, std::nullopt}); });
    while (const ChangeSetPtr set = write.changes()) {
      for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
        kafka::Record record = topic_.record_for(batch, row, is_erased);
        if (sink_.time && !is_erased)
          record.headers.emplace_back(time_header, std::to_string(batch.columns[*sink_.time]->values<int64_t>()[row]));
        send(std::move(record));
      });
    }
    topic_.producer->flush();
    for (const auto& [id, end] : topic_.producer->delivered_ends()) ends_[id] = std::max(ends_[id], end);
  }

  void rest() override { topic_.producer->rest(); }

  /// Where each partition ended after the last write.
  std::string bookmark() const override {
    std::string text;
    for (const auto& [id, end] : ends_) text += fmt::format("{} {} ", id.number, end);
    return text;
  }

  void read(const RowVisit& rows) override {
    if (visit_live_rows(rows.columns.size(),
                        [&](const StoredRow& row, const std::string& /*key*/) { rows.visit(row); }))
      return;
    throw Obstacle(
        fmt::format("the Kafka topic {} has messages, and the sink may not read them to see whether it would lose any",
                    shown(topic_.topic)),
        "let it read the topic, or set 'existing-rows' = 'keep'");
  }

  RowSpeller speller() const override {
    return [key = view_key_format(sink_), value = kafka::value_format(sink_), columns = sink_.shape.schema.size()](
               const Batch& batch, Row row, StoredRow& spelt) mutable {
      std::string text;
      value.append(text, batch, row);
      set_value(spelt, columns, text);
      spelt.key.clear();
      key.append(spelt.key, batch, row);
    };
  }

 private:
  kafka::Offsets offsets_in(const std::string& bookmark) const {
    kafka::Offsets offsets;
    std::istringstream in(bookmark);
    for (std::pair<int32_t, int64_t> end; in >> end.first >> end.second;)
      offsets[{topic_.topic, end.first}] = end.second;
    return offsets;
  }

  std::optional<SinkPosition> position_in(kafka::TopicReader& reader, const SinkControl& control) const {
    const kafka::Offsets known = offsets_in(control.memory ? control.memory->bookmark : "");
    const auto was_cut_back = [this](const auto& end) {
      return !ends_.contains(end.first) || ends_.at(end.first) < end.second;
    };
    if (std::ranges::any_of(known, was_cut_back)) return std::nullopt;

    std::optional<SinkPosition> latest;
    int64_t latest_time = INT64_MIN;
    reader.read(known, [&](const rd_kafka_message_t& message) {
      const std::string_view position = kafka::header_of(message, position_header);
      const int64_t time = rd_kafka_message_timestamp(&message, nullptr);
      if (position.empty() || time < latest_time || !same_name(kafka::header_of(message, sink_header), sink_.name))
        return;
      std::istringstream in{std::string(position)};
      latest = read_position_text(in, "a message in the Kafka topic " + shown(topic_.topic));
      latest_time = time;
    });
    if (latest && !control.is_own(*latest)) return latest;
    // The write that the latest message belongs to may not have been finished.
    if (latest && !control.memory) return SinkPosition{latest->run, latest->generation};
    return control.remembered();
  }

  /// Rows are compared without the ids of their schemas, which only a registry knows.
  static std::string_view without_id(std::string_view bytes, const RowFormat& format) {
    return bytes.substr(format.avro_schema().empty() ? 0 : std::min(bytes.size(), kafka::schema_id_bytes));
  }

  /// `visit` also gets the key as the topic has it. Returns false if it may not read the topic.
  bool visit_live_rows(size_t columns, const std::function<void(const StoredRow&, const std::string&)>& visit) const {
    std::unordered_map<std::string, StoredRow> rows;
    const bool may_read =
        kafka::TopicReader(topic_.properties, topic_.topic, sink_.name, stop_)
            .read({}, [&](const rd_kafka_message_t& message) {
              if (message.key == nullptr) return;
              const std::string key(static_cast<const char*>(message.key), message.key_len);
              if (message.payload == nullptr) return void(rows.erase(key));
              StoredRow& row = rows[key] = {};
              set_value(row, 1, without_id({static_cast<const char*>(message.payload), message.len}, topic_.value));
              const std::string_view time = kafka::header_of(message, time_header);
              if (int64_t micros = 0; std::from_chars(time.begin(), time.end(), micros).ec == std::errc{})
                row.time = instant_at(micros);
            });
    while (may_read && !rows.empty()) {
      auto row = rows.extract(rows.begin());
      row.mapped().key = without_id(row.key(), topic_.key.value());
      row.mapped().cells.resize(columns);
      visit(row.mapped(), row.key());
    }
    return may_read;
  }

  void sweep(const RowVisit& rows, const std::function<void(const std::string& key)>& erase) const {
    const bool may_read = visit_live_rows(rows.columns.size(), [&](const StoredRow& row, const std::string& key) {
      if (rows.visit(row)) erase(key);
    });
    if (!may_read)
      spdlog::warn("sink {} may not read its topic, so it cannot delete the rows there that its view lacks",
                   shown(sink_.name));
  }

  const SinkDefinition& sink_;
  kafka::TopicWriter topic_;
  std::stop_token stop_;
  kafka::Offsets ends_;
};

std::unique_ptr<Sink> make_upsert_sink(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<KafkaUpsertSink>(sink, context.paths);
}

}  // namespace

Connector upsert_kafka_connector() {
  return {{"upsert-kafka", ConnectorSignature::Role::sink,
           kafka::with_registry_options(
               {"topic", "properties.*", "format", "value.format", "value.fields-include", "key.format"}),
           ConnectorSignature::Takes::upserts, false, true},
          nullptr,
          make_upsert_sink};
}

}  // namespace weir
