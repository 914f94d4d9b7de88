#pragma once

#include <functional>

#include "executor/recovery/checkpointer.h"
#include "executor/session/refusals.h"
#include "executor/session/running_queries.h"
#include "executor/session/sys/system_tables.h"

namespace weir::sys {

/// The parts of the engine that the system tables describe.
struct Sources {
  Registry& registry;
  const Checkpointer& checkpointer;
  RunningQueries& queries;
  size_t threads = 1;
  const Settings* settings = nullptr;
  const Refusals* refusals = nullptr;
};

using Table = std::vector<std::vector<Value>>;

/// Gives the rows of a large table a page at a time. An empty page is the end.
using Pages = std::function<Table()>;

struct SystemTable {
  std::string name;
  std::variant<std::function<Table(const Sources&)>, Pages (*)(const Sources&)> rows;
  Schema columns;
  /// Whether the table counts streams' rows. Streams over files must then be read first.
  bool describes_streams = false;
  /// If this is false, any thread may read the table, even while the apply thread is busy.
  bool needs_registry = true;
};

/// Each of these has a file of its own. To add tables, add a file and a line to the list in system_tables.cpp.
std::vector<SystemTable> catalog_tables();
std::vector<SystemTable> dataflow_tables();
std::vector<SystemTable> postgres_tables();
std::vector<SystemTable> status_tables();

/// The columns of a stream, a view or a sink.
Schema schema_of(const CatalogEntry& entry, const Catalog& catalog);

inline Field text_column(std::string name) { return {std::move(name), {TypeKind::string}}; }
inline Field count_column(std::string name) { return {std::move(name), {TypeKind::bigint}}; }
inline Field flag_column(std::string name) { return {std::move(name), {TypeKind::boolean}}; }
inline Field time_column(std::string name, int precision = 6) {
  return {std::move(name), SqlType::timestamp(precision)};
}

inline Value count(uint64_t value) { return static_cast<int64_t>(value); }
inline Value flag(bool value) { return int64_t{value ? 1 : 0}; }

/// Converts a watermark for display. It is NULL before the first row, and the last moment of the year 9999 once the
/// input has ended.
inline Value watermark(Instant time) {
  return time == start_of_time ? Value{} : micros_of(std::clamp(time, earliest_timestamp, latest_timestamp));
}

}  // namespace weir::sys
