#include "executor/column/byte_codec.h"
#include "executor/storage/savepoint_files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/test_engine.h"

namespace weir::fuzz {
namespace {

void add_records(const std::string& records, const RecordVisitor& add) try {
  for (ByteReader in(records); !in.rest().empty();) {
    const std::string_view key = in.text();
    add(key, in.text());
  }
} catch (const DamagedRecord&) {
  return;
}

/// The checksums are made to fit, or nothing would get past them.
void write_sealed(const std::string& records, const std::filesystem::path& folder) {
  write_savepoint(*savepoint_folder(folder), [&](const RecordVisitor& add) {
    add_records(records, add);
    return SavepointOrigin{"history", "history.run"};
  });
}

template <class Work>
bool is_refused(Work work) try {
  work();
  return false;
} catch (const UserError&) {
  return true;
}

/// The input is put in place of each file of a savepoint, which must be noticed. Then an engine is restored from it as
/// records, and is used.
void run_savepoint(const std::string& input) {
  const test::TempFolder folder;
  write_sealed(input, folder / "saved");
  for (const std::string name : {"saved/MANIFEST", "saved/records"}) {
    const std::string original = test::read_file(folder / name);
    folder.write(name, input);
    require(is_refused([&] { check_savepoint(*savepoint_folder(folder / "saved")); }) == (input != original),
            "damage is noticed");
    folder.write(name, original);
  }
  test::TestEngine weir({.is_durable = true});
  if (is_refused([&] { weir.restore(folder / "saved"); })) return;
  for (const char* sql :
       {"SELECT * FROM s", "INSERT INTO s VALUES ('a', 2, 4), ('b', 3, 200)", "SELECT * FROM v", "CHECKPOINT"})
    weir.run(sql);
}

std::vector<std::string> savepoint_seeds() {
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

Target savepoint_target() { return {run_savepoint, savepoint_seeds}; }

}  // namespace weir::fuzz
