#include <fmt/core.h>

#include "client/replies.h"
#include "client/terminal/screen.h"
#include "executor/aggregate/accumulators.h"
#include "executor/connector/connectors.h"
#include "executor/connector/variables.h"
#include "executor/expression/functions.h"
#include "executor/format/unpacking.h"
#include "executor/session/sys/system_tables.h"
#include "parser/parser.h"
#include "planner/flink/job.h"
#include "planner/flink/spelling.h"
#include "server/cli/commands.h"
#include "server/cli/flink_client.h"
#include "server/cli/flink_cluster.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

std::optional<flink::FileSample> sample_of(const Options& options) try {
  const std::shared_ptr<FileSystem> files = local_file_system();
  const std::vector<fs::path> paths = files->list(fs::absolute(options.required("path")));
  if (paths.empty()) return std::nullopt;
  TextRules rules = bind_text_rules(options);
  std::string start(size_t{256} << 10U, '\0');
  const size_t size = unpack(files->open(paths[0]), rules, paths[0]).file->read(0, start);
  rules.encoding.clear();
  start.resize(size < start.size() ? size : start.rfind('\n') + 1);
  InlineRunner runner;
  return flink::FileSample{infer_input(
                               {paths[0]}, [&](const std::string&) { return file_of(start); }, {rules, {}}, runner),
                           paths.size()};
} catch (const UserError&) {
  return std::nullopt;
}

flink::Job job_of(const FlinkOptions& options, bool flows_back) {
  const PathPolicy paths{fs::current_path()};
  const Instant now = SystemClock().now();
  const auto infer = [&](const Options& file) {
    InlineRunner runner;
    return Connectors(local_file_system(), std::nullopt)
        .make_probe(file, paths, now)({bind_text_rules(file), {}}, runner);
  };
  flink::Job job =
      flink::write_job(read_script(options.script, Limits{}.sql_bytes),
                       {function_signatures(), aggregate_signatures(), connector_signatures(), system_table_schemas()},
                       {paths.base, now, sample_of, infer,
                        [flows_back](const Options& given) { return flows_back ? with_variables(given) : given; }},
                       flows_back);
  std::ranges::for_each(job.notices, client::print_notice);
  return job;
}

std::string as_url(const std::string& path) {
  return path.find(":/") != std::string::npos ? path : "file://" + fs::absolute(path).lexically_normal().string();
}

/// One that is there must be the same, since the job would otherwise fail or its rows mean something else.
void prepare_table(client::Client& server, const flink::Result& result, bool goes_on) {
  const std::string name = quoted_with('`', result.name);
  const std::vector<client::Result> replies =
      server.query(fmt::format("{0}; SHOW CREATE {1}; SELECT COUNT(*) AS n FROM {1}", result.table, name));
  if (!say_the_same(replies.at(1).rows.at(0)["sql"].text, result.table)) {
    throw UserError(ErrorCode::already_exists,
                    fmt::format("the server has something else that is called {}", shown(result.name)), {},
                    "drop that, or give the view another name");
  }
  if (const std::string& rows = replies.at(2).rows.at(0)["n"].text; rows != "0" && !goes_on) {
    client::print_notice(
        fmt::format("{} has {} from an earlier job, which {}; drop it first to start with none", shown(result.name),
                    counted(std::stoull(rows), "row"),
                    result.has_key ? "stay unless this one replaces them" : "stay beside those of this one"));
  }
}

