CREATE STREAM e (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE MATERIALIZED VIEW visits AS
  SELECT k, SESSION_START(ts, INTERVAL '10' SECOND) AS since, window_end, COUNT(*) AS n FROM e
  GROUP BY k, SESSION(ts, INTERVAL '10' SECOND) ALLOWED LATENESS INTERVAL '1' MINUTE;

-- Rows exactly one gap apart share a session, so it is still open when the watermark is at its end.
INSERT INTO e VALUES ('a', 0), ('b', 10);
SELECT * FROM visits;
--.
INSERT INTO e VALUES ('a', 10), ('a', 30), ('b', 50);
SELECT * FROM visits WHERE k = 'a';
--> a,1970-01-01T00:00:00.000Z,1970-01-01T00:00:20.000Z,2
--> a,1970-01-01T00:00:30.000Z,1970-01-01T00:00:40.000Z,1

-- A late row joins two closed sessions.
INSERT INTO e VALUES ('a', 20);
SELECT * FROM visits WHERE k = 'a';
--> a,1970-01-01T00:00:00.000Z,1970-01-01T00:00:40.000Z,4

-- Once forgotten, a session takes no more rows, and nothing of it is kept.
ADVANCE WATERMARK ON e TO TIMESTAMP '1970-01-01 01:00:00';
INSERT INTO e VALUES ('a', 35);
SELECT late_rows, state_bytes, next_close FROM sys.views;
--> 1,0,

-- A session that a late row reopens stays in the view, also where the query reads its bounds and so stores its rows.
CREATE STREAM taps (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE MATERIALIZED VIEW bursts AS
  SELECT k, window_end, COUNT(*) FILTER (WHERE ts > window_start) AS later
  FROM SESSION(TABLE taps PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY k, window_start, window_end ALLOWED LATENESS INTERVAL '1' MINUTE;
INSERT INTO taps VALUES ('a', 0), ('b', 15);
INSERT INTO taps VALUES ('a', 9);
SELECT * FROM bursts;
--> a,1970-01-01T00:00:19.000Z,1
INSERT INTO taps VALUES ('a', 14);
SELECT * FROM bursts;
--> a,1970-01-01T00:00:24.000Z,2

-- The same holds if it closes and is reopened within one request.
INSERT INTO taps VALUES ('c', 20), ('b', 35), ('c', 29);
SELECT * FROM bursts WHERE k = 'c';
--> c,1970-01-01T00:00:39.000Z,1

-- A union's sessions close by the stream that is furthest behind. Until then, no row can reopen one.
CREATE STREAM ahead (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE STREAM behind (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE VIEW merged AS SELECT * FROM ahead UNION ALL SELECT * FROM behind;
CREATE MATERIALIZED VIEW counted AS
  SELECT k, SECOND(window_end) AS ends, COUNT(*) AS n
  FROM SESSION(TABLE merged PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY k, window_start, window_end ALLOWED LATENESS INTERVAL '1' MINUTE;
CREATE MATERIALIZED VIEW stored AS
  SELECT k, SECOND(window_end) AS ends, COUNT(*) FILTER (WHERE ts >= window_start) AS n
  FROM SESSION(TABLE merged PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY k, window_start, window_end ALLOWED LATENESS INTERVAL '1' MINUTE;
INSERT INTO behind VALUES ('b', 1);
INSERT INTO ahead VALUES ('a', 0), ('c', 40);
INSERT INTO ahead VALUES ('a', 9);
SELECT COUNT(*) FROM (SELECT * FROM counted UNION ALL SELECT * FROM stored);
--> 0
INSERT INTO behind VALUES ('d', 20);
INSERT INTO ahead VALUES ('a', 18);
SELECT * FROM counted WHERE k = 'a' UNION ALL SELECT * FROM stored WHERE k = 'a';
--> a,28,3
--> a,28,3

-- A session over rows that can change is reopened too. If it then splits, a part that has never closed waits.
CREATE STREAM pings (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '30' SECOND) WITH ('epoch-unit' = 's');
CREATE VIEW lone_pings AS
  SELECT k, window_time AS ts FROM TUMBLE(TABLE pings, DESCRIPTOR(ts), INTERVAL '1' SECOND)
  GROUP BY k, window_start, window_end, window_time HAVING COUNT(*) = 1 ALLOWED LATENESS INTERVAL '1' MINUTE EMIT CHANGES;
CREATE MATERIALIZED VIEW spells AS
  SELECT k, SECOND(window_start) AS starts, SECOND(window_end) AS ends, COUNT(*) AS n
  FROM SESSION(TABLE lone_pings PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY k, window_start, window_end EMIT ON WINDOW CLOSE;
INSERT INTO pings VALUES ('a', 0), ('b', 45);
INSERT INTO pings VALUES ('a', 9), ('a', 16), ('a', 23);
SELECT * FROM spells;
--> a,0,33,4
INSERT INTO pings VALUES ('a', 16);
SELECT * FROM spells;
--> a,0,19,2
INSERT INTO pings VALUES ('b', 64);
SELECT * FROM spells ORDER BY starts;
--> a,0,19,2
--> a,23,33,1
