#pragma once

#include "planner/flink/sources.h"

namespace weir::flink {

/// What the caller must supply, because the planner reads no files, clock or environment.
struct Surroundings {
  /// Where relative paths start.
  std::string folder;
  Instant now;
  /// `sample` and `infer` take the options of a `filesystem` stream. `sample` returns nothing if the files cannot be
  /// read here.
  std::function<std::optional<FileSample>(const Options&)> sample;
  std::function<InferredInput(const Options&)> infer;
  /// Replaces each `${NAME}` in a stream's options, because Flink does not read environment variables.
  std::function<Options(const Options&)> read_variables;
};

/// A materialized view, or the query of a sink, as it flows back to a Weir server.
struct Result {
  std::string name;
  /// The `CREATE TABLE` that receives the rows in Weir. It must run in the zone UTC.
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

  // These members are only for a job that sends its results back to Weir.
  std::vector<Result> results;
  /// Weir SQL that creates the script's sinks on the tables of `results`.
  std::vector<std::string> sinks;
};

/// Binds a script, and writes Flink SQL from its plans. Throws a UserError for an error in the script, and for anything
/// that Flink cannot do.
Job write_job(const std::string& script, Builtins builtins, const Surroundings& surroundings, bool flows_back);

}  // namespace weir::flink
