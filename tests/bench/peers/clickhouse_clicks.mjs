// Runs one workload of headline.py on ClickHouse, and prints the seconds that the query took.
// Usage: node clickhouse_clicks.mjs CHDB_FOLDER WORKLOAD CLICKS.json ROWS.csv
import { createRequire } from "node:module";

const [chdb, workload, data, rows] = process.argv.slice(2);
const { query } = createRequire(import.meta.url)(chdb);

const clicks = `file('${data}', JSONEachRow, 'ad_id Int64, campaign_id Int64, user_id Int64, country String,
  device String, cost Decimal(10,4), ts DateTime64(3, \\'UTC\\')')`;
const start = (seconds) => `toStartOfInterval(ts, INTERVAL ${seconds} SECOND)`;
const workloads = {
  tumble: `SELECT ${start(60)} AS window_start, ad_id, campaign_id, count() AS n, sum(cost) AS total
           FROM ${clicks} GROUP BY ALL`,
  hop: `SELECT pane - back * 10 AS window_start, ad_id, sum(c) AS n, sum(s) AS total
        FROM (SELECT ${start(10)} AS pane, ad_id, count() AS c, sum(cost) AS s FROM ${clicks} GROUP BY ALL)
        ARRAY JOIN range(6) AS back GROUP BY ALL`,
  session: `SELECT s[1].1 AS window_start, user_id, length(s) AS n, arraySum(x -> x.2, s) AS total
            FROM (SELECT user_id, arraySort(groupArray((ts, cost))) AS e FROM ${clicks} GROUP BY user_id)
            ARRAY JOIN arraySplit((x, gap) -> gap > 10000, e,
                                  arrayDifference(arrayMap(x -> toUnixTimestamp64Milli(x.1), e))) AS s`,
  distinct: `SELECT ${start(10)} AS window_start, country, device, uniqExact(user_id) AS n, sum(cost) AS total
             FROM ${clicks} WHERE cost > 0.5 GROUP BY ALL`,
};

query("SELECT 1");
const started = performance.now();
query(`INSERT INTO FUNCTION file('${rows}', CSVWithNames) ${workloads[workload]}
       SETTINGS engine_file_truncate_on_insert = 1`);
console.log((performance.now() - started) / 1000);
