-- Where the dialects differ. Each view must have the same rows on Flink as in weir run.
CREATE STREAM e (id BIGINT, k STRING, v INT, cost DECIMAL(10, 2), ts TIMESTAMP(3), `user` ROW<name STRING, seen TIMESTAMP(3)>,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH ('connector' = 'filesystem', 'path' = 'events.jsonl');
-- In order, with several rows at each window's last millisecond and at exactly a gap from the one before.
CREATE STREAM c (k STRING, w INT, "when" TIMESTAMP(3), WATERMARK FOR "when" AS "when") WITH ('connector' = 'filesystem', 'path' = 'cells.csv');
CREATE STREAM once (id BIGINT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
  WITH ('connector' = 'filesystem', 'path' = 'even*.jsonl', 'dedup.key' = 'v', 'dedup.retention' = '7 d');
SET 'pipeline.auto-watermark-interval' = '0ms';

CREATE MATERIALIZED VIEW edges AS SELECT window_start, window_end, window_time, COUNT(*) AS n, AVG(w) AS mean FROM c GROUP BY TUMBLE("when", INTERVAL '10' SECOND);
CREATE MATERIALIZED VIEW gaps AS SELECT window_start, window_end, k, COUNT(*) AS n FROM c GROUP BY SESSION("when", INTERVAL '5' SECOND), k;
CREATE MATERIALIZED VIEW "odd `name`" AS
SELECT id AS "select", k || 'it''s;
' AS "a""b", `user`, v / (id % 3) AS ratio, TRY_CAST(k AS INT) AS number, CAST(ts AS STRING) AS spelt FROM e WHERE id < 30;
CREATE MATERIALIZED VIEW late AS
SELECT window_end, k, COUNT(*) FILTER (WHERE v > 5) AS n, SUM(v) AS total FROM e GROUP BY HOP(ts, INTERVAL '40' SECOND, INTERVAL '1' MINUTE), k
HAVING SUM(v) > 20 ALLOWED LATENESS INTERVAL '30' SECOND;
CREATE MATERIALIZED VIEW growing AS
SELECT window_start, window_end, MAX(cost) AS most FROM CUMULATE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE) GROUP BY window_start, window_end;
CREATE MATERIALIZED VIEW rolled_up AS SELECT window_start, SUM(n) AS n FROM edges GROUP BY TUMBLE(window_time, INTERVAL '2' MINUTE);
CREATE MATERIALIZED VIEW shifted AS SELECT window_start, SUM(n) AS n FROM edges GROUP BY HOP(window_time, INTERVAL '1' MINUTE, INTERVAL '90' SECOND, INTERVAL '20' SECOND);
CREATE MATERIALIZED VIEW best AS
SELECT window_start, k, n, ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY n DESC) AS place
FROM (SELECT window_start, k, COUNT(*) AS n FROM e GROUP BY TUMBLE(ts, INTERVAL '2' MINUTE), k) QUALIFY place <= 2;
CREATE MATERIALIZED VIEW beside AS
SELECT a.window_start, a.k, a.n, b.total FROM (SELECT window_start, k, COUNT(*) AS n FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k) a
LEFT JOIN (SELECT window_start, k, SUM(w) AS total FROM c GROUP BY TUMBLE("when", INTERVAL '1' MINUTE), k) b ON a.window_start = b.window_start AND a.k = b.k;
CREATE MATERIALIZED VIEW running AS SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '30' SECOND PRECEDING) AS total FROM e;
CREATE MATERIALIZED VIEW overall AS SELECT COUNT(*) AS n, COUNT(DISTINCT k) AS kinds FROM (SELECT k FROM e UNION ALL SELECT k FROM c);
CREATE MATERIALIZED VIEW firsts AS SELECT window_start, COUNT(*) AS n FROM once GROUP BY TUMBLE(ts, INTERVAL '1' HOUR);
CREATE MATERIALIZED VIEW matched AS
SELECT * FROM (SELECT k, COUNT(*) AS n FROM e WHERE k <> 'a' GROUP BY k) a FULL JOIN (SELECT k, SUM(w) AS total FROM c GROUP BY k) b USING (k) GROUP BY k, n, total;
CREATE MATERIALIZED VIEW converted AS
SELECT id, JSON_VALUE('{"a":1}', 'strict $.b' DEFAULT k ON ERROR) AS found, CAST(ROW(v, id) AS ROW<a STRING, b DOUBLE>) AS pair,
  TO_TIMESTAMP_LTZ(CONCAT('2025-06-01 12:00:0', CAST(id AS STRING))) AS parsed FROM e WHERE id < 10;
CREATE MATERIALIZED VIEW kinds AS SELECT DISTINCT window_start, window_end, k FROM TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '2' MINUTE);
CREATE MATERIALIZED VIEW together AS SELECT window_start, COUNT(*) AS n FROM (
  SELECT window_start FROM TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE) UNION ALL
  SELECT window_start FROM TUMBLE(TABLE c, DESCRIPTOR("when"), INTERVAL '1' MINUTE)) GROUP BY window_start;
