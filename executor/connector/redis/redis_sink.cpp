#include <sstream>
#include <unordered_set>

#include "executor/connector/connectors.h"
#include "executor/connector/position_text.h"
#include "executor/connector/redis/connection.h"
#include "executor/connector/row_key.h"
#include "executor/connector/service_address.h"
#include "executor/connector/variables.h"
#include "parser/value/text.h"
#include "parser/value/timestamp_text.h"

namespace weir {
namespace {

/// Of the marker, and of how keys and values are spelt.
constexpr unsigned format_version = 1;
constexpr size_t rows_a_transaction = 512;

using Fields = std::map<std::string, std::string>;

/// The names of the columns that a row's key is made of.
using KeyColumns = std::vector<std::string>;
constexpr std::string_view no_columns = "*";

/// Whether a hash is named as a row with these fields would be. No other is ever deleted.
bool is_named_after(std::string_view name, const Fields& fields, const KeyColumns& columns) {
  if (columns.size() == 1 && columns[0] == no_columns)
    return name.size() > 16 && name[0] == 'k' &&
           name.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
  KeyColumns values = columns;
  for (std::string& value : values) value = fields.contains(value) ? fields.at(value) : "N";
  return replaced(name, "\\", "") == replaced(joined(values, ":"), "\\", "");
}

/// The string `_weir:PREFIX` marks how far the hashes have come, so that a Redis which has lost them is noticed.
class RedisSink final : public Sink {
 public:
  explicit RedisSink(const SinkDefinition& sink)
      : sink_(sink), key_(sink, sink.zone), writer_(sink.shape.schema, sink.zone) {
    for (const size_t column : sink.key) key_columns_.push_back(sink.shape.schema[column].name);
    if (sink.has_unkeyed_rows()) key_columns_.emplace_back(no_columns);
  }

  SinkTraits traits() const override {
    const std::string prefix = prefix_in(sink_.options);
    return {sink_.options.required("url") + ' ' + prefix, "the Redis keys that start with " + shown(prefix), true};
  }

  std::optional<SinkPosition> open(const SinkControl& control) override {
    const Options options = with_variables(sink_.options);
    prefix_ = prefix_in(options);
    marker_key_ = "_weir:" + prefix_;
    const std::optional<Duration> ttl = options.duration("ttl");
    if (ttl && *ttl < std::chrono::milliseconds{1}) throw options.error("ttl", "'ttl' must be positive");
    ttl_millis_ = ttl ? std::to_string(*ttl / std::chrono::milliseconds{1}) : "";

    redis_.emplace(service_url(options, "redis://localhost:6379/0"), service_timeout(options, std::chrono::seconds{10}),
                   control.stop);
    marker_ = redis_->call({"GET", marker_key_}).text;
    earlier_key_columns_ = key_columns_;
    if (!marker_) return std::nullopt;
    std::istringstream in(*marker_);
    const SinkPosition position = read_position_text(in, format_version, "the Redis key " + shown(marker_key_));
    in.ignore();
    earlier_key_columns_.clear();
    for (std::string name; std::getline(in, name);) earlier_key_columns_.push_back(name);
    return position;
  }

