#pragma once

#include "planner/options.h"
#include "planner/physical_plan.h"
#include "planner/settings.h"
#include "planner/text_rules.h"

namespace weir {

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
  /// The columns that input supplies: all but the computed ones.
  Schema input;
  /// Leaves of `input`.
  std::vector<size_t> not_null;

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
};

struct ViewDefinition {
  ast::QueryPtr query;
  /// Set for a materialized view.
  std::optional<PhysicalPlan> plan;
};

struct SinkDefinition {
  std::string name;
  std::string connector;
  Options options;

  /// The result that it follows. A sink with a query of its own runs `plan` as a view under its own name.
  Scan feed;
  std::optional<PhysicalPlan> plan;

  Shape shape;
  /// The visible leaves that tell rows apart. None where rows are only ever added, or there is only one.
  std::vector<size_t> key;
  /// A visible leaf that rises as rows expire, if there is one.
  std::optional<size_t> time;
};

}  // namespace weir
