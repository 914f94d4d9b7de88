#include "server/cli/flink_cluster.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "parser/user_error.h"
#include "parser/value/text.h"

namespace weir {
namespace {

using client::Json;

constexpr std::chrono::milliseconds poll_interval{250};

/// The innermost cause in a Java stack trace.
std::string cause_in(std::string_view trace) {
  constexpr std::string_view sign = "Caused by: ";
  if (const size_t at = trace.rfind(sign); at != std::string_view::npos) trace.remove_prefix(at + sign.size());
  return std::string(trace.substr(0, trace.find('\n')));
}

}  // namespace

FlinkCluster::FlinkCluster(const std::string& address) {
  const std::optional<Url> url = Url::parse(address.starts_with("http://") ? address : "http://" + address);
  if (!url || url->port.empty() || url->path != "/")
    throw UserError(ErrorCode::invalid,
                    "--cluster must be the HOST:PORT of Flink's REST interface, such as localhost:8081");
  url_ = *url;
}

Json FlinkCluster::call(const std::string& path, const std::string& body) try {
  WebRequest request{body.empty() ? "GET" : "POST", url_.origin() + path, body, {"Content-Type: application/json"}};
  request.most_reply_bytes = size_t{64} << 20U;
  const WebResponse response = client_.send(request);
  Json reply = Json::parse(response.body);
  if (response.is_success()) return reply;
  throw UserError(
      ErrorCode::invalid,
      "Flink says: " + cause_in(reply["errors"].items.empty() ? response.body : reply["errors"].items.back().text));
} catch (const std::invalid_argument&) {
  throw UserError(ErrorCode::io, url_.origin() + " does not answer as Flink does");
}

size_t FlinkCluster::free_slots() {
  return std::strtoul(call("/overview")["slots-available"].text.c_str(), nullptr, 10);
}

bool FlinkCluster::has_checkpoint_folder() {
  return std::ranges::any_of(call("/jobmanager/config").items, [](const Json& setting) {
    return setting["key"].text == "execution.checkpointing.dir" || setting["key"].text == "state.checkpoints.dir";
  });
}

void FlinkCluster::await(const std::string& job, bool to_its_end) {
  for (bool has_run = false;; std::this_thread::sleep_for(poll_interval)) {
    const Json about = call("/jobs/" + job);
    const std::string& state = about["state"].text;
    has_run = has_run || (state == "RUNNING" && std::ranges::all_of(about["vertices"].items, [](const Json& task) {
                            return task["status"].text == "RUNNING" || task["status"].text == "FINISHED";
                          }));
    if (state == "FINISHED" || (has_run && !to_its_end)) return;
    if (state == "CANCELED") throw UserError(ErrorCode::cancelled, fmt::format("the job {} was cancelled", job));
    const Json failures = call("/jobs/" + job + "/exceptions")["exceptionHistory"]["entries"];
    // Flink starts a job again for good, and a bad row would fail it each time.
    constexpr size_t most_failures = 3;
    if (state == "FAILED" || failures.items.size() >= most_failures) {
      throw UserError(
          ErrorCode::invalid,
          fmt::format("the job {} {}: {}", job,
                      state == "FAILED" ? "has failed" : "keeps failing, and Flink goes on trying it",
                      failures.items.empty() ? "see Flink's log" : cause_in(failures.items[0]["stacktrace"].text)));
    }
  }
}

std::string FlinkCluster::stop(const std::string& job, const std::string& folder) {
  if (job.size() != 32 || job.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw UserError(ErrorCode::invalid, shown(job) + " is not a job's id, which weir flink run prints");
  const std::string request = call("/jobs/" + job + "/stop", fmt::format(R"({{"drain":false,"targetDirectory":{}}})",
                                                                         Json::string(folder).dump()))["request-id"]
                                  .text;
  for (;; std::this_thread::sleep_for(poll_interval)) {
    const Json progress = call(fmt::format("/jobs/{}/savepoints/{}", job, request));
    if (progress["status"]["id"].text != "COMPLETED") continue;
    if (!progress["operation"]["location"].is_null()) return progress["operation"]["location"].text;
    const std::string trace = progress["operation"]["failure-cause"]["stack-trace"].text;
    std::string location;
    // A job can fail between its savepoint and its end. That savepoint is complete.
    if (!RE2::PartialMatch(trace, "A savepoint has been created at: (.*?), but the corresponding job", &location))
      throw UserError(ErrorCode::io, "Flink could not stop the job: " + cause_in(trace));
    std::cerr
        << "notice: the job failed after its savepoint was taken, so its last changes reach Weir when it is restored\n";
    return location;
  }
}

}  // namespace weir
