CREATE STREAM e (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
INSERT INTO e VALUES (1, 10), (2, 70), (4, 20);
SELECT v, window_end FROM TABLE(HOP(DATA => TABLE e, TIMECOL => DESCRIPTOR(ts), SLIDE => INTERVAL '1' MINUTE, SIZE => INTERVAL '2' MINUTES)) WHERE v = 1;
--> 1,1970-01-01T00:01:00.000Z
--> 1,1970-01-01T00:02:00.000Z
SELECT * FROM HOP(TABLE e, DESCRIPTOR(ts), SIZE => INTERVAL '2' MINUTE, SLIDE => INTERVAL '1' MINUTE);
--! a named argument out of the usual order

-- The input's own window columns are what WHERE and aggregates see, in both spellings.
CREATE MATERIALIZED VIEW minutes AS SELECT window_start, window_end, window_time, SUM(v) AS total FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) EMIT CHANGES;
SELECT window_end, COUNT(DISTINCT window_start), MAX(window_end) FROM TUMBLE(TABLE minutes, DESCRIPTOR(window_time), INTERVAL '1' HOUR)
  GROUP BY window_start, window_end;
SELECT window_end, COUNT(DISTINCT window_start), MAX(window_end) FROM minutes GROUP BY TUMBLE(window_time, INTERVAL '1' HOUR);
--> 1970-01-01T01:00:00.000Z,2,1970-01-01T00:02:00.000Z
--> 1970-01-01T01:00:00.000Z,2,1970-01-01T00:02:00.000Z
SELECT window_start, SUM(total) FROM TUMBLE(TABLE minutes, DESCRIPTOR(window_time), INTERVAL '1' HOUR)
  WHERE window_start > TIMESTAMP '1970-01-01 00:00:00' GROUP BY window_start, window_end;
--> 1970-01-01T00:00:00.000Z,2

-- Late rows have the input's columns, whether or not the query reads the window's.
CREATE MATERIALIZED VIEW bounded AS SELECT MAX(window_end) FROM TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end;
SELECT * FROM LATE(bounded);
--> 4,1970-01-01T00:00:20.000Z,1970-01-01T00:01:10.000Z

-- The batch answer reaches the windows below.
CREATE VIEW named AS SELECT window_time, SUM(v) AS total FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS INTERVAL '1' SECOND;
SELECT SUM(total) FROM named GROUP BY TUMBLE(window_time, INTERVAL '1' HOUR) ALLOWED LATENESS UNBOUNDED;
--> 7

-- New names leave nothing of a column that the window's own had hidden.
SELECT b FROM TUMBLE(TABLE (SELECT ts, ts AS window_start FROM (VALUES (TIMESTAMP '2025-01-01 00:00:30')) v (ts)), DESCRIPTOR(ts),
  INTERVAL '1' MINUTE) AS t (a, b, c, d) WHERE a IS NOT NULL;
--> 2025-01-01T00:00:00.000Z

-- DISTINCT over windows is a windowed aggregate: it waits for the close, and leaves late rows out.
CREATE MATERIALIZED VIEW seen AS SELECT DISTINCT window_end AS until, v > 1 AS large FROM TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE);
SELECT * FROM seen;
--> 1970-01-01T00:01:00.000Z,false
SELECT large FROM LATE(seen);
--> true
SELECT DISTINCT v > 1 AS large, window_start FROM TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
  ALLOWED LATENESS UNBOUNDED ORDER BY window_start DESC, large;
--> true,1970-01-01T00:01:00.000Z
--> false,1970-01-01T00:00:00.000Z
--> true,1970-01-01T00:00:00.000Z

-- A union of the same windows keeps them. They close by the least watermark, and a row is late by its own.
CREATE STREAM f (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE MATERIALIZED VIEW both_sums AS SELECT window_start, SUM(v) AS total FROM (
  SELECT window_start, v FROM TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' MINUTE) UNION ALL
  SELECT window_start, v FROM TUMBLE(TABLE f, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start;
INSERT INTO f VALUES (8, 30);
SELECT COUNT(*) FROM both_sums;
--> 0
INSERT INTO f VALUES (16, 61);
SELECT * FROM both_sums;
--> 1970-01-01T00:00:00.000Z,9
