CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW best AS SELECT k, v FROM s ORDER BY v DESC LIMIT 2;
CREATE MATERIALIZED VIEW latest AS SELECT k, v FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt DESC) = 1;
CREATE MATERIALIZED VIEW firsts AS SELECT window_start, SUM(v) AS total
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt) AS n FROM s) WHERE n = 1 GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW busiest AS SELECT k, n, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY n DESC) AS place
  FROM (SELECT window_start, k, COUNT(*) AS n FROM s GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), k ALLOWED LATENESS INTERVAL '1' MINUTE))
  WHERE place <= 2;
CREATE MATERIALIZED VIEW running AS SELECT k, v, SUM(v) OVER w AS total, LAG(v) OVER w AS before,
  COUNT(*) OVER (ORDER BY ts RANGE INTERVAL '10' SECOND PRECEDING) AS recent
  FROM s WINDOW w AS (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING);
INSERT INTO s VALUES ('c', 5, '2025-01-01 00:00:00'), ('b', 5, '2025-01-01 00:00:10'), ('a', 5, '2025-01-01 00:00:10'), ('c', 1, '2025-01-01 00:00:20'), ('c', 2, '2025-01-01 00:00:21');
--.

-- Over a stream, ties go by input order.
SELECT * FROM best;
--> c,5
--> b,5
SELECT * FROM latest;
--> a,5
--> b,5
--> c,2
SELECT * FROM busiest;
--.

-- A row waits until the watermark has passed it, since rows of its own time can still come.
SELECT * FROM running;
--> c,5,5,,1
--> b,5,5,,3
--> a,5,5,,3
--> c,1,6,5,3

-- Over other rows, they go by the remaining columns.
INSERT INTO s VALUES ('d', 9, '2025-01-01 00:01:00');
SELECT * FROM busiest;
--> c,3,1
--> a,1,2
INSERT INTO s VALUES ('b', 0, '2025-01-01 00:00:30'), ('e', 0, '2025-01-01 00:00:31');
SELECT * FROM busiest;
--> c,3,1
--> b,2,2
SELECT k FROM LATE(running);
--> b
--> e
SELECT * FROM firsts;
--> 2025-01-01T00:00:00.000Z,15
SELECT k FROM LATE(firsts);
--> e

-- Rows that arrive together are still taken one by one, and at once.
CREATE MATERIALIZED VIEW so_far AS SELECT v, SUM(v) OVER (ORDER BY pt) FROM s WHERE k = 'c';
SELECT * FROM so_far;
--> 5,5
--> 1,6
--> 2,8
CREATE MATERIALIZED VIEW open_days AS SELECT COUNT(*) FROM (SELECT * FROM s ORDER BY v LIMIT 1) GROUP BY TUMBLE(ts, INTERVAL '1' DAY);
--? these windows never close
SELECT v, SUM(v) OVER (PARTITION BY k), ROW_NUMBER() OVER (ORDER BY v) FROM s WHERE k = 'c';
--> 1,8,1
--> 2,8,2
--> 5,8,3
CREATE SINK no FROM best WITH ('connector' = 'sqlite', 'path' = 'out.db', 'existing-rows' = 'keep');
--! this sink cannot keep existing rows
CREATE SINK yes FROM latest WITH ('connector' = 'sqlite', 'path' = 'out.db');
--.
