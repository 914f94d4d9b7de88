// Anyone can write a savepoint whose checksums fit. Whatever it holds, the server refuses it or runs.

#include <gmock/gmock.h>

#include <random>

#include "tests/property/seeds.h"
#include "tests/support/edited_savepoint.h"
#include "tests/support/test_engine.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array stateful_queries{
    "k, SUM(v), MAX(k), AVG(v) FROM s GROUP BY k",
    "k, COUNT(DISTINCT v), MIN(v) FROM s GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '30' SECOND), k EMIT CHANGES",
    "k, COUNT(DISTINCT v), MAX(k) FROM s GROUP BY SESSION(ts, INTERVAL '9' SECOND), k ALLOWED LATENESS INTERVAL '1' "
    "MINUTE",
    "k, v FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) <= 2",
    "k, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM s",
    "a.k, b.v FROM s a LEFT JOIN s b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '20' SECOND",
    "a.k, b.v FROM s a FULL JOIN s b ON a.v = b.v",
    "k, SUM(v) FROM s GROUP BY COUNT_WINDOW(3, 1), k",
    "LAG(k) OVER w, MAX(v) OVER w FROM s WINDOW w AS (ORDER BY ts RANGE INTERVAL '30' SECOND PRECEDING)",
    "window_start, COUNT(*) FROM s GROUP BY TUMBLE(ts, INTERVAL '5' SECOND) FILL",
    "window_end, LISTAGG(k), LAST_VALUE(v) FROM s GROUP BY CUMULATE(ts, INTERVAL '10' SECOND, INTERVAL '1' MINUTE)",
    "MAX(n) FROM (SELECT k, COUNT(*) AS n FROM s GROUP BY k)"};

/// Keys of state start with a random prefix. Leaving that out of their order lets a seed pick the same one each time.
std::string pick_key(const SavepointRecords& records, std::mt19937_64& random) {
  constexpr size_t prefix_bytes = 17;
  std::multimap<std::string, std::string> keys;
  for (const auto& [key, value] : records) keys.emplace(key[0] == 'o' ? key.substr(prefix_bytes) : key, key);
  // The registry has most of what there is to get wrong.
  return random() % 4 == 0 ? "m" : std::next(keys.begin(), static_cast<ptrdiff_t>(random() % keys.size()))->second;
}

void garble(SavepointRecords& records, std::mt19937_64& random) {
  std::string key = pick_key(records, random);
  std::string value = records.extract(key).mapped();
  std::string& text = value.empty() || random() % 5 == 0 ? key : value;
  const size_t place = random() % text.size();
  switch (random() % 8) {
    case 0:
      return;
    case 1:
      text.resize(place);
      break;
    case 2:
      text.replace(place, 8, std::min<size_t>(8, text.size() - place), '\xFF');
      break;
    case 3:
      text[place] = static_cast<char>(text[place] + 1);
      break;
    default:
      text[place] = static_cast<char>(random());
  }
  records[key] = value;
}

class NonsenseSavepoints : public testing::TestWithParam<uint64_t> {};

TEST_P(NonsenseSavepoints, AreRefusedOrRun) {
  std::mt19937_64 random(GetParam());
  TestEngine weir({.is_durable = true});
  weir.query(
      std::string(
          "CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH "
          "('epoch-unit' = 's', 'on-error' = 'skip', 'dedup.key' = 'ts', 'dedup.retention' = '1 h');"
          "CREATE MATERIALIZED VIEW v AS SELECT ") +
      stateful_queries.at(GetParam() % stateful_queries.size()));
  weir.send({.stream = "s", .body = "a,1,1\nb,,5\na,x,2\na,3,23\nb,3,31\na,4,35\na,2,3", .idempotency_key = "key"});
  weir.query("CREATE SAVEPOINT 'sound'");

  int refusals = 0;
  for (int attempt = 0; attempt < 25; ++attempt) {
    fs::remove_all(weir.folder() / "nonsense");
    fs::copy(weir.folder() / "sound", weir.folder() / "nonsense");
    edit_records(weir.folder() / "nonsense", [&](SavepointRecords& records) { garble(records, random); });
    try {
      weir.restore("nonsense");
    } catch (const UserError& refusal) {
      ++refusals;
      EXPECT_THAT(refusal.what(), testing::HasSubstr("savepoint"));
      EXPECT_TRUE(fs::is_empty(weir.folder() / "data")) << refusal.what();
      continue;
    }
    for (const char* sql : {"SELECT * FROM s", "SELECT * FROM v", "INSERT INTO s VALUES ('a', 3, 29), ('b', 9, 36)",
                            "INSERT INTO s VALUES ('a', 1, 500)", "SELECT * FROM sys.rejected", "CHECKPOINT"})
      weir.run(sql);
    EXPECT_THAT(weir.query("SELECT 1"), testing::ElementsAre("1"));
  }
  EXPECT_GT(refusals, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, NonsenseSavepoints, seeds(stateful_queries.size()));

}  // namespace
}  // namespace weir::test
