#include <sstream>

#include "executor/connector/clickhouse/table_writer.h"
#include "executor/connector/connectors.h"
#include "executor/connector/position_text.h"
#include "executor/connector/variables.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using clickhouse::literal;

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
        "the ClickHouse table " + shown(table),
        SinkTraits::Holds::rows,
        true,
        false,
        false,
        std::min<Duration>(options.duration("sink.buffer-flush.interval", std::chrono::seconds{1}).value_or(Duration{}),
                           std::chrono::hours{1})};
  }

  Target open(const SinkControl& control) override {
    const Options options = with_variables(sink_.options);
    const std::string name = options.text("table-name", sink_.name);
    if (name == positions_table) throw options.error("table-name", "Weir keeps its sinks' positions in that table");
    if (name.find('.') != std::string::npos)
      throw options.error("table-name", "a table's name cannot have a dot", "name its database with 'database'");
    table_.reset();
    table_.emplace(session_.emplace(options, control.stop), name, sink_);
    has_positions_table_ = clickhouse::TableLayout(*session_, std::string(positions_table), sink_).exists();
    stored_ = read_position();
    if (!table_->exists()) return {};

    table_->inspect(control.is_trial);
    Target target{stored_.position, clickhouse::TableReader(*session_, *table_, sink_).is_empty()};
    for (size_t column = 0; column < sink_.shape.schema.size(); ++column) {
      if (table_->find(sink_.shape.schema[column].name) == nullptr) target.missing_columns.push_back(column);
    }
    const clickhouse::Session::Rows greatest =
        session_->select("max(_version)", "FROM " + clickhouse::identifier(name));
    const uint64_t greatest_version = greatest.empty() ? 0 : std::stoull(greatest[0][0]);
    next_version_ = std::max(next_version_, greatest_version + 1);
    last_row_version_ = std::min(stored_.last_row_version, greatest_version);
    // The table has lost its latest rows, as it can in a power cut, and it is not known how many.
    if (greatest_version < stored_.last_row_version && control.is_own(*target.position)) target.position->position = {};
    return target;
  }

  void prepare(const std::optional<SinkPosition>& claim) override {
    session_->execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (table_name String, position String, _version UInt64) ENGINE = "
                    "ReplacingMergeTree(_version) ORDER BY table_name",
                    positions_table));
    has_positions_table_ = true;
    // The position of a table that was dropped must not outlive it.
    if (!table_->exists()) last_row_version_ = 0;
    if (claim || (stored_.position && !table_->exists())) store_position(claim.value_or(SinkPosition{}));
    table_->prepare();
  }

  void write(const SinkWrite& write) override {
    check_unchanged();
    clickhouse::TableWriter writer(*session_, *table_, sink_);
    if (write.sweep != nullptr && writer.sweep(*write.sweep, stored_suffix(), next_version_))
      last_row_version_ = next_version_;
    ++next_version_;
    while (const ChangeSetPtr set = write.changes()) {
      // An erased row can have the key of one that is added with it.
      const uint64_t version = std::exchange(next_version_, next_version_ + 2);
      for_each_change(*set, [&](const Batch& batch, Row row, bool is_erased) {
        writer.add(batch, row, write.position.key_suffix, last_row_version_ = version + (is_erased ? 0 : 1), is_erased);
      });
    }
    writer.flush();
    store_position(write.position);
  }

  void rest() override {
    constexpr size_t rests_a_look = 5;
    if (++rests_ % rests_a_look == 0) check_unchanged();
  }

  void read(const RowVisit& rows) override {
    clickhouse::TableReader(*session_, *table_, sink_)
        .read(rows.columns, {}, "", [&](StoredRow row, std::string_view /*copied*/) {
          row.key = without_suffix(row.key, stored_suffix());
          rows.visit(row);
        });
  }

  RowSpeller speller() const override { return RowKey(sink_, {}); }

 private:
  struct StoredPosition {
    std::optional<SinkPosition> position;
    /// A table that has no version so high has lost rows.
    uint64_t last_row_version = 0;

    bool operator==(const StoredPosition&) const = default;
  };

  std::string stored_suffix() const { return stored_.position ? stored_.position->key_suffix : ""; }

  /// It also notices the columns that the user has added since, whose values must be kept.
  void check_unchanged() {
    if (!table_->exists() || read_position() != stored_)
      throw UserError(ErrorCode::io, fmt::format("the ClickHouse table {} was dropped, or written by another sink",
                                                 shown(table_->name())));
    table_->inspect(false);
    const auto is_missing = [this](const auto& name) { return table_->find(name) == nullptr; };
    if (std::ranges::any_of(sink_.shape.schema, is_missing, &Field::name) ||
        std::ranges::any_of(clickhouse::own_columns, [&](const auto& own) { return is_missing(own.first); }))
      throw UserError(ErrorCode::io, fmt::format("the ClickHouse table {} has lost a column", shown(table_->name())));
  }

  StoredPosition read_position() {
    if (!has_positions_table_) return {};
    const auto rows = session_->select("position, _version",
                                       fmt::format("FROM {} WHERE table_name = {} ORDER BY _version DESC LIMIT 1",
                                                   positions_table, literal(table_->name())));
    if (rows.empty()) return {};
    next_version_ = std::max<uint64_t>(next_version_, std::stoull(rows[0].at(1)) + 1);
    std::istringstream in(rows[0][0]);
    StoredPosition stored{
        read_position_text(in, fmt::format("the row of {} in {}", shown(table_->name()), positions_table))};
    in >> stored.last_row_version;
    return stored;
  }

  void store_position(const SinkPosition& position) {
    session_->execute(fmt::format("INSERT INTO {} VALUES ({}, {}, {})", positions_table, literal(table_->name()),
                                  literal(position_text(position) + ' ' + std::to_string(last_row_version_)),
                                  next_version_++));
    stored_ = {position, last_row_version_};
  }

  const SinkDefinition& sink_;
  uint64_t next_version_;
  uint64_t last_row_version_ = 0;
  /// As this sink last saw or left it.
  StoredPosition stored_;
  bool has_positions_table_ = false;
  std::optional<clickhouse::Session> session_;
  std::optional<clickhouse::TableLayout> table_;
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
           ConnectorSignature::Takes::upserts,
           false,
           true},
          nullptr,
          make};
}

}  // namespace weir
