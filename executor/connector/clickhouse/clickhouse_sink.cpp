#include <sstream>

#include "executor/connector/clickhouse/table.h"
#include "executor/connector/connectors.h"
#include "executor/connector/position_text.h"
#include "executor/connector/variables.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using clickhouse::literal;

/// Of the positions table, and of how keys and values are stored.
constexpr unsigned format_version = 1;
constexpr std::string_view positions_table = "_weir_sinks";

class ClickHouseSink final : public Sink {
 public:
  /// Versions start at the clock, so that they pass those of an insert that an earlier run has left under way.
  ClickHouseSink(const SinkDefinition& sink, Instant now)
      : sink_(sink), next_version_(static_cast<uint64_t>(std::max<int64_t>(micros_of(now), 1))) {}

  SinkTraits traits() const override {
    const Options& options = sink_.options;
    const std::string table = options.text("table-name", sink_.name);
    return {
        fmt::format("{} {} {}", options.required("url"), options.text("database", ""), table),
        "the ClickHouse table " + shown(table), true, false,
        std::min<Duration>(options.duration("sink.buffer-flush.interval", std::chrono::seconds{1}).value_or(Duration{}),
                           std::chrono::hours{1})};
  }

  std::optional<SinkPosition> open(const SinkControl& control) override {
    const Options options = with_variables(sink_.options);
    const std::string name = options.text("table-name", sink_.name);
    if (name == positions_table) throw options.error("table-name", "Weir keeps its sinks' positions in that table");
    if (name.find('.') != std::string::npos)
      throw options.error("table-name", "a table's name cannot have a dot", "name its database with 'database'");
    table_.reset();
    table_.emplace(session_.emplace(options, control.stop), name, sink_);
    session_->execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (table_name String, position String, _version UInt64) ENGINE = "
                    "ReplacingMergeTree(_version) ORDER BY table_name",
                    positions_table));
    std::optional<SinkPosition> stored = read_position();
    // A table that is new or has new columns needs all its rows, also if the process ends before it has them.
    table_->prepare(stored && control.ancestry.includes(*stored), [&] {
      if (stored) store_position(stored.emplace(SinkPosition{"none"}));
    });
    const uint64_t greatest = table_->greatest_version();
    next_version_ = std::max(next_version_, greatest + 1);
    if (greatest >= last_row_version_) return stored;
    last_row_version_ = 0;
    return std::nullopt;
  }

  void write(const ChangeSource& changes, const std::optional<Rebuild>& rebuild,
             const SinkPosition& position) override {
    constexpr size_t most_bytes = size_t{16} << 20U;
    const uint64_t first_version = next_version_;
    const std::string start = table_->insertion();
    std::string insert = start;
    while (const ChangeSetPtr set = changes()) {
      // An erased row can have the key of one that is added with it.
      const uint64_t version = std::exchange(next_version_, next_version_ + 2);
      for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
        table_->append_row(insert, batch, row, last_row_version_ = version + (is_erased ? 0 : 1), is_erased);
        if (insert.size() >= most_bytes) session_->execute(std::exchange(insert, start));
      });
    }
    if (insert.size() > start.size()) session_->execute(insert);
    if (rebuild) table_->delete_older(first_version, next_version_++, *rebuild);
    store_position(position);
  }

  void rest() override {
    constexpr size_t rests_a_look = 5;
    if (++rests_ % rests_a_look == 0 && !table_->exists())
      throw UserError(ErrorCode::io, fmt::format("the ClickHouse table {} was dropped", shown(table_->name())));
  }

 private:
  std::optional<SinkPosition> read_position() {
    const auto rows = session_->select(
        fmt::format("SELECT position, _version FROM {} WHERE table_name = {} ORDER BY _version DESC LIMIT 1",
                    positions_table, literal(table_->name())));
    last_row_version_ = 0;
    if (rows.empty()) return std::nullopt;
    next_version_ = std::max<uint64_t>(next_version_, std::stoull(rows[0].at(1)) + 1);
    std::istringstream in(rows[0][0]);
    SinkPosition position = read_position_text(
        in, format_version, fmt::format("the row of {} in {}", shown(table_->name()), positions_table));
    in >> last_row_version_;
    return position;
  }

  void store_position(const SinkPosition& position) {
    session_->execute(fmt::format(
        "INSERT INTO {} VALUES ({}, {}, {})", positions_table, literal(table_->name()),
        literal(position_text(format_version, position) + ' ' + std::to_string(last_row_version_)), next_version_++));
  }

  const SinkDefinition& sink_;
  uint64_t next_version_;
  /// A table that has none so high has lost rows.
  uint64_t last_row_version_ = 0;
  std::optional<clickhouse::Session> session_;
  std::optional<clickhouse::Table> table_;
  size_t rests_ = 0;
};

std::unique_ptr<Sink> make(const SinkDefinition& sink, const ConnectorContext& context) {
  return std::make_unique<ClickHouseSink>(sink, context.now);
}

}  // namespace

Connector clickhouse_connector() {
  return {{"clickhouse",
           ConnectorSignature::Role::sink,
           {"url", "username", "password", "database", "table-name", "timeout", "sink.buffer-flush.interval"},
           ConnectorSignature::Takes::upserts},
          nullptr,
          make};
}

}  // namespace weir
