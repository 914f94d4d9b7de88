#pragma once

#include "planner/flink/sources.h"

namespace weir::flink {

/// What the planner cannot see for itself.
struct Surroundings {
  /// Where relative paths start.
  std::string folder;
  Instant now;
  /// These take the options of a `filesystem` stream. There is no sample of files that are not at hand.
  std::function<std::optional<FileSample>(const Options&)> sample;
  std::function<InferredInput(const Options&)> infer;
  /// Gives the options of a Kafka stream as Flink is to have them, which reads no `${NAME}` itself.
  std::function<Options(const Options&)> read_variables;
};

/// A materialized view, or the query of a sink, as it flows back to a Weir server.
struct Result {
  std::string name;
  /// Weir's `CREATE TABLE` for it, which is to run in UTC.
  std::string table;
  bool has_key = false;
  /// Flink's `SELECT` of two strings: one that tells the rows apart, and the row as JSON.
  std::string select;
};

struct Job {
  /// Flink SQL: settings, tables and views. Each materialized view is a view of its name.
  std::vector<std::string> statements;
  /// The script's own `SELECT`s, in Flink SQL.
  std::vector<std::string> selects;
  std::vector<std::string> notices;

  // Only for a job that flows back.
  std::vector<Result> results;
  /// Weir SQL that makes the script's sinks on those tables.
  std::vector<std::string> sinks;
};

/// Binds a script, and writes Flink SQL from its plans. Throws a UserError with its
/// place, also for what Flink cannot do.
Job write_job(const std::string& script, Builtins builtins, const Surroundings& surroundings, bool flows_back);

}  // namespace weir::flink
