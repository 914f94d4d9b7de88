#include "server/http/metrics.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "server/wire.h"

namespace weir {
namespace {

struct Metric {
  std::string_view name;
  std::string_view help;
  /// An expression over a system table. A timestamp is given in seconds, and NULL not at all.
  std::string_view value{};
};

/// One query. Its first column is the value of `label`.
struct Subject {
  std::string_view label;
  std::string_view from;
  std::vector<Metric> metrics;
};

const std::vector<Subject>& subjects() {
  static const std::vector<Subject> all{
      {"stream",
       "sys.streams",
       {{"stream_rows_total", "Rows accepted.", "rows"},
        {"stream_duplicates_total", "Rows dropped as duplicates.", "duplicates"},
        {"stream_rejected_total", "Bad rows skipped.", "rejected"},
        {"stream_watermark_timestamp_seconds", "The watermark.", "watermark"},
        {"stream_retained_bytes", "Size of the retained rows.", "bytes"},
        {"stream_dedup_bytes", "Size of the remembered keys.", "dedup_bytes"},
        {"stream_held", "1 while its source needs you to act.", "status = 'held'"},
        {"stream_source_error", "1 while it has a last_error, as when its source cannot be reached.",
         "last_error IS NOT NULL"},
        {"stream_lag_bytes", "How much of its log PostgreSQL keeps for the stream's slot.", "lag_bytes"}}},
      {"view",
       "sys.views",
       {{"view_up", "1 unless the view has stopped or is held.", "status = 'running'"},
        {"view_held", "1 while an upgrade has left the view without state.", "status = 'held'"},
        {"view_rows_in_total", "Rows read.", "rows_in"},
        {"view_rows_out_total", "Rows emitted.", "rows_out"},
        {"view_late_rows_total", "Rows that came too late.", "late_rows"},
        {"view_expired_keys_total", "Keys that were forgotten because their state's lifetime had passed.",
         "expired_keys"},
        {"view_value_errors_total", "Values that became NULL because of an error.", "value_errors"},
        {"view_watermark_timestamp_seconds", "The watermark of its input.", "watermark"},
        {"view_state_bytes", "Size of its operators' state.", "state_bytes"},
        {"view_result_bytes", "Size of its rows.", "result_bytes"}}},
      {"sink",
       "sys.sinks",
       {{"sink_up", "1 while the sink is writing.", "status = 'running'"},
        {"sink_held", "1 while the sink writes nothing and waits for the user.", "status = 'held'"},
        {"sink_rows_written_total", "Changes written.", "rows_written"},
        {"sink_lag_rows", "Changes still to be written.", "lag_rows"}}},
      {"",
       "sys.checkpoints ORDER BY id DESC LIMIT 1",
       {{"checkpoint_timestamp_seconds", "When the last checkpoint was finished.", "finished_at"},
        {"checkpoint_duration_seconds", "How long it took.", "CAST(duration_ms AS DOUBLE) / 1000"},
        {"checkpoint_bytes", "How much it wrote.", "bytes"}}}};
  return all;
}

std::string heading(std::string_view name, std::string_view help, std::string_view type = {}) {
  if (type.empty()) type = name.ends_with("_total") ? "counter" : "gauge";
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

std::string labelled(std::string_view label, std::string_view value) {
  std::string text = fmt::format("{{{}=\"", label);
  for (const char c : value) text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text + "\"}";
}

std::string request_metrics(const Traffic& traffic) {
  constexpr std::string_view duration = "weir_http_request_duration_seconds";
  std::string counts = heading("weir_http_requests_total", "HTTP requests answered.");
  std::string times = heading(duration, "From a request's head to the start of its reply.", "histogram");
  for (const auto& [route, requests] : traffic.requests) {
    uint64_t total = 0;
    for (const auto& [status, count] : requests.by_status) {
      counts += fmt::format("weir_http_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", route, status, count);
      total += count;
    }
    for (size_t i = 0; i < requests.within.size(); ++i)
      times += fmt::format("{}_bucket{{route=\"{}\",le=\"{}\"}} {}\n", duration, route, Traffic::bucket_seconds[i],
                           requests.within[i]);
    times += fmt::format(
        "{0}_bucket{{route=\"{1}\",le=\"+Inf\"}} {2}\n{0}_sum{{route=\"{1}\"}} {3}\n{0}_count{{route=\"{1}\"}} {2}\n",
        duration, route, total, requests.seconds);
  }
  return counts + times;
}

std::string process_metrics(const Engine& engine, const Traffic& traffic, bool commits_are_stuck) {
  const auto plain = [](std::string_view name, std::string_view help, auto value) {
    return fmt::format("{}{} {}\n", heading(name, help), name, value);
  };
  int64_t pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  const std::optional<Instant> savepoint = engine.latest_savepoint();
  return plain("weir_commits_stuck", "1 while new rows are refused.", commits_are_stuck ? 1 : 0) +
         plain("weir_disk_free_bytes", "Free room on the data folder's disk.", engine.free_disk_bytes()) +
         (savepoint ? plain("weir_savepoint_timestamp_seconds", "When the latest scheduled savepoint was begun.",
                            micros_of(*savepoint) / 1'000'000)
                    : "") +
         plain("weir_http_connections", "Open HTTP connections.", traffic.http_connections.count()) +
         plain("weir_websockets", "Open WebSockets.", traffic.websockets.count()) +
         plain("weir_postgres_connections", "Open connections of PostgreSQL's clients.",
               traffic.postgres_connections.count()) +
         plain("weir_subscriptions", "Subscriptions on them.", traffic.subscriptions.count()) +
         plain("process_resident_memory_bytes", "Resident memory.", resident_pages * sysconf(_SC_PAGESIZE)) +
         plain("process_cpu_seconds_total", "CPU time used.", static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

HttpReply metrics_reply(std::string text) {
  return {200, std::move(text), {}, "text/plain; version=0.0.4; charset=utf-8"};
}

/// Takes the results of the subjects' queries, in their order.
class MetricsText final : public ResultReceiver {
 public:
  explicit MetricsText(std::string start) : text_(std::move(start)) {}

  void begin(const ResultHeader& header) override { columns_ = header.columns; }
  void rows(std::span<const Batch> batches, TaskRunner& /*pool*/) override {
    batches_.insert(batches_.end(), batches.begin(), batches.end());
  }

  void end() override {
    if (columns_.empty()) return;
    const Subject& subject = subjects().at(results_++);
    for (size_t column = 1; column < columns_.size(); ++column) {
      const Metric& metric = subject.metrics.at(column - 1);
      const std::string name = "weir_" + std::string(metric.name);
      text_ += heading(name, metric.help);
      for (const Batch& batch : batches_) add_samples(name, subject.label, batch, column);
    }
    batches_.clear();
  }

  std::string take() { return std::move(text_); }

 private:
  void add_samples(std::string_view name, std::string_view label, const Batch& batch, size_t column) {
    const SqlType& type = columns_[column].type;
    for (const Row row : batch.rows()) {
      const Value value = batch.columns[column]->value_at(row);
      if (is_null(value)) continue;
      const double number = type.is_floating()
                                ? std::get<double>(value)
                                : static_cast<double>(std::get<int64_t>(value)) / (type.is_temporal() ? 1e6 : 1);
      text_ +=
          fmt::format("{}{} {}\n", name,
                      label.empty() ? "" : labelled(label, batch.columns[0]->values<std::string_view>()[row]), number);
    }
  }

  std::string text_;
  size_t results_ = 0;
  Schema columns_;
  std::vector<Batch> batches_;
};

}  // namespace

void serve_metrics(const Services& services, const std::shared_ptr<Responder>& responder) {
  // The system tables wait for the views, so they are left out while a view is stuck.
  const bool is_stuck = services.engine.trouble().has_value();
  std::string start = process_metrics(services.engine, services.traffic, is_stuck) + request_metrics(services.traffic);
  if (is_stuck) {
    responder->reply(metrics_reply(std::move(start)));
    return;
  }
  std::string sql = "SET 'sys.count-files' = 'false';";
  for (const Subject& subject : subjects()) {
    sql += subject.label.empty() ? "SELECT id" : "SELECT name";
    for (const Metric& metric : subject.metrics) sql += fmt::format(", {}", metric.value);
    sql += fmt::format(" FROM {};", subject.from);
  }
  const auto text = std::make_shared<MetricsText>(std::move(start));
  services.engine.execute({.sql = std::move(sql), .cancelled = responder->abandoned(), .is_own = true}, text,
                          [text, responder](const Outcome<Settings>& outcome) {
                            const auto* error = std::get_if<UserError>(&outcome);
                            responder->reply(error != nullptr ? error_reply(*error) : metrics_reply(text->take()));
                          });
}

}  // namespace weir
