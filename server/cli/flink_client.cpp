#include "server/cli/flink_client.h"

#include <fmt/core.h>

#include <fstream>

#include "parser/user_error.h"
#include "parser/value/text.h"
#include "planner/flink/spelling.h"
#include "server/cli/child_process.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

fs::path flink_home() {
  const char* home = std::getenv("FLINK_HOME");
  std::error_code ignored;
  for (const fs::directory_entry& jar :
       home != nullptr ? fs::directory_iterator(fs::path(home) / "lib", ignored) : fs::directory_iterator()) {
    if (jar.path().filename().string().starts_with("flink-dist-2.")) return fs::absolute(home);
  }
  throw UserError(
      ErrorCode::invalid,
      home == nullptr ? "FLINK_HOME is not set" : fmt::format("FLINK_HOME, '{}', has no lib/flink-dist-2.*.jar", home),
      {},
      "unpack the cluster's version of Apache Flink 2 from https://flink.apache.org/downloads/, and set FLINK_HOME to "
      "that folder");
}

ChildResult run_java_tool(std::vector<std::string> arguments, const std::string& input = {}) {
  if (const char* home = std::getenv("JAVA_HOME"); home != nullptr && *home != 0)
    arguments[0] = fs::path(home) / "bin" / arguments[0];
  std::optional<ChildResult> result = run_child(arguments, input);
  if (!result)
    throw UserError(ErrorCode::invalid, fmt::format("cannot run '{}'", arguments[0]), {},
                    "install a JDK 17 or later, such as Debian's default-jdk-headless, or set JAVA_HOME");
  return std::move(*result);
}

/// The rest of the line that starts with `word`.
std::string said(const std::string& output, const std::string& word) {
  const size_t at = ('\n' + output).rfind('\n' + word + ' ');
  return at == std::string::npos ? ""
                                 : output.substr(at + word.size() + 1, output.find('\n', at) - at - word.size() - 1);
}

}  // namespace

FlinkClient::FlinkClient() : home_(flink_home()) {
  const fs::path classes = folder_.path() / "classes";
  fs::create_directories(classes / "META-INF/services");
  std::ofstream(classes / "META-INF/services/org.apache.flink.table.factories.Factory") << "weir.flink.TableFactory\n";
  std::vector<std::string> compile{"javac", "-proc:none", "--release", "17", "-d", classes, "-cp", home_ / "lib/*"};
  for (const auto& [name, text] : flink_client_files())
    std::ofstream(compile.emplace_back(folder_.path() / name)) << text;
  for (const std::vector<std::string>& command :
       {compile, {"jar", "cf", folder_.path() / "weir.jar", "-C", classes, "."}}) {
    if (const ChildResult result = run_java_tool(command); !result.has_succeeded) {
      throw UserError(ErrorCode::invalid,
                      fmt::format("the Flink client cannot be built against '{}': {}", home_.string(),
                                  result.output.substr(0, result.output.find('\n'))),
                      {}, "it needs a JDK 17 or later, and Flink 2");
    }
  }
}

std::string FlinkClient::submit(std::vector<std::string> statements) const {
  const std::string jar = folder_.path() / "weir.jar";
  statements.insert(statements.begin(), "SET 'pipeline.jars' = " + flink::string("file://" + jar));
  const ChildResult result = run_java_tool(
      {"java", "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=OFF", "--add-opens=java.base/java.util=ALL-UNNAMED",
       "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", (home_ / "lib/*").string() + ':' + jar,
       "weir.flink.Submit", fs::exists(home_ / "conf/config.yaml") ? home_ / "conf" : ""},
      joined(statements, std::string_view("\0", 1)));
  if (result.has_succeeded) return said(result.output, "job");
  const std::string cause = said(result.output, "error");
  throw UserError(ErrorCode::invalid,
                  "Flink refused the job: " + (cause.empty() ? std::string(trimmed(result.output)) : cause));
}

}  // namespace weir
