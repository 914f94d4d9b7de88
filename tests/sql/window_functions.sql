CREATE TABLE scores (player STRING PRIMARY KEY, points INT, bonus INT);
CREATE MATERIALIZED VIEW places AS SELECT player, RANK() OVER w, DENSE_RANK() OVER w, PERCENT_RANK() OVER w, CUME_DIST() OVER w
  FROM scores WINDOW w AS (ORDER BY points DESC);
--? this OVER keeps all its rows
INSERT INTO scores VALUES ('a', 30, 1), ('b', 20, NULL), ('c', 20, NULL), ('d', 10, 4), ('e', NULL, NULL);
SELECT * FROM places ORDER BY player;
--> a,1,1,0.0,0.2
--> b,2,2,0.25,0.6
--> c,2,2,0.25,0.6
--> d,4,3,0.75,0.8
--> e,5,4,1.0,1.0
SELECT player, NTILE(3) OVER w, LAG(bonus) IGNORE NULLS OVER w, LEAD(bonus IGNORE NULLS) OVER w, LAG(player, -2, '-') OVER w,
  LAST_VALUE(bonus) OVER w, LAST_VALUE(bonus) RESPECT NULLS OVER w, NTH_VALUE(bonus, 2) IGNORE NULLS OVER w
FROM scores WINDOW w AS (ORDER BY player) ORDER BY player;
--> a,1,,4,c,1,1,
--> b,1,1,4,d,1,,
--> c,2,1,4,e,1,,
--> d,2,1,,-,4,4,4
--> e,3,4,,-,4,,4
DELETE FROM scores WHERE player IN ('a', 'e'); SELECT * FROM places WHERE player = 'd';
--> d,3,2,1.0,1.0

-- A frame that looks ahead has no late rows, and one that does not keeps its lateness.
CREATE STREAM readings (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW around AS SELECT v, SUM(v) OVER (ORDER BY ts RANGE BETWEEN INTERVAL '1' SECOND PRECEDING AND INTERVAL '1' SECOND FOLLOWING) FROM readings;
--? this OVER keeps all its rows
CREATE MATERIALIZED VIEW behind AS SELECT v, SUM(v) OVER (ORDER BY ts) FROM readings;
CREATE MATERIALIZED VIEW ranked AS SELECT v, RANK() OVER (PARTITION BY window_start ORDER BY COUNT(*) DESC, v) FROM readings
  GROUP BY TUMBLE(ts, INTERVAL '3' SECOND), v;
INSERT INTO readings VALUES (1, '2025-06-01 12:00:00'), (4, '2025-06-01 12:00:02'), (2, '2025-06-01 12:00:01'), (8, '2025-06-01 12:00:04');
--.
SELECT * FROM around;
--> 1,3
--> 2,7
--> 4,6
--> 8,8
SELECT * FROM behind;
--> 1,1
--> 4,5
-- The ranks within a window come when it closes, and are final.
SELECT * FROM ranked;
--> 1,1
--> 2,2
--> 4,3
CREATE SINK ranked_lines FROM ranked WITH ('connector' = 'filesystem', 'path' = 'ranked.csv', 'format' = 'csv');
--.

SELECT RANK() OVER (ORDER BY x) FROM (VALUES (0e0), (-0e0)) t(x);
--> 1
--> 1
SELECT SUM(v) OVER (ORDER BY v ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM readings;
--! this frame ends before it starts
SELECT SUM(v) OVER (ORDER BY v, ts RANGE 1 PRECEDING) FROM readings;
--! RANGE with a distance needs ORDER BY one value
SELECT NTILE(0) OVER () FROM readings;
--! NTILE takes a positive whole number
