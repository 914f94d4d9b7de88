--< times.csv: ts,v
--< times.csv: 2025-06-01 01:00:00,1
--< times.csv: 2025-06-01 00:00:00,2
-- A file that ends needs no watermark, also through a view.
CREATE MATERIALIZED VIEW rows_of_file AS SELECT * FROM 'times.csv';
CREATE MATERIALIZED VIEW hours AS SELECT HOUR(window_start), SUM(v) FROM rows_of_file GROUP BY TUMBLE(ts, INTERVAL '1' HOUR);
SELECT * FROM hours;
--> 0,2
--> 1,1

CREATE STREAM e (k STRING, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '30' SECOND);
CREATE MATERIALIZED VIEW marks AS SELECT v, SECOND(CURRENT_WATERMARK(ts)) FROM e;
CREATE MATERIALIZED VIEW behind AS SELECT v FROM e WHERE ts < CURRENT_WATERMARK(ts);
CREATE MATERIALIZED VIEW firsts AS SELECT MINUTE(window_start), SUM(v)
FROM (SELECT * FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) = 1) GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
INSERT INTO e VALUES ('a', 1, '2025-06-01 00:01:01'), ('a', 2, '2025-06-01 00:00:59'), ('b', 4, '2025-06-01 00:01:02'), ('c', 8, '2025-06-01 00:00:01');
ADVANCE WATERMARK ON e TO TIMESTAMP '2025-06-01 00:10:00';
SELECT * FROM marks; SELECT * FROM behind; SELECT 'minute', * FROM firsts; SELECT 'late', v FROM LATE(firsts);
--> 1,
--> 2,31
--> 4,31
--> 8,32
--> 8
--> minute,0,2
--> minute,1,4
--> late,8
SELECT v FROM e WHERE ts < CURRENT_WATERMARK(ts);
--> 8
SELECT CURRENT_WATERMARK(pt) FROM e;
--! the event time of a stream's own rows

-- The last row of a key can always be replaced, so its windows stay open.
CREATE MATERIALIZED VIEW lasts AS SELECT MINUTE(window_start), SUM(v)
FROM (SELECT * FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1) GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--? never close
SELECT * FROM lasts;
--> 0,8
--> 1,5
SELECT TUMBLE_PROCTIME(pt, INTERVAL '1' MINUTE) FROM e GROUP BY TUMBLE(pt, INTERVAL '1' MINUTE);
--> 2026-01-01T00:00:59.999Z
