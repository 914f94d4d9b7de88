#pragma once

#include "planner/catalog/builtins.h"
#include "planner/catalog/options.h"
#include "planner/catalog/settings.h"
#include "planner/catalog/text_rules.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// The last field of a keyed table's input. A row with `delete` there deletes its key. Rows that give their values by
/// position leave the field out.
inline constexpr std::string_view op_field = "_op";
/// A value of `_op` that marks the rows of a looked-up table's first version. Stream rows that arrived earlier see them
/// too.
inline constexpr std::string_view first_version_op = "first";

/// A value of `_op` that deletes all rows. Only a change feed gives it, and the gate turns it into one delete for each
/// key.
inline constexpr std::string_view truncate_op = "truncate";
/// Stands for a row's metadata in `StreamDefinition::columns`. Its argument is an index into
/// `StreamDefinition::metadata`.
inline constexpr std::string_view metadata_function = "METADATA";
/// In a table with no column of this name, an input row with `true` in this field also deletes its key.
inline constexpr std::string_view deleted_field = "__deleted";

struct Deduplication {
  /// The leaves of the stream that identify a row.
  std::vector<size_t> key;
  Duration retention{};
};

struct EventTime {
  size_t leaf = 0;
  /// An expression over the stream's leaves.
  Expr watermark;
};

struct StreamDefinition {
  std::string name;
  /// The columns that input supplies: all but the computed ones and those of `METADATA`.
  Schema input;
  /// The metadata that the connector must supply with each row.
  Schema metadata;
  /// The fields of `input` that are not in a row's own text. They come from its file's folder or from its message's
  /// key.
  std::vector<size_t> outside_fields;
  /// The leaves of `input` that must not be NULL.
  std::vector<size_t> not_null;

  /// The leaves of the `PRIMARY KEY`, if there is one. The table then has `_op` in the hidden leaf `op_leaf`.
  std::vector<size_t> key;
  static constexpr size_t op_leaf = 0;
  /// With this option, the `PRIMARY KEY` can hold NULL like any other value.
  static constexpr std::string_view nullable_key_option = "primary-key.nullable";
  /// Whether this describes an outside table that `INSERT INTO` can write.
  bool is_target = false;
  /// Whether that outside table cannot be read.
  bool is_write_only = false;
  /// Whether the outside table's rows are changed in place, so that each `SELECT` must read it afresh.
  bool is_updated_outside = false;
  /// Whether the outside table need not exist yet. This holds if the declaration has only what writing needs.
  bool may_be_missing = false;
  /// For the copy of a looked-up table, the leaves of `input` that are the original's key. See lookup_copies.h.
  std::optional<std::vector<size_t>> copied_key;

  /// All columns, then the row's number.
  Shape shape;
  /// An expression over `input` for each leaf of `shape` except the row's number. An unset entry is the arrival time.
  std::vector<std::optional<Expr>> columns;
  std::optional<EventTime> event_time;

  /// The zone for timestamps whose text has no offset.
  TimeZone zone;
  TextRules text;
  bool skip_bad_rows = false;
  std::optional<Duration> max_future;
  std::optional<Duration> idle_timeout;
  std::optional<Duration> idle_advance;
  /// Whether the source reports when it last saw a partition empty. The partition counts as idle only up to then,
  /// because it may be silent only for being unreachable.
  bool vouches_for_silence = false;
  std::optional<Deduplication> dedup;
  /// How often a source that never ends looks for more rows. Unset for other sources.
  std::optional<Duration> poll_interval;

  /// How long rows are kept after they arrive.
  Duration retention = forever;
  uint64_t retention_bytes = UINT64_MAX;

  /// Empty for a stream whose rows clients send.
  std::string connector;
  Options options;

  /// The `CREATE` statement, with every later `ALTER` applied.
  ast::CreateStream statement;

  /// Returns how many values a row has if it gives them by position. That leaves out `_op`.
  size_t positional_fields() const { return input.size() - (key.empty() ? 0 : 1); }
};

struct ViewDefinition {
  ast::QueryPtr query;
  /// Set for a materialized view.
  std::optional<PhysicalPlan> plan;
};

struct FunctionDefinition {
  Signature signature;
};

/// What a statement says about the rows that are already in a sink's target. Checkpoints store these numbers.
enum class ExistingRows : uint8_t { unsaid, keep, erase };

struct SinkDefinition {
  /// The sink's name, or for an `INSERT INTO`, the table's name.
  std::string name;
  std::string connector;
  ConnectorSignature::Takes takes{};
  Options options;
  /// The zone for timestamps that the sink writes as text.
  TimeZone zone;

  /// The result that the sink writes. A sink with a query of its own runs `plan` as a view under its own name.
  Scan feed;
  std::optional<PhysicalPlan> plan;

  Shape shape;
  /// For a sink that upserts, the columns that identify a row. It is empty if the result has only one row, or if rows
  /// are only added and their key is not selected.
  std::vector<size_t> key;
  /// The visible leaf that holds the time by which rows expire, if there is one.
  std::optional<size_t> time;
  ExistingRows existing_rows = ExistingRows::unsaid;
  /// For each column, whether the query can give NULL there.
  std::vector<bool> may_be_null;

  bool has_unkeyed_rows() const { return key.empty() && !shape.full_key().empty(); }
  /// Whether the target has no key for the rows, so that a row which is written twice appears twice.
  bool appends() const {
    return takes == ConnectorSignature::Takes::appends ||
           (takes == ConnectorSignature::Takes::upserts && has_unkeyed_rows());
  }
};

}  // namespace weir
