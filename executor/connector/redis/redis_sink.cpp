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

constexpr size_t rows_a_transaction = 512;
constexpr std::string_view marker_prefix = "_weir:";

/// The target is the hashes whose names start with the prefix, and that have a field named like a column of the view.
/// The string `_weir:PREFIX` marks how far they have come, so that a Redis which has lost them is noticed.
class RedisSink final : public Sink {
 public:
  explicit RedisSink(const SinkDefinition& sink)
      : sink_(sink), key_(sink, sink.zone), writer_(sink.shape.schema, sink.zone) {}

  SinkTraits traits() const override {
    const std::string prefix = prefix_in(sink_.options);
    return {sink_.options.required("url") + ' ' + prefix, "the Redis key prefix " + shown(prefix),
            SinkTraits::Holds::rows, true};
  }

  Target open(const SinkControl& control) override {
    const Options options = with_variables(sink_.options);
    prefix_ = prefix_in(options);
    marker_key_ = std::string(marker_prefix) + prefix_;
    const std::optional<Duration> ttl = options.duration("ttl");
    if (ttl && *ttl < std::chrono::milliseconds{1}) throw options.error("ttl", "'ttl' must be positive");
    ttl_millis_ = ttl ? std::to_string(*ttl / std::chrono::milliseconds{1}) : "";
    redis_.emplace(service_url(options, "redis://localhost:6379/0"), service_timeout(options, std::chrono::seconds{10}),
                   control.stop);
    marker_ = redis_->call({"GET", marker_key_}).text;

    Target target;
    if (std::istringstream in(marker_.value_or("")); marker_)
      target.position = read_position_text(in, "the Redis key " + shown(marker_key_));
    stored_suffix_ = target.position ? target.position->key_suffix : "";
    // Looking costs a pass over all keys, and would bring back rows whose 'ttl' has run out.
    target.is_empty =
        !(target.position && control.is_own(*target.position)) && scan(prefix_, [](const auto&) { return false; });
    return target;
  }

  void prepare(const std::optional<SinkPosition>& claim) override {
    if (claim) mark(*claim);
  }