CREATE MATERIALIZED VIEW unmatched AS SELECT k, COUNT(*) AS n FROM e WHERE NOT EXISTS (SELECT 1 FROM c WHERE c.k = e.k AND w > 3) GROUP BY k;
CREATE MATERIALIZED VIEW above AS SELECT k, COUNT(*) AS n FROM e WHERE v > (SELECT AVG(w) FROM c) GROUP BY k;
CREATE MATERIALIZED VIEW others AS SELECT k FROM e EXCEPT SELECT k FROM c WHERE k = 'a';
CREATE MATERIALIZED VIEW subtotals AS SELECT k, GROUPING(k) AS g, COUNT_IF(v > 2) AS n FROM e GROUP BY ROLLUP (k);
CREATE MATERIALIZED VIEW paired AS
SELECT a.k, a."when", b.w, b."when" AS since, COUNT(*) AS n FROM (SELECT * FROM c WHERE w % 2 = 1) a
ASOF LEFT JOIN c b ON a.k = b.k AND a."when" >= b."when" AND b.w % 2 = 0 GROUP BY 1, 2, 3, 4;
CREATE TABLE versions (k STRING PRIMARY KEY, w INT, "when" TIMESTAMP(3), WATERMARK FOR "when" AS "when") WITH ('connector' = 'filesystem', 'path' = 'cells.csv');
CREATE MATERIALIZED VIEW versioned AS
SELECT a.k, a."when", COUNT(*) AS n, SUM(b.w) AS total FROM c a JOIN versions FOR SYSTEM_TIME AS OF a."when" b ON a.k = b.k AND b.w > 1 GROUP BY 1, 2;
CREATE MATERIALIZED VIEW dips AS SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts, id
  MEASURES S.id AS began, COUNT(D.*) AS falls, SUM(D.v) AS total, FIRST(D.v) AS second_value, U.v - LAST(D.v) AS rise
  AFTER MATCH SKIP TO LAST U PATTERN (S D+ U) WITHIN INTERVAL '40' SECOND
  DEFINE D AS v < COALESCE(LAST(D.v, 1), S.v), U AS v >= D.v);
CREATE MATERIALIZED VIEW runs AS SELECT * FROM e MATCH_RECOGNIZE (ORDER BY ts, id MEASURES FIRST(A.id) AS began, Z.id AS ended
  PATTERN (A{2,4}? M? Z) DEFINE A AS v > 4 AND SUM(A.v) < 30, M AS v = 4, Z AS v < 4);
CREATE MATERIALIZED VIEW visits AS SELECT k, "when", window_start, COUNT(*) AS n
FROM (SELECT k, "when", window_start + INTERVAL '1' SECOND AS window_start FROM SESSION(TABLE c PARTITION BY k, DESCRIPTOR("when"), INTERVAL '5' SECOND)) GROUP BY 1, 2, 3;

CREATE STREAM o (id INT, tags ARRAY<STRING>, items ARRAY<ROW<sku STRING, qty INT>>, props MAP<STRING, INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'filesystem', 'path' = 'orders.jsonl');
CREATE MATERIALIZED VIEW whole AS SELECT id, tags, items, props FROM o;
CREATE MATERIALIZED VIEW parts AS SELECT id, tags[1] AS head, tags[id] AS far, items[2].qty AS qty, props['a'] AS a, CARDINALITY(props) AS n,
  'b' = ANY(tags) AS has_b, ARRAY_JOIN(ARRAY_SORT(ARRAY_DISTINCT(tags)), '-') AS joined, ARRAY[id, 2] AS built FROM o;
CREATE MATERIALIZED VIEW sold AS SELECT window_start, sku, SUM(qty) AS qty FROM o CROSS JOIN UNNEST(items) AS i GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), sku;
CREATE MATERIALIZED VIEW tagged AS SELECT id, tag, place FROM o CROSS JOIN UNNEST(tags) WITH ORDINALITY AS t (tag, place);
CREATE MATERIALIZED VIEW pairs AS SELECT id, k, v FROM o LEFT JOIN UNNEST(props) AS p (k, v) ON TRUE;

SET 'table.local-time-zone' = 'Europe/Berlin';
CREATE STREAM spring (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = 'spring.csv', 'timestamp-format' = 'dd/MM/yyyy HH:mm');
CREATE MATERIALIZED VIEW days AS
SELECT window_start, window_end, COUNT(*) AS n, MAX(HOUR(ts)) AS hour, MIN(DATE_FORMAT(ts, 'dd HH:mm')) AS first FROM spring GROUP BY TUMBLE(ts, INTERVAL '1' DAY);
CREATE MATERIALIZED VIEW months AS SELECT window_end, COUNT(*) AS n FROM spring GROUP BY TUMBLE(ts, INTERVAL '1' MONTH);
SET 'table.local-time-zone' = 'Asia/Kolkata';
CREATE MATERIALIZED VIEW india AS SELECT window_start, COUNT(*) AS n FROM spring GROUP BY TUMBLE(ts, INTERVAL '6' HOUR);
