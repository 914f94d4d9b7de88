-- Every kind of state, for a release's archive and for the campaign of faults. Each archive holds the script that it was written with, so this one may change.
CREATE STREAM s (id BIGINT, k STRING, v INT, cost DECIMAL(10, 2), rounded NUMERIC, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
  WITH ('retention' = 'off', 'on-error' = 'skip', 'epoch-unit' = 's', 'dedup.key' = 'id', 'dedup.retention' = '1 d');
CREATE TABLE names (k STRING PRIMARY KEY, name STRING);
INSERT INTO names VALUES ('a', 'first'), ('b', 'second');
CREATE AGGREGATE squares(x DOUBLE) STATE (total DOUBLE) INIT (0) ADD (total + x * x) MERGE (a.total + b.total) RESULT total;

-- Windows and aggregates
CREATE MATERIALIZED VIEW tumbling AS
SELECT window_start, window_time, k, COUNT(*) AS n, SUM(cost) AS cost, AVG(v) AS mean, MIN(v) AS least, COUNT(DISTINCT v) AS kinds, squares(v) AS squares,
  APPROX_COUNT_DISTINCT(id) AS ids, PERCENTILE(v, 0.5) AS median, APPROX_PERCENTILE(v, 0.9) AS high, MAX_BY(id, v) AS best, ROUND(VAR_POP(v), 6) AS spread
FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k ALLOWED LATENESS INTERVAL '10' SECOND EMIT CHANGES;
CREATE MATERIALIZED VIEW ordered AS
SELECT window_start, FIRST_VALUE(v) AS earliest, LAST_VALUE(v) AS latest, LISTAGG(k) AS letters, MAX(k) AS last_key FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW hopping AS SELECT window_end, SUM(v) AS total FROM s GROUP BY HOP(ts, INTERVAL '20' SECOND, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW cumulative AS SELECT window_end, k, SUM(v) FILTER (WHERE v > 3) AS total FROM s GROUP BY CUMULATE(ts, INTERVAL '30' SECOND, INTERVAL '2' MINUTE), k;
CREATE MATERIALIZED VIEW sessions AS SELECT window_start, window_end, k, COUNT(*) AS n FROM s GROUP BY SESSION(ts, INTERVAL '4' SECOND), k;
CREATE MATERIALIZED VIEW counted AS SELECT window_number, k, SUM(v) AS total FROM s GROUP BY COUNT_WINDOW(7, 3), k;
CREATE MATERIALIZED VIEW filled AS SELECT window_start, COUNT(*) AS n FROM s WHERE v = 0 GROUP BY TUMBLE(ts, INTERVAL '5' SECOND) FILL;
CREATE MATERIALIZED VIEW pairs_seen AS SELECT DISTINCT k, v FROM s;
CREATE MATERIALIZED VIEW expiring WITH ('retention' = '1 min') AS SELECT window_start, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '10' SECOND);

-- Views on views, and rows that change
CREATE MATERIALIZED VIEW rolled_up AS SELECT window_start, SUM(n) AS n FROM tumbling GROUP BY TUMBLE(window_time, INTERVAL '3' MINUTE) EMIT CHANGES;
CREATE MATERIALIZED VIEW extremes AS SELECT k, MIN(n) AS least, MAX(cost) AS most, COUNT(DISTINCT n) AS sizes, squares(n) AS squares FROM tumbling GROUP BY k;
CREATE MATERIALIZED VIEW current_names AS SELECT * FROM names;

-- Rankings and OVER
CREATE MATERIALIZED VIEW leaders AS SELECT k, SUM(v) AS total FROM s GROUP BY k ORDER BY total DESC LIMIT 2;
CREATE MATERIALIZED VIEW window_leaders AS SELECT window_start, k, n FROM tumbling QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY n DESC) = 1;
CREATE MATERIALIZED VIEW latest AS SELECT k, id FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1;
CREATE MATERIALIZED VIEW first_seen AS SELECT v, id FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY v ORDER BY pt) <= 25;
CREATE MATERIALIZED VIEW running AS SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts ROWS 3 PRECEDING) AS total FROM s;
CREATE MATERIALIZED VIEW recent AS SELECT id, MAX(v) OVER w AS most, LAG(v) OVER w AS before FROM s WINDOW w AS (PARTITION BY k ORDER BY ts RANGE INTERVAL '10' SECOND PRECEDING);

