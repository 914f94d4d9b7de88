CREATE STREAM g (id BIGINT, k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND) WITH (
  'connector' = 'datagen', 'number-of-rows' = '1000', 'rows-per-second' = '100', 'start-time' = '2025-01-01 00:00:00',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.k.min' = '1', 'fields.k.max' = '50', 'fields.k.skew' = '1.5',
  'fields.ts.max-past' = '2 s');
SELECT COUNT(*), SUM(id), MIN(k), MAX(k) <= 50 FROM g;
--> 1000,500500,1,true
-- The first key is far more common than its even share of 20.
SELECT COUNT(*) > 200 FROM g WHERE k = 1;
--> true
SELECT MIN(ts) BETWEEN TIMESTAMP '2024-12-31 23:59:58' AND TIMESTAMP '2024-12-31 23:59:59.999', MAX(ts) < TIMESTAMP '2025-01-01 00:00:10' FROM g;
--> true,true
-- The watermark's delay covers the disorder, so no row is late.
SELECT SUM(n) FROM (SELECT COUNT(*) AS n FROM g GROUP BY TUMBLE(ts, INTERVAL '1' SECOND));
--> 1000

CREATE STREAM repeats (id BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000', 'duplicate-rate' = '0.2',
  'fields.id.kind' = 'sequence', 'dedup.key' = 'id', 'dedup.retention' = '1 h');
SELECT rows + duplicates, duplicates BETWEEN 150 AND 250 FROM sys.streams WHERE name = 'repeats';
--> 1000,true

CREATE STREAM dotted (a STRING, "a.b" INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3', 'fields.a.length' = '5');
SELECT MIN(CHAR_LENGTH(a)), COUNT("a.b") FROM dotted;
--> 5,3
