#pragma once

#include "planner/catalog/builtins.h"
#include "planner/catalog/options.h"
#include "planner/catalog/settings.h"
#include "planner/catalog/text_rules.h"
#include "planner/plan/physical_plan.h"

namespace weir {

/// The last field of a table's input, in which a row can say that it deletes. Rows that go by position leave it out.
inline constexpr std::string_view op_field = "_op";
/// In that field, it marks the rows of a looked-up table's first version, which older rows see too.
inline constexpr std::string_view first_version_op = "first";

/// In that field, it deletes all rows. Only a change feed gives it, and the gate turns it into deletes.
inline constexpr std::string_view truncate_op = "truncate";
/// Stands for a row's metadata in `StreamDefinition::columns`. Its argument is an index into
/// `StreamDefinition::metadata`.
inline constexpr std::string_view metadata_function = "METADATA";
/// In a table with no column of this name, `true` under it deletes as well.
inline constexpr std::string_view deleted_field = "__deleted";

struct Deduplication {
  /// Leaves of the stream.
  std::vector<size_t> key;
  Duration retention{};
};

struct EventTime {
  size_t leaf = 0;
  /// Over the stream's leaves.
  Expr watermark;
};

struct StreamDefinition {
  std::string name;
  /// The columns that input supplies: all but the computed ones and those of `METADATA`.
  Schema input;
  /// What its source must tell about each row.
  Schema metadata;
  /// Fields of `input` that a row's own text lacks, since the folder of its file or the key of its message has them.
  std::vector<size_t> outside_fields;
  /// Leaves of `input`.
  std::vector<size_t> not_null;

  /// For a table: the leaves of its `PRIMARY KEY`, and the hidden one of `_op`.
  std::vector<size_t> key;
  static constexpr size_t op_leaf = 0;
  /// With this option, NULL is a value of its key like any other.
  static constexpr std::string_view nullable_key_option = "primary-key.nullable";
  /// Whether it describes an outside table that `INSERT INTO` can write, and whether that is all it is good for.
  bool is_target = false;
  bool is_write_only = false;
  /// Whether that table's rows are changed in place, so that each `SELECT` reads it afresh.
  bool is_updated_outside = false;
  /// Whether it is declared as one that is only to be written would be, so that it need not exist yet.
  bool may_be_missing = false;
  /// Set if it is the copy of a looked-up table: the leaves of `input` that are that table's key. See lookup_copies.h.
  std::optional<std::vector<size_t>> copied_key;

  /// All columns, then the row's number.
  Shape shape;
  /// For each leaf but the number, its value over the leaves of `input`. None is the arrival time.
  std::vector<std::optional<Expr>> columns;
  std::optional<EventTime> event_time;

  /// Reads text that has no offset.
  TimeZone zone;
  TextRules text;
  bool skip_bad_rows = false;
  std::optional<Duration> max_future;
  std::optional<Duration> idle_timeout;
  std::optional<Duration> idle_advance;
  /// Whether a partition may be silent only because it cannot be reached. It then counts as quiet only up to the last
  /// time that its source has seen it empty.
  bool vouches_for_silence = false;
  std::optional<Deduplication> dedup;
  /// Set for a source that goes on: how often it looks for more.
  std::optional<Duration> poll_interval;

  /// By arrival.
  Duration retention = forever;
  uint64_t retention_bytes = UINT64_MAX;

  /// Empty for a stream that is sent its rows.
  std::string connector;
  Options options;

  /// With all its alterations.
  ast::CreateStream statement;

  /// How many fields of `input` a row has that goes by position.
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
  /// Its own, or that of the table which it inserts into.
  std::string name;
  std::string connector;
  ConnectorSignature::Takes takes{};
  Options options;
  /// For timestamps that it writes as text.
  TimeZone zone;

  /// The result that it follows. A sink with a query of its own runs `plan` as a view under its own name.
  Scan feed;
  std::optional<PhysicalPlan> plan;

  Shape shape;
  /// For one that takes upserts: the columns that tell rows apart. None if there is only one row, or if rows are only
  /// ever added and do not show their key.
  std::vector<size_t> key;
  /// A visible leaf that rises as rows expire, if there is one.
  std::optional<size_t> time;
  ExistingRows existing_rows = ExistingRows::unsaid;
  /// For each column, whether the query can give NULL there.
  std::vector<bool> may_be_null;

  bool has_unkeyed_rows() const { return key.empty() && !shape.full_key().empty(); }
  /// Whether its target cannot tell one row from another, so that a row which is written twice is there twice.
  bool appends() const {
    return takes == ConnectorSignature::Takes::appends ||
           (takes == ConnectorSignature::Takes::upserts && has_unkeyed_rows());
  }
};

}  // namespace weir
