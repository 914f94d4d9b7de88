#pragma once

#include <string>
#include <vector>

#include "client/subscription.h"
#include "executor/runtime/engine_options.h"
#include "parser/parser.h"
#include "server/cli/printer.h"
#include "server/server_options.h"

namespace weir {

struct RunOptions {
  std::vector<std::string> files;
  std::optional<std::string> sql;
  OutputFormat format = OutputFormat::table;
  bool changelog = false;
  EngineOptions engine;
};

struct ServeOptions {
  std::string data = "weir-data";
  std::string listen = "127.0.0.1:7878";
  std::optional<std::string> init;
  std::vector<std::string> files;
  ServerOptions server;
  /// The data folder and the paths in here are unset. `serve` fills them in from `data` and `files`.
  EngineOptions engine;
};

struct ShellOptions {
  client::Options server;
  std::optional<std::string> sql;
  std::string format = "table";
};

struct SendOptions {
  client::Options server;
  std::string stream;
  std::vector<std::string> files;
  std::string partition;
  Duration patience = std::chrono::minutes{1};
};

struct WatchOptions {
  client::Options server;
  std::string view_or_sql;
  client::Target target;
  bool prints_changes = false;
};

struct TokenOptions {
  std::string claims;
  std::string key;
  Duration lifetime = std::chrono::hours{1};
};

struct FlinkOptions {
  std::string script;
  std::string cluster;
  /// Zero leaves the parallelism to Flink's settings.
  size_t parallelism = 0;
  Duration checkpoint_interval = std::chrono::seconds{2};
  std::string restore;
  bool waits = false;
  client::Options server;
  /// If set, the job sends its rows with this token instead of `server.token`.
  std::string ingest_token;

  std::string job;
  std::string savepoint;
};

inline constexpr const char* version_text = "weir " WEIR_VERSION;

// Each function below throws a UserError or a client::Error if it fails.

/// Reads a file, or standard input for `-`. It stops reading once it has more than `limit` bytes, and the parser then
/// refuses the text.
std::string read_script(const std::string& path, size_t limit);

void run_command_line(int argc, char** argv);

void run_command(const RunOptions& options);
void serve_command(const ServeOptions& options);
/// The demo uses only `given.listen` and `given.server`.
void demo_command(const ServeOptions& given);
void shell_command(const ShellOptions& options);
void send_command(const SendOptions& options);
void watch_command(const WatchOptions& options);
void token_command(const TokenOptions& options);
void flink_export_command(const FlinkOptions& options);
void flink_run_command(const FlinkOptions& options);
void flink_stop_command(const FlinkOptions& options);

/// Runs `init` and serves until a signal comes. `greet` gets the URL once the server is ready.
void serve(const ServeOptions& options, const std::string& init, const std::function<void(const std::string&)>& greet);

}  // namespace weir
