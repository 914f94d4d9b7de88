// The commands and their flags.

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "parser/value/interval_text.h"
#include "parser/value/size_text.h"
#include "server/cli/commands.h"

namespace weir {
namespace {

constexpr size_t gibibyte = size_t{1} << 30U;

template <class Number>
CLI::Option* add_size_option(CLI::App& command, const std::string& name, Number& bytes,
                             const std::string& description) {
  const auto set = [name, &bytes](const std::string& text) {
    bytes = parse_size(text).value_or(0);
    if (bytes == 0) throw CLI::ValidationError(name, "it must be a size such as 512MiB or 4GiB");
  };
  return command.add_option_function<std::string>(name, set, description)->type_name("SIZE");
}

CLI::Option* add_duration_option(CLI::App& command, const std::string& name, Duration& duration,
                                 const std::string& description) {
  const auto set = [name, &duration](const std::string& text) {
    const std::optional<Duration> parsed = parse_duration(text);
    if (!parsed) throw CLI::ValidationError(name, "it must be a duration such as 30s or 5min");
    duration = *parsed;
  };
  return command.add_option_function<std::string>(name, set, description)->type_name("D");
}

template <class Text>
CLI::Option* add_text_option(CLI::App& command, const std::string& name, std::optional<Text>& value,
                             const std::string& description) {
  return command.add_option_function<std::string>(
      name, [&value](const std::string& text) { value = text; }, description);
}

void add_engine_options(CLI::App& command, EngineOptions& options) {
  command.add_option("--threads", options.threads, "Threads to compute on (default: one a core)")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
  add_size_option(command, "--memory", options.memory_bytes,
                  "State beyond this, such as 512MiB, goes to disk (default: half of the memory)");
  add_size_option(command, "--state-limit", options.state_limit,
                  "A view with more state and rows than this stops (default: 32GiB)");
}

void add_count_option(CLI::App& command, const std::string& name, size_t& count, size_t most,
                      const std::string& description) {
  command.add_option(name, count, fmt::format("{} (default: {})", description, count))
      ->check(CLI::Range(size_t{1}, most).description(""))
      ->type_name("N")
      ->group("Limits");
}

void add_size_limit(CLI::App& command, const std::string& name, size_t& bytes, size_t most,
                    const std::string& description) {
  const auto fits = [most](const std::string& text) {
    return parse_size(text) > most ? "it can be at most " + size_text(most) : "";
  };
  add_size_option(command, name, bytes, fmt::format("{} (default: {})", description, size_text(bytes)))
      ->check(fits)
      ->group("Limits");
}

void add_limit_options(CLI::App& command, Limits& limits) {
  add_size_limit(command, "--max-sql-size", limits.sql_bytes, gibibyte, "Of one script");
  add_count_option(command, "--max-sql-nesting", limits.sql_nesting, Limits::most_nesting, "Levels of SQL");
  add_count_option(command, "--max-json-nesting", limits.json_nesting, Limits::most_nesting, "Levels of a row of JSON");
  add_size_limit(command, "--max-row-size", limits.row_bytes, gibibyte, "Of one row's text");
  add_count_option(command, "--max-windows-per-row", limits.windows_per_row, INT32_MAX,
                   "A window's size over its slide");
}

void add_server_limit_options(CLI::App& command, ServeOptions& options) {
  Limits& limits = options.engine.limits;
  ServerOptions& server = options.server;
  add_size_limit(command, "--max-body-size", limits.body_bytes, gibibyte, "Of one request's rows, unpacked");
  add_size_limit(command, "--max-message-size", server.message_bytes, gibibyte, "Of one WebSocket message");
  add_size_limit(command, "--max-subscriber-queue", limits.subscriber_queue_bytes, 1024 * gibibyte,
                 "A subscriber that is further behind gets a reset");
  add_size_limit(command, "--max-in-flight", server.bytes_in_flight, 1024 * gibibyte,
                 "Of all requests that are under way");
  add_count_option(command, "--max-connections", server.connections, INT32_MAX, "Open at once");
  const auto is_sensible = [](const std::string& text) {
    return parse_duration(text) == Duration{} || parse_duration(text) > std::chrono::days{1}
               ? "it must be positive, and at most a day"
               : "";
  };
  add_duration_option(command, "--timeout", server.timeout,
                      "For a client that is silent or slow, and for rows that wait for views (default: 75s)")
      ->check(is_sensible)
      ->group("Limits");
}

void add_scope_limit_options(CLI::App& command, ScopeLimits& limits) {
  const auto is_positive = [](const std::string& text) {
    return parse_duration(text) == Duration{} ? "it must be positive" : "";
  };
  add_duration_option(command, "--scope-time", limits.time, "For one query of a scoped token (default: 10s)")
      ->check(is_positive)
      ->group("Limits");
  add_size_limit(command, "--scope-memory", limits.memory_bytes, 1024 * gibibyte, "For all queries of one scope");
  add_count_option(command, "--scope-requests", limits.requests, INT32_MAX, "HTTP requests of one scope at once");
  add_count_option(command, "--scope-subscriptions", limits.subscriptions, INT32_MAX, "Of one scope");
  add_count_option(command, "--scope-rows", limits.rows_a_second, INT32_MAX, "That one scope may send a second");
}

/// Tokens are in the environment, since a flag would show them to every user of the machine.
std::string token_in(const char* variable) {
  const char* token = std::getenv(variable);
  return token != nullptr ? token : "";
}

void add_access_options(CLI::App& command, ServeOptions& options) {
  command
      .add_option("--listen", options.listen,
                  "Any but a loopback address needs WEIR_TOKEN; port 0 picks a free one (default: 127.0.0.1:7878)")
      ->type_name("HOST:PORT");
  command.add_option("--allow-origin", options.server.origins, "A site whose pages may use the server; repeatable")
      ->type_name("URL");
  options.server.tokens = {token_in("WEIR_TOKEN"),
                           token_in("WEIR_READ_TOKEN"),
                           token_in("WEIR_INGEST_TOKEN"),
                           {token_in("WEIR_SIGNING_KEY"), token_in("WEIR_SIGNING_KEY_OLD")}};
  CLI::Option* certificate =
      command.add_option("--tls-cert", options.server.tls_certificate,
                         "A certificate in PEM; all connections then need TLS, and SIGHUP reads it again");
  CLI::Option* key = command.add_option("--tls-key", options.server.tls_key, "Its private key");
  certificate->type_name("FILE")->check(CLI::ExistingFile.description(""))->needs(key);
  key->type_name("FILE")->needs(certificate);
}

void add_run_command(CLI::App& app, RunOptions& options) {
  CLI::App& run = *app.add_subcommand("run", "Run SQL scripts in this process, with no server and no data folder");
  run.add_option("files", options.files, "Scripts to run in order; - is standard input")->type_name("FILE.sql");
  add_text_option(run, "-c,--command", options.sql, "SQL to run, after any files")->type_name("SQL");
  run.add_option_function<std::string>(
         "--format",
         [&options](const std::string& name) {
           options.format = name == "csv"     ? OutputFormat::csv
                            : name == "excel" ? OutputFormat::excel
                            : name == "json"  ? OutputFormat::json
                                              : OutputFormat::table;
         },
         "How to print rows (default: table)")
      ->check(CLI::IsMember({"table", "csv", "json", "excel"}))
      ->type_name("");
  run.add_flag("--changelog", options.changelog, "Print every change as a line of JSON, in place of the final rows");
  add_engine_options(run, options.engine);
  add_limit_options(run, options.engine.limits);
  run.footer("Example:\n  weir run schema.sql -c 'SELECT * FROM spend' --format csv");
  run.callback([&options] { run_command(options); });
}

void add_serve_command(CLI::App& app, ServeOptions& options) {
  CLI::App& serve = *app.add_subcommand("serve", "Start a server for clients of HTTP, WebSocket and PostgreSQL");
  serve.add_option("--data", options.data, "The data folder (default: ./weir-data)")->type_name("DIR");
  add_access_options(serve, options);
  serve
      .add_option("--files", options.files,
                  "A folder whose files SQL may name; repeatable (default: the current folder)")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
  add_text_option(serve, "--init", options.init,
                  "A script to run at every start; what it has already made is left alone")
      ->type_name("FILE.sql");
  add_engine_options(serve, options.engine);
  add_duration_option(serve, "--checkpoint-interval", options.engine.checkpoint_interval,
                      "How often to take a checkpoint (default: 10s)");
  add_text_option(serve, "--restore", options.engine.restore_from,
                  "Fill an empty data folder from this savepoint, or the latest scheduled one there")
      ->type_name("SAVEPOINT");
  CLI::Option* savepoints = add_text_option(serve, "--savepoint-to", options.engine.savepoint_folder,
                                            "Keep the latest three savepoints in this folder, or at s3://BUCKET/PREFIX")
                                ->type_name("DIR");
  add_duration_option(serve, "--savepoint-interval", options.engine.savepoint_interval,
                      "How often to take one (default: 1h)")
      ->needs(savepoints);
  serve.add_flag("--drill", options.engine.is_drill, "Write to no sink and follow no source, to try out a restore")
      ->excludes(savepoints);
  serve
      .add_option("--s3-endpoint", options.engine.s3_endpoint,
                  "For S3 elsewhere than at AWS (default: AWS_ENDPOINT_URL)")
      ->type_name("URL");
  add_limit_options(serve, options.engine.limits);
  add_server_limit_options(serve, options);
  add_scope_limit_options(serve, options.engine.scope_limits);
  serve.footer(
      "With WEIR_TOKEN set, clients need it, or WEIR_READ_TOKEN to read, or WEIR_INGEST_TOKEN to send rows.\n"
      "With WEIR_SIGNING_KEY too, it takes scoped tokens; see weir token.\n\n"
      "Example:\n  weir serve --data /var/lib/weir --listen 127.0.0.1:7878");
  serve.callback([&options] { serve_command(options); });
}

void add_demo_command(CLI::App& app, ServeOptions& options) {
  CLI::App& demo = *app.add_subcommand("demo", "Start a server with generated ad clicks and a live dashboard");
  add_access_options(demo, options);
  demo.footer("Example:\n  weir demo --listen 127.0.0.1:8080");
  demo.callback([&options] { demo_command(options); });
}

CLI::App& add_client_command(CLI::App& app, const std::string& name, const std::string& description,
                             client::Options& server) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_option("--url", server.url, "The server (default: http://127.0.0.1:7878)")
      ->envname("WEIR_URL")
      ->type_name("URL");
  server.token = token_in("WEIR_TOKEN");
  return command;
}

void add_shell_command(CLI::App& app, ShellOptions& options) {
  CLI::App& shell =
      add_client_command(app, "shell", "Type SQL to a server, or run it from -c or standard input", options.server);
  add_text_option(shell, "-c,--command", options.sql, "SQL to run, in place of reading it")->type_name("SQL");
  shell.add_option("--format", options.format, "How to print rows (default: table)")
      ->check(CLI::IsMember({"table", "record", "csv", "json", "excel"}))
      ->type_name("");
  shell.footer("Example:\n  weir shell -c 'SELECT * FROM sys.views' --format record");
  shell.callback([&options] { shell_command(options); });
}

void add_send_command(CLI::App& app, SendOptions& options) {
  CLI::App& send = add_client_command(app, "send", "Send JSON or CSV of any size to a server's stream", options.server);
  send.add_option("stream", options.stream, "Its name")->required()->type_name("STREAM");
  send.add_option("files", options.files, "Files or folders to send in order; - or none is standard input")
      ->type_name("FILE");
  send.add_option("--partition", options.partition, "The partition whose watermark the rows move")->type_name("NAME");
  add_duration_option(send, "--retry-for", options.patience,
                      "How long to try a batch again while the server is away (default: 1min)");
  send.footer("Example:\n  tail -F clicks.jsonl | weir send clicks");
  send.callback([&options] { send_command(options); });
}

void add_watch_command(CLI::App& app, WatchOptions& options) {
  CLI::App& watch = add_client_command(
      app, "watch", "Follow a view or a query: as a live table, or into a pipe as JSON Lines", options.server);
  watch.add_option("target", options.view_or_sql, "A view, a stream, LATE(view) or a SELECT")
      ->required()
      ->type_name("VIEW-or-SQL");
  watch
      .add_option("--last", options.target.last,
                  "Keep only windows that end within this long of the watermark, such as 1h")
      ->type_name("D");
  watch.add_flag("--from-now", options.target.from_now, "Skip the rows that a stream already has");
  watch.add_flag("--changelog", options.prints_changes, "Print every change as a line of JSON, also on a terminal");
  watch.footer("Example:\n  weir watch spend --last 10min | jq .row");
  watch.callback([&options] { watch_command(options); });
}

void add_token_command(CLI::App& app, TokenOptions& options) {
  CLI::App& token = *app.add_subcommand("token", "Print a scoped token, signed with WEIR_SIGNING_KEY");
  token.add_option("claims", options.claims, "What it may read and send")->required()->type_name("JSON");
  add_duration_option(token, "--expires-in", options.lifetime, "Unless the claims have an exp (default: 1h)");
  options.key = token_in("WEIR_SIGNING_KEY");
  token.footer(R"(Example:
  weir token '{"read": {"spend": {"tenant": "acme"}}}' --expires-in 15min)");
  token.callback([&options] { token_command(options); });
}

void add_flink_commands(CLI::App& app, FlinkOptions& options) {
  CLI::App& flink =
      *app.add_subcommand("flink", "Run a script on an Apache Flink cluster, when one machine is too small");
  flink.require_subcommand(1);
  const auto add_script = [&](CLI::App& command) {
    command.add_option("file", options.script, "The script; - is standard input")->required()->type_name("FILE.sql");
  };
  const auto add_cluster = [&](CLI::App& command) {
    command.add_option("--cluster", options.cluster, "Flink's REST interface")->required()->type_name("HOST:PORT");
  };

  CLI::App& exporting = *flink.add_subcommand("export", "Print Flink SQL with the same meaning");
  add_script(exporting);
  exporting.footer("Example:\n  weir flink export ads.sql");
  exporting.callback([&options] { flink_export_command(options); });

  CLI::App& run = add_client_command(
      flink, "run", "Submit a script, whose views flow back to a Weir server, and print the job's id", options.server);
  add_script(run);
  add_cluster(run);
  run.add_option("--parallelism", options.parallelism, "Tasks for each step (default: Flink's)")
      ->check(CLI::Range(1, 32768).description(""))
      ->type_name("N");
  add_duration_option(run, "--checkpoint-interval", options.checkpoint_interval,
                      "How often changes are saved and then flow back (default: 2s)");
  run.add_option("--restore", options.restore, "Go on from the savepoint that weir flink stop has printed")
      ->type_name("PATH");
  run.add_flag("--wait", options.waits, "Return only when the job has finished");
  options.ingest_token = token_in("WEIR_INGEST_TOKEN");
  run.footer(
      "It needs a JDK, and Flink 2 in FLINK_HOME.\n\nExample:\n  weir flink run ads.sql --cluster flink:8081 "
      "--parallelism 8 --url http://weir:7878");
  run.callback([&options] { flink_run_command(options); });

  CLI::App& stop = *flink.add_subcommand("stop", "Stop a job with a savepoint, and print that savepoint's path");
  stop.add_option("job", options.job, "Its id")->required()->type_name("JOB");
  add_cluster(stop);
  stop.add_option("--savepoint", options.savepoint, "A folder that every machine of the cluster reaches")
      ->required()
      ->type_name("PATH");
  stop.footer("Example:\n  weir flink stop $JOB --cluster flink:8081 --savepoint s3://backups/flink");
  stop.callback([&options] { flink_stop_command(options); });
  flink.footer("Example:\n  weir flink export ads.sql");
}

}  // namespace

void run_command_line(int argc, char** argv) {
  RunOptions run;
  ServeOptions serve;
  ShellOptions shell;
  SendOptions send;
  WatchOptions watch;
  TokenOptions token;
  FlinkOptions flink;
  CLI::App app("Weir: streaming SQL in one binary", "weir");
  app.set_version_flag("--version", version_text);
  app.require_subcommand(0, 1);
  add_run_command(app, run);
  add_serve_command(app, serve);
  add_shell_command(app, shell);
  add_send_command(app, send);
  add_watch_command(app, watch);
  add_demo_command(app, serve);
  add_token_command(app, token);
  add_flink_commands(app, flink);
  app.footer("Example:\n  weir demo\n\nweir COMMAND --help tells more.");
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) client::print(app.help());
  } catch (const CLI::Success& answered) {
    app.exit(answered);
  } catch (const CLI::ParseError& error) {
    throw UserError(ErrorCode::invalid, error.what(), {}, "see weir --help");
  }
}

}  // namespace weir
