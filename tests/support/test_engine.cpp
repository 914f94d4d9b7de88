#include "tests/support/test_engine.h"

#include "executor/format/row_writer.h"
#include "tests/support/eventually.h"

namespace weir::test {
namespace {

class Collector final : public ResultReceiver {
 public:
  void begin(const ResultHeader& header) override {
    writer_ = std::make_unique<RowWriter>(header.columns, header.zone);
  }
  void rows(std::span<const Batch> batches, TaskRunner& /*pool*/) override { add(batches, &RowWriter::append_csv); }
  void changes(const ChangeSet& changes, TaskRunner& /*pool*/) override {
    add(changes.batches, &RowWriter::append_change);
  }
  void notice(const std::string& text) override { answer.notices.push_back(text); }

  Answer answer;

 private:
  void add(std::span<const Batch> batches, RowWriter::Append append) {
    for (const Batch& batch : batches) {
      for (const Row row : batch.rows()) ((*writer_).*append)(answer.rows.emplace_back(), batch, row);
    }
  }

  std::unique_ptr<RowWriter> writer_;
};

}  // namespace

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

EngineOptions Rig::options(const TempFolder& folder, std::shared_ptr<const Clock> clock) const {
  return {.data_folder = is_durable ? std::optional{folder / "data"} : std::nullopt,
          .threads = threads,
          .batch_rows = batch_rows,
          .memory_bytes = memory_bytes,
          .checkpoint_interval = forever,
          .checkpoints_on_closing = false,
          .state_limit = state_limit,
          .limits = limits,
          .timeout = timeout,
          .disk_patience = {},
          .paths = {folder.path(), {folder.path()}, {folder / "data"}},
          .clock = std::move(clock),
          .disk = disk};
}

TestEngine::TestEngine(Rig rig) : rig_(rig) { restart(); }

void TestEngine::restore(const std::string& savepoint, size_t threads) {
  stop();
  std::filesystem::remove_all(folder_ / "data");
  rig_.threads = threads;
  EngineOptions options = rig_.options(folder_, clock_);
  options.restore_from = folder_ / savepoint;
  engine_ = std::make_unique<Engine>(std::move(options));
}

void TestEngine::restart() {
  stop();
  engine_ = std::make_unique<Engine>(rig_.options(folder_, clock_));
}

Answer TestEngine::run(const std::string& sql, bool changelog) {
  const auto collector = std::make_shared<Collector>();
  try {
    settings_ = wait_for<Settings>([&](Done<Settings> done) {
      engine_->execute({sql, settings_, changelog}, collector, std::move(done));
    });
  } catch (const UserError& error) {
    collector->answer.error = error;
  }
  return collector->answer;
}

Lines TestEngine::query(const std::string& sql) {
  Answer answer = run(sql);
  if (answer.error) throw std::runtime_error(answer.error->describe());
  return std::move(answer.rows);
}

std::string TestEngine::error_of(const std::string& sql) {
  const Answer answer = run(sql);
  if (!answer.error) throw std::runtime_error("no error from: " + sql);
  return answer.error->describe();
}

IngestReply TestEngine::send(const std::string& stream, std::string body, std::string partition) {
  return send({stream, std::move(body), {}, std::move(partition)});
}

IngestReply TestEngine::send(IngestRequest request) {
  return wait_for<IngestReply>([&](Done<IngestReply> done) { engine_->ingest(std::move(request), std::move(done)); });
}

std::shared_ptr<Subscription> TestEngine::subscribe(SubscribeRequest request) {
  request.wake = [] {};
  return wait_for<std::shared_ptr<Subscription>>(
      [&](Done<std::shared_ptr<Subscription>> done) { engine_->subscribe(std::move(request), std::move(done)); });
}

void TestEngine::wait_for_sinks() {
  const std::string behind = "SELECT name, status, last_error FROM sys.sinks WHERE status <> 'running' OR lag_rows > 0";
  if (!eventually([&] { return query(behind).empty(); }))
    throw std::runtime_error("a sink is behind: " + query(behind).at(0));
}

}  // namespace weir::test