std::vector<std::string> statements_for(const flink::Job& job, const FlinkOptions& options, const Url& cluster) {
  std::vector<std::string> statements;
  const auto set = [&](std::string_view key, const std::string& value) {
    statements.push_back(fmt::format("SET '{}' = {}", key, flink::string(value)));
  };
  set("pipeline.name", "weir " + fs::path(options.script).filename().string());
  set("execution.checkpointing.interval",
      fmt::format("{} ms", std::chrono::ceil<std::chrono::milliseconds>(options.checkpoint_interval).count()));
  // Operators keep their names at any parallelism, and each key reaches Weir from one task.
  set("table.exec.uid.generation", "ALWAYS");
  set("table.exec.sink.keyed-shuffle", "FORCE");
  statements.insert(statements.end(), job.statements.begin(), job.statements.end());
  set("execution.target", "remote");
  set("rest.address", cluster.host);
  set("rest.port", cluster.port);
  if (options.parallelism > 0) set("parallelism.default", std::to_string(options.parallelism));
  if (!options.restore.empty()) set("execution.state-recovery.path", as_url(options.restore));

  std::string inserts;
  const auto [host, port, has_tls] = client::address_of(options.server.url);
  const std::string server = fmt::format("{}://{}:{}", has_tls ? "https" : "http",
                                         host.find(':') == std::string::npos ? host : '[' + host + ']', port);
  const char* const ca_file = has_tls ? std::getenv("WEIR_CA_FILE") : nullptr;
  const std::string authorities = ca_file != nullptr && *ca_file != '\0' ? read_script(ca_file, SIZE_MAX) : "";
  for (const flink::Result& result : job.results) {
    const std::string table = flink::name(result.name + "$weir");
    statements.push_back(
        fmt::format("CREATE TABLE {} (`key` STRING, `row` STRING{}) WITH ('connector' = 'weir', 'url' = {}, 'secret' = "
                    "{}, 'authorities' = {})",
                    table, result.has_key ? ", PRIMARY KEY (`key`) NOT ENFORCED" : "",
                    flink::string(server + "/v1/streams/" + percent_encoded(result.name)),
                    flink::string(options.ingest_token.empty() ? options.server.token : options.ingest_token),
                    flink::string(authorities)));
    inserts += fmt::format("INSERT INTO {} {};\n", table, result.select);
  }
  statements.push_back("EXECUTE STATEMENT SET BEGIN\n" + inserts + "END");
  return statements;
}

}  // namespace

void flink_export_command(const FlinkOptions& options) {
  const flink::Job job = job_of(options, false);
  std::string text;
  for (const std::vector<std::string>* statements : {&job.statements, &job.selects}) {
    for (const std::string& statement : *statements) text += (text.empty() ? "" : "\n") + statement + ";\n";
  }
  if (text.find("${") != std::string::npos)
    client::print_notice("Flink does not read ${…} from the environment; weir flink run does so for it");
  client::print(text);
}

void flink_run_command(const FlinkOptions& options) {
  const flink::Job job = job_of(options, true);
  if (job.results.empty())
    throw UserError(ErrorCode::invalid, "the script has no materialized view or sink, so there is nothing to run");
  FlinkCluster cluster(options.cluster);
  const std::vector<std::string> statements = statements_for(job, options, cluster.url());
  const FlinkClient java;
  if (const size_t slots = cluster.free_slots(); slots < std::max<size_t>(options.parallelism, 1))
    client::print_notice(fmt::format("the cluster has {}, so the job waits for more", counted(slots, "free slot")));

  const auto sets_folder = [](const std::string& statement) {
    return statement.starts_with("SET 'execution.checkpointing.dir'");
  };
  if (!cluster.has_checkpoint_folder() && std::ranges::none_of(statements, sets_folder))
    client::print_notice(
        "the cluster has no 'execution.checkpointing.dir', so the job fails once a task has 5 MB of state; SET one in "
        "the script");

  client::Client server(options.server);
  for (const flink::Result& result : job.results) prepare_table(server, result, !options.restore.empty());
  for (const std::string& sink : job.sinks)
    std::ranges::for_each(server.query(sink).back().notices, client::print_notice);

  const std::string id = java.submit(statements);
  client::print(id + '\n');
  cluster.await(id, options.waits);
}

void flink_stop_command(const FlinkOptions& options) {
  client::print(FlinkCluster(options.cluster).stop(options.job, as_url(options.savepoint)) + '\n');
}

}  // namespace weir