  void write(const SinkWrite& write) override {
    rest();
    commands_.clear();
    bytes_waiting_ = 0;
    if (write.sweep != nullptr) sweep(*write.sweep);
    std::string name;
    while (const ChangeSetPtr set = write.changes()) {
      for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
        key_.append(name.assign(prefix_), batch, row);
        name += write.position.key_suffix;
        is_erased ? erase(name) : put(name, batch, row);
      });
    }
    commit();
    mark(write.position);
  }

  void rest() override {
    if (redis_->call({"GET", marker_key_}).text != marker_) throw changed();
  }

  void read(const RowVisit& rows) override {
    for_each_row(rows.columns, [&](const std::string& /*name*/, const StoredRow& row) { rows.visit(row); });
  }

  RowSpeller speller() const override { return RowKey(sink_, sink_.zone); }

 private:
  std::string prefix_in(const Options& options) const {
    const ast::Option* prefix = options.find("key-prefix");
    return prefix != nullptr ? prefix->value.text : sink_.name + ':';
  }

  UserError changed() const {
    return {ErrorCode::io, fmt::format("the Redis key {} was deleted or changed", shown(marker_key_))};
  }

  /// A row is changed within one transaction, so that a reader never finds half of it.
  void begin_row(const std::string& name) {
    constexpr size_t most_bytes = size_t{1} << 20U;
    if (commands_.size() >= rows_a_transaction || bytes_waiting_ >= most_bytes) commit();
    if (commands_.empty()) redis_->add({"MULTI"});
    commands_.emplace_back(name, 0);
    bytes_waiting_ += name.size();
  }

  void add(const redis::Command& command) {
    redis_->add(command);
    ++commands_.back().second;
  }

  void erase(const std::string& name) {
    begin_row(name);
    add({"DEL", name});
  }

  /// Fields that are no columns of the view are the user's, and stay.
  void put(const std::string& name, const Batch& batch, Row row) {
    const Schema& schema = sink_.shape.schema;
    values_.resize(schema.size());
    begin_row(name);
    redis::Command values{"HSET", name};
    redis::Command nulls{"HDEL", name};
    for (size_t column = 0; column < schema.size(); ++column) {
      values_[column].clear();
      if (writer_.append_value(values_[column], batch, row, column)) {
        values.insert(values.end(), {schema[column].name, values_[column]});
      } else {
        nulls.emplace_back(schema[column].name);
      }
      bytes_waiting_ += values_[column].size();
    }
    if (values.size() > 2) add(values);
    if (nulls.size() > 2) add(nulls);
    if (!ttl_millis_.empty()) add({"PEXPIRE", name, ttl_millis_});
  }

  void commit() {
    bytes_waiting_ = 0;
    if (commands_.empty()) return;
    const redis::Reply replies = redis_->call({"EXEC"});
    for (size_t first = 0; const auto& [name, count] : std::exchange(commands_, {})) {
      if (count > 0 && replies.items.at(first).is_wrong_type)
        throw Obstacle(fmt::format("the Redis key {} is no hash, so a row cannot be stored there", shown(name)),
                       "delete that key, or choose another 'key-prefix'");
      first += count;
    }
  }

  void mark(const SinkPosition& position) {
    const std::string marker = position_text(position);
    const std::optional<std::string> before = redis_->call({"GETSET", marker_key_, marker}).text;
    stored_suffix_ = position.key_suffix;
    if (before == std::exchange(marker_, marker)) return;
    // If Redis was emptied in the middle of the write, the rows that are there are this sink's, but not all of them.
    redis_->call({"SET", marker_key_,
                  before.value_or(position_text({position.run, position.generation, {}, position.key_suffix}))});
    throw changed();
  }

  /// Gives `visit` the names that start with `prefix`, some at a time, for as long as it returns true. Returns whether
  /// it came to the end.
  bool scan(const std::string& prefix, const std::function<bool(const std::vector<std::string>&)>& visit) {
    std::string pattern;
    for (const char byte : prefix) (pattern += '\\') += byte;
    pattern += '*';
    std::string cursor = "0";
    do {
      const redis::Reply page = redis_->call({"SCAN", cursor, "MATCH", pattern, "COUNT", "1000"});
      cursor = page.items.at(0).text.value();
      std::vector<std::string> names;
      for (const redis::Reply& name : page.items.at(1).items) names.push_back(name.text.value());
      if (!names.empty() && !visit(names)) return false;
    } while (cursor != "0");
    return true;
  }

  /// The keys under these are the rows of other sinks.
  std::vector<std::string> longer_prefixes() {
    std::vector<std::string> prefixes;
    scan(marker_key_, [&](const std::vector<std::string>& markers) {
      for (const std::string& marker : markers) {
        if (marker != marker_key_) prefixes.push_back(marker.substr(marker_prefix.size()));
      }
      return true;
    });
    return prefixes;
  }

  StoredRow stored_row(const std::string& name, const redis::Reply& values, const Schema& columns) const {
    StoredRow row{without_suffix(name.substr(prefix_.size()), stored_suffix_),
                  std::vector<std::optional<std::string>>(columns.size()),
                  {}};
    for (size_t i = 0; i < values.items.size(); ++i) row.cells[i] = values.items[i].text;
    row.is_foreign = std::ranges::none_of(row.cells, [](const auto& cell) { return cell.has_value(); });
    if (const std::optional<size_t> time = time_column(sink_); time && row.cells[*time])
      row.time = parse_timestamp(*row.cells[*time], {});
    return row;
  }

  void for_each_row(const Schema& columns,
                    const std::function<void(const std::string& name, const StoredRow&)>& visit) {
    const std::vector<std::string> others = longer_prefixes();
    // A scan can give a name twice.
    std::unordered_set<std::string> seen;
    scan(prefix_, [&](std::vector<std::string> names) {
      std::erase_if(
          names, [&](const std::string& name) { return name.starts_with(marker_prefix) || !seen.insert(name).second; });
      for (const std::string& name : names) {
        redis::Command command{"HMGET", name};
        for (const Field& column : columns) command.emplace_back(column.name);
        redis_->add(command);
      }
      for (size_t i = 0; const redis::Reply& values : redis_->take_replies()) {
        const std::string& name = names[i++];
        StoredRow row = stored_row(name, values, columns);
        row.is_foreign = row.is_foreign ||
                         std::ranges::any_of(others, [&](const std::string& other) { return name.starts_with(other); });
        visit(name, row);
      }
      return true;
    });
  }

  void sweep(const RowVisit& rows) {
    std::vector<std::string> doomed;
    for_each_row(rows.columns, [&](const std::string& name, const StoredRow& row) {
      if (rows.visit(row)) doomed.push_back(name);
    });
    for (const std::string& name : doomed) erase(name);
  }

  const SinkDefinition& sink_;
  RowKey key_;
  RowWriter writer_;
  std::string prefix_;
  std::string marker_key_;
  std::string ttl_millis_;
  std::optional<redis::Connection> redis_;
  std::optional<std::string> marker_;
  std::string stored_suffix_;
  /// For each row of the open transaction, its name and how many commands it has.
  std::vector<std::pair<std::string, size_t>> commands_;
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
           ConnectorSignature::Takes::upserts,
           false,
           true},
          nullptr,
          make};
}

}  // namespace weir