-- Joins, unions and lookups
CREATE MATERIALIZED VIEW pairs AS SELECT a.id, b.id AS later FROM s a LEFT JOIN s b ON a.v = b.v AND b.ts BETWEEN a.ts + INTERVAL '1' SECOND AND a.ts + INTERVAL '11' SECOND;
CREATE MATERIALIZED VIEW same_window AS SELECT a.id, b.id AS other
FROM TUMBLE(TABLE s, DESCRIPTOR(ts), INTERVAL '30' SECOND) a JOIN TUMBLE(TABLE s, DESCRIPTOR(ts), INTERVAL '30' SECOND) b ON a.window_start = b.window_start AND a.v = b.v AND a.id < b.id;
CREATE MATERIALIZED VIEW joined AS SELECT s.id, n.name FROM s FULL JOIN names n ON s.k = n.k;
CREATE MATERIALIZED VIEW united AS SELECT window_start, COUNT(*) AS n
FROM (SELECT ts FROM s WHERE v < 3 UNION ALL SELECT ts FROM s WHERE k = 'a') GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW named AS SELECT s.id, n.name FROM s JOIN names FOR SYSTEM_TIME AS OF s.pt AS n ON s.k = n.k;
CREATE MATERIALIZED VIEW coloured AS SELECT s.id, c.colour FROM s JOIN 'colours.csv' FOR SYSTEM_TIME AS OF s.pt AS c ON s.k = c.k;
CREATE MATERIALIZED VIEW from_a_file AS SELECT COUNT(*) AS n FROM 'colours.csv';
CREATE STREAM followed (n INT) WITH ('connector' = 'filesystem', 'path' = 'followed.jsonl', 'source.monitor-interval' = '20 ms', 'retention' = 'off');
CREATE MATERIALIZED VIEW followed_total AS SELECT SUM(n) AS total FROM followed;

-- Subqueries, sets and subtotals
CREATE MATERIALIZED VIEW above_average AS SELECT k, v, COUNT(*) AS n FROM s WHERE v > (SELECT AVG(v) FROM s o WHERE o.k = s.k) GROUP BY k, v;
CREATE MATERIALIZED VIEW unnamed AS SELECT k, COUNT(*) AS n FROM s WHERE k NOT IN (SELECT k FROM names) GROUP BY k;
CREATE MATERIALIZED VIEW costly AS SELECT COUNT(*) AS n FROM s WHERE cost > (SELECT MAX(cost) / 2 FROM s);
CREATE MATERIALIZED VIEW surplus AS SELECT v FROM s WHERE k = 'b' EXCEPT ALL SELECT v FROM s WHERE k = 'a' AND v > 2;
CREATE MATERIALIZED VIEW subtotals AS SELECT k, v, COUNT(*) AS n, BOOL_OR(id > 99) AS is_recent, ROUND(CORR(id, cost), 6) AS fit,
  STRING_AGG(CAST(id AS STRING), ',' ORDER BY id DESC) AS ids FROM s GROUP BY ROLLUP(k, v);
CREATE MATERIALIZED VIEW ranked AS SELECT id, DENSE_RANK() OVER (PARTITION BY k ORDER BY v) AS place, LEAD(v) OVER (PARTITION BY k ORDER BY id) AS next FROM s;

-- Time and sequences
CREATE FUNCTION doubled(x INT) RETURNS INT RETURN 2 * x;
CREATE MATERIALIZED VIEW this_century AS SELECT k, SUM(doubled(v)) AS total FROM s WHERE ts > NOW() - INTERVAL '36500' DAY GROUP BY k;
CREATE MATERIALIZED VIEW last_minute AS SELECT COUNT(*) AS n FROM s WHERE ts > NOW() - INTERVAL '1' MINUTE;
CREATE MATERIALIZED VIEW long_lived WITH ('state.ttl' = '36500 d') AS SELECT v, COUNT(*) AS n FROM s GROUP BY v;
CREATE MATERIALIZED VIEW at_the_time AS SELECT a.id, b.id AS earlier FROM s a ASOF LEFT JOIN (SELECT * FROM s WHERE v < 4) b ON a.k = b.k AND a.ts > b.ts;
CREATE MATERIALIZED VIEW rises AS SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.id AS first_id, COUNT(B.id) AS steps
  PATTERN (A B+ C) DEFINE B AS B.v > PREV(B.v), C AS C.v <= PREV(C.v));