  void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
             const SinkPosition& position) override {
    // A first filling, too, must notice that Redis has been emptied under it.
    if (!marker_) mark({"none"});
    std::unordered_set<std::string> stale = rebuild ? present_rows(*rebuild) : std::unordered_set<std::string>{};
    rows_waiting_ = bytes_waiting_ = 0;
    std::string name;
    while (const ChangeSetPtr set = changes()) {
      for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
        key_.append(name.assign(prefix_), batch, row);
        stale.erase(name);
        begin_row(name);
        if (!is_erased) put(name, batch, row);
      });
    }
    for (const std::string& each : stale) begin_row(each);
    commit();
    mark(position);
  }

  void rest() override {
    if (redis_->call({"GET", marker_key_}).text != marker_) throw emptied();
  }

 private:
  std::string prefix_in(const Options& options) const {
    const ast::Option* prefix = options.find("key-prefix");
    return prefix != nullptr ? prefix->value.text : sink_.name + ':';
  }

  UserError emptied() const {
    return {ErrorCode::io,
            fmt::format("the Redis key {} was deleted or changed, so the rows are written again", shown(marker_key_))};
  }

  /// Deletes it in a transaction, so that a reader never finds a row that stays missing, or with a field too many.
  void begin_row(const std::string& name) {
    constexpr size_t most_bytes = size_t{1} << 20U;
    if (rows_waiting_ == rows_a_transaction || bytes_waiting_ >= most_bytes) commit();
    if (rows_waiting_++ == 0) redis_->add({"MULTI"});
    redis_->add({"DEL", name});
    bytes_waiting_ += name.size();
  }

  void put(const std::string& name, const Batch& batch, Row row) {
    const Schema& schema = sink_.shape.schema;
    values_.resize(schema.size());
    redis::Command command{"HSET", name};
    for (size_t column = 0; column < schema.size(); ++column) {
      values_[column].clear();
      if (writer_.append_value(values_[column], batch, row, column))
        command.insert(command.end(), {schema[column].name, values_[column]});
      bytes_waiting_ += values_[column].size();
    }
    if (command.size() > 2) redis_->add(command);
    if (!ttl_millis_.empty()) redis_->add({"PEXPIRE", name, ttl_millis_});
  }

  void commit() {
    bytes_waiting_ = 0;
    if (std::exchange(rows_waiting_, 0) > 0) redis_->call({"EXEC"});
  }

  void mark(const SinkPosition& position) {
    std::string marker = position_text(format_version, position);
    for (const std::string& name : key_columns_) (marker += '\n') += name;
    if (redis_->call({"GETSET", marker_key_, marker}).text != std::exchange(marker_, marker)) {
      redis_->call({"DEL", marker_key_});
      throw emptied();
    }
  }

  std::unordered_set<std::string> present_rows(const Rebuild& rebuild) {
    std::string pattern;
    for (const char byte : prefix_) (pattern += '\\') += byte;
    pattern += '*';
    std::unordered_set<std::string> names;
    std::string cursor = "0";
    do {
      const redis::Reply page = redis_->call({"SCAN", cursor, "MATCH", pattern, "COUNT", "1000"});
      cursor = page.items.at(0).text.value();
      const std::vector<redis::Reply>& keys = page.items.at(1).items;
      for (const redis::Reply& key : keys) redis_->add({"HGETALL", key.text.value()});
      for (size_t i = 0; const redis::Reply& hash : redis_->take_replies()) {
        if (const std::string& name = keys[i++].text.value(); is_unspared_row(name, hash, rebuild)) names.insert(name);
      }
    } while (cursor != "0");
    return names;
  }

  bool is_unspared_row(std::string_view name, const redis::Reply& hash, const Rebuild& rebuild) const {
    Fields fields;
    for (size_t i = 0; i + 1 < hash.items.size(); i += 2)
      fields.emplace(hash.items[i].text.value(), hash.items[i + 1].text.value());
    name.remove_prefix(prefix_.size());
    if (fields.empty() ||
        (!is_named_after(name, fields, key_columns_) && !is_named_after(name, fields, earlier_key_columns_)))
      return false;
    const std::optional<size_t> time = time_column(sink_);
    return !time || !is_spared(rebuild, parse_timestamp(fields[sink_.shape.schema[*time].name], {}));
  }

  const SinkDefinition& sink_;
  RowKey key_;
  RowWriter writer_;
  KeyColumns key_columns_;

  std::string prefix_;
  std::string marker_key_;
  std::string ttl_millis_;
  std::optional<redis::Connection> redis_;
  std::optional<std::string> marker_;
  /// Those of the sink that wrote the marker.
  KeyColumns earlier_key_columns_;

  size_t rows_waiting_ = 0;
  size_t bytes_waiting_ = 0;
  std::vector<std::string> values_;
};

std::unique_ptr<Sink> make(const SinkDefinition& sink, const ConnectorContext& /*context*/) {
  return std::make_unique<RedisSink>(sink);
}

}  // namespace

Connector redis_connector() {
  return {{"redis",
           ConnectorSignature::Role::sink,
           {"url", "username", "password", "key-prefix", "ttl", "timeout"},
           ConnectorSignature::Takes::upserts},
          nullptr,
          make};
}

}  // namespace weir
