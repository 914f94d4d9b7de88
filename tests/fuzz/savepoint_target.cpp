#include "executor/column/byte_codec.h"
#include "executor/storage/savepoint_files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/test_engine.h"

namespace weir::fuzz {
namespace {

/// The checksums are made to fit, or nothing would get past them.
void write_sealed(const std::string& records, const std::filesystem::path& folder) {
  write_savepoint(folder, nullptr, [&](const RecordVisitor& add) {
    try {
      for (ByteReader in(records); !in.rest().empty();) {
        const std::string_view key = in.text();
        add(key, in.text());
      }
    } catch (const DamagedRecord&) {
      return;
    }
  });
}

/// The input is a savepoint's records, or what is put in place of its manifest.
void run(const std::string& input) try {
  const test::TempFolder folder;
  write_sealed(input, folder / "saved");
  if (input.starts_with("Weir")) folder.write("saved/MANIFEST", input);
  EngineOptions options =
      test::Rig{.threads = 1, .is_durable = true}.options(folder, std::make_shared<test::ManualClock>());
  options.restore_from = folder / "saved";
  Engine engine(std::move(options));
  for (const char* sql : {"SELECT * FROM s", "SELECT * FROM v", "SELECT * FROM sys.rejected",
                          "INSERT INTO s VALUES ('a', 1, 70), ('c', 1, 900)"})
    wait_for<Settings>(
        [&](Done<Settings> done) { engine.execute({sql}, std::make_shared<ResultReceiver>(), std::move(done)); });
} catch (const UserError& error) {
  require(!error.describe().empty(), "a refusal says why");
}

std::vector<std::string> seeds() {
  std::vector<std::string> all;
  for (const std::string query :
       {"SUM(v), MAX(k) FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) EMIT CHANGES",
        "COUNT(DISTINCT v) FROM s GROUP BY k, SESSION(ts, INTERVAL '1' MINUTE)", "* FROM s"}) {
    test::TestEngine weir({.is_durable = true});
    weir.query(
        "CREATE STREAM s (k STRING, v INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', "
        "'on-error' = 'skip', 'dedup.key' = 'ts', 'dedup.retention' = '1 h'); CREATE MATERIALIZED VIEW v AS SELECT " +
        query);
    weir.send({.stream = "s", .body = "a,1,1\nb,,65\na,x,2\na,3,3", .idempotency_key = "k"});
    weir.query("CREATE SAVEPOINT 'saved'");
    all.push_back(test::read_file(weir.folder() / "saved/records"));
    all.push_back(test::read_file(weir.folder() / "saved/MANIFEST"));
  }
  return all;
}

}  // namespace

Target savepoint_target() { return {run, seeds}; }

}  // namespace weir::fuzz