CREATE MATERIALIZED VIEW session_rows AS SELECT id, window_start FROM SESSION(TABLE s PARTITION BY k, DESCRIPTOR(ts), INTERVAL '4' SECOND);
CREATE MATERIALIZED VIEW rolling AS SELECT window_end, k, SUM(v) AS total FROM s GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '1' MINUTE), k EMIT CHANGES;

-- Nested values
CREATE MATERIALIZED VIEW unpacked AS SELECT e, COUNT(*) AS n, JSON_OBJECTAGG(k VALUE v) AS latest FROM s, UNNEST(ARRAY[v, v + 1]) t(e) GROUP BY e;

-- Input that is trimmed
CREATE STREAM trimmed (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
  WITH ('retention' = 'off', 'retention.bytes' = '600', 'on-error' = 'skip', 'epoch-unit' = 's');
CREATE MATERIALIZED VIEW all_time AS SELECT k, SUM(v) AS total FROM trimmed GROUP BY k;
CREATE MATERIALIZED VIEW succeeded AS SELECT window_start, SUM(v) AS total FROM trimmed GROUP BY TUMBLE(ts, INTERVAL '2' MINUTE) EMIT CHANGES;

-- Text whose meaning has changed between releases
CREATE MATERIALIZED VIEW meanings AS SELECT id, rounded, CAST(cost AS NUMERIC) AS whole, CAST(cost AS DECIMAL(30, 10)) * CAST(cost AS DECIMAL(30, 10)) AS product,
  EXTRACT(EPOCH FROM ts + INTERVAL '0.5' SECOND) AS seconds, REGEXP_REPLACE(k, '(a)', '$1') AS replaced FROM s WHERE ts < NOW() AND MOD(id, 10) = 0;
CREATE MATERIALIZED VIEW weekly AS SELECT window_start, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' WEEK) EMIT CHANGES;

-- Names that functions and keywords have too
CREATE AGGREGATE median(x INT) STATE (n BIGINT) INIT (0) ADD (n + 1) MERGE (a.n + b.n) RESULT n;
CREATE AGGREGATE mode(x INT) STATE (n BIGINT) INIT (0) ADD (n + 2) MERGE (a.n + b.n) RESULT n;
CREATE AGGREGATE array_agg(x INT) STATE (n BIGINT) INIT (0) ADD (n + 3) MERGE (a.n + b.n) RESULT n;
CREATE AGGREGATE cardinality(x INT) STATE (n BIGINT) INIT (0) ADD (n + 4) MERGE (a.n + b.n) RESULT n;
CREATE AGGREGATE rank(x INT) STATE (n BIGINT) INIT (0) ADD (n + 5) MERGE (a.n + b.n) RESULT n;
CREATE VIEW unnest AS SELECT k AS pattern, v AS measures, v AS any, v AS exclude, v AS metadata, v AS overwrite, v AS within, v AS lateral, v AS json, v AS rollup FROM s;
CREATE VIEW generate_series AS SELECT * FROM unnest asof WHERE any >= 0;
CREATE MATERIALIZED VIEW summarize AS SELECT pattern, median(measures) AS copy, mode(any) AS cancel, array_agg(exclude + metadata) AS define,
  cardinality(overwrite + within) AS ordinality, rank(lateral + json + rollup) AS partitioned FROM generate_series GROUP BY pattern;

-- Sinks
CREATE SINK db FROM tumbling WITH ('connector' = 'sqlite', 'path' = 'out.db');
CREATE SINK db_expiring FROM expiring WITH ('connector' = 'sqlite', 'path' = 'out.db');
CREATE SINK db_all_time FROM all_time WITH ('connector' = 'sqlite', 'path' = 'out.db');
CREATE SINK db_succeeded FROM succeeded WITH ('connector' = 'sqlite', 'path' = 'out.db');
CREATE SINK db_late FROM LATE(tumbling) WITH ('connector' = 'sqlite', 'path' = 'late.db');
CREATE TABLE db_inserted (id BIGINT, k STRING) WITH ('connector' = 'sqlite', 'path' = 'out.db');
INSERT INTO db_inserted SELECT id, k FROM s WHERE v = 1;
CREATE SINK lines FROM hopping WITH ('connector' = 'filesystem', 'path' = 'out.csv');
CREATE SINK parts AS SELECT id, v FROM s WITH ('connector' = 'filesystem', 'path' = 'parts', 'sink.rolling-policy.file-size' = '1 KiB');
CREATE SINK nowhere FROM sessions WITH ('connector' = 'blackhole');
