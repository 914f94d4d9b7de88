-- Every kind of state. A release's files were written with the script as it is inside them, so this one may grow.
CREATE STREAM s (id BIGINT, k STRING, v INT, cost DECIMAL(10, 2), ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
  WITH ('retention' = 'off', 'on-error' = 'skip', 'epoch-unit' = 's', 'dedup.key' = 'id', 'dedup.retention' = '1 d');
CREATE TABLE names (k STRING PRIMARY KEY, name STRING);
INSERT INTO names VALUES ('a', 'first'), ('b', 'second');
CREATE AGGREGATE squares(x DOUBLE) STATE (total DOUBLE) INIT (0) ADD (total + x * x) MERGE (a.total + b.total) RESULT total;

CREATE MATERIALIZED VIEW tumbling AS
SELECT window_start, window_time, k, COUNT(*) AS n, SUM(cost) AS cost, AVG(v) AS mean, MIN(v) AS least, COUNT(DISTINCT v) AS kinds, squares(v) AS squares,
  APPROX_COUNT_DISTINCT(id) AS ids, PERCENTILE(v, 0.5) AS median, LAST_VALUE(v) AS latest, MAX_BY(id, v) AS best, ROUND(VAR_POP(v), 6) AS spread
FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k ALLOWED LATENESS INTERVAL '10' SECOND EMIT CHANGES;
CREATE MATERIALIZED VIEW hopping AS SELECT window_end, SUM(v) AS total FROM s GROUP BY HOP(ts, INTERVAL '20' SECOND, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW sessions AS SELECT window_start, window_end, k, COUNT(*) AS n FROM s GROUP BY SESSION(ts, INTERVAL '4' SECOND), k;
CREATE MATERIALIZED VIEW counted AS SELECT window_number, k, SUM(v) AS total FROM s GROUP BY COUNT_WINDOW(7, 3), k;
CREATE MATERIALIZED VIEW filled AS SELECT window_start, COUNT(*) AS n FROM s WHERE v = 0 GROUP BY TUMBLE(ts, INTERVAL '5' SECOND) FILL;
CREATE MATERIALIZED VIEW rolled_up AS SELECT window_start, SUM(n) AS n FROM tumbling GROUP BY TUMBLE(window_time, INTERVAL '3' MINUTE) EMIT CHANGES;
CREATE MATERIALIZED VIEW leaders AS SELECT k, SUM(v) AS total FROM s GROUP BY k ORDER BY total DESC LIMIT 2;
CREATE MATERIALIZED VIEW running AS SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 3 PRECEDING) AS total FROM s;
CREATE MATERIALIZED VIEW pairs AS SELECT a.id, b.id AS later FROM s a JOIN s b ON a.v = b.v AND b.ts BETWEEN a.ts + INTERVAL '1' SECOND AND a.ts + INTERVAL '9' SECOND;
CREATE MATERIALIZED VIEW named AS SELECT s.id, n.name FROM s JOIN names FOR SYSTEM_TIME AS OF s.pt AS n ON s.k = n.k;

-- These paths lead to wherever the server runs.
CREATE SINK db FROM tumbling WITH ('connector' = 'sqlite', 'path' = '/proc/self/cwd/out.db');
CREATE SINK lines FROM hopping WITH ('connector' = 'filesystem', 'path' = '/proc/self/cwd/out.csv');
