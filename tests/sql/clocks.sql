-- The test's clock starts at 2026-01-01 00:00:00.
CREATE STREAM e (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND);
INSERT INTO e VALUES (1, '2026-01-01 01:00:00.001');
--! 'watermark.max-future'
INSERT INTO e VALUES (1, NULL);
--! the event time "ts" is NULL
-- A fast clock cannot make the others late.
INSERT INTO e VALUES (1, '2026-01-01 01:00:00'), (2, '2025-12-31 23:59:59');
SELECT watermark FROM sys.streams;
--> 2025-12-31T23:59:59.000Z
--? 1 row stamped in the future
SELECT SUM(v) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' SECOND);
--> 1
--> 2
CREATE STREAM simulated (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('watermark.max-future' = 'off');
INSERT INTO simulated VALUES ('2099-01-01 00:00:00');
SELECT watermark FROM sys.streams WHERE name = 'simulated';
--> 2099-01-01T00:00:00.000Z

-- The clock closes processing-time windows, and windows over those.
CREATE STREAM p (v INT, pt AS PROCTIME()) WITH ('dedup.key' = 'v', 'dedup.retention' = '1 min');
CREATE MATERIALIZED VIEW tens AS SELECT window_start, window_time, SUM(v) AS total FROM p GROUP BY TUMBLE(pt, INTERVAL '10' SECOND);
CREATE MATERIALIZED VIEW minutes AS SELECT SUM(total) FROM tens GROUP BY TUMBLE(window_time, INTERVAL '1' MINUTE);
INSERT INTO p VALUES (1);
--+ 9999 ms
INSERT INTO p VALUES (2), (1);
SELECT * FROM tens;
--+ 1 ms
SELECT window_start, total FROM tens; SELECT * FROM minutes;
--> 2026-01-01T00:00:00.000Z,3
--+ 50 s
SELECT * FROM minutes;
--> 3

-- With no watermark, keys expire by arrival time.
INSERT INTO p VALUES (1), (2);
SELECT v, pt FROM p;
--> 1,2026-01-01T00:00:00.000Z
--> 2,2026-01-01T00:00:09.999Z
--> 1,2026-01-01T00:01:00.000Z

CREATE STREAM short (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('dedup.key' = 'id', 'dedup.retention' = '1 min');
CREATE MATERIALIZED VIEW hours AS SELECT COUNT(*) FROM short GROUP BY TUMBLE(ts, INTERVAL '1' HOUR);
--? 'dedup.retention'
