CREATE STREAM e (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE MATERIALIZED VIEW minutes AS SELECT window_time, SUM(v) AS total FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)
  HAVING SUM(v) > 0 ALLOWED LATENESS INTERVAL '30' SECOND;
CREATE MATERIALIZED VIEW hours AS SELECT SUM(total) AS total, MAX(total) AS best FROM minutes GROUP BY TUMBLE(window_time, INTERVAL '1' HOUR) EMIT CHANGES;
CREATE MATERIALIZED VIEW lost AS SELECT COUNT(*) AS n, SUM(v) AS total FROM LATE(minutes);

-- One millisecond before its end, a window is still open.
INSERT INTO e VALUES (5, 10), (0, 59.999);
SELECT * FROM minutes;
--.
SELECT watermark, next_close, held_back_by FROM sys.views WHERE name = 'minutes';
--> 1970-01-01T00:00:59.999Z,1970-01-01T00:01:00.000Z,default
INSERT INTO e VALUES (1, 60);
SELECT total FROM minutes; SELECT * FROM hours;
--> 5
--> 5,5

-- A correction can make a row fail HAVING, and passes through every level.
INSERT INTO e VALUES (-5, 20);
SELECT * FROM minutes; SELECT * FROM hours;
--.
INSERT INTO e VALUES (2, 30), (0, 90), (100, 40);
SELECT total FROM minutes; SELECT * FROM hours;
--> 2
--> 2,2
SELECT * FROM LATE(minutes);
--> 100,1970-01-01T00:00:40.000Z,1970-01-01T00:01:30.000Z
SELECT * FROM lost;
--> 1,100

-- A one-off query closes every window, but leaves the stream's watermark where it was.
SELECT SUM(v) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--> 5
--> 1
--? 3 late rows left out; ALLOWED LATENESS UNBOUNDED
SELECT SUM(v) FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS UNBOUNDED;
--> 102
--> 1
ADVANCE WATERMARK ON e TO TIMESTAMP '1970-01-01 00:00:01';
SELECT watermark FROM sys.streams;
--> 1970-01-01T00:01:30.000Z
--? never goes back
SELECT * FROM LATE(hours);
--! "hours" has no late rows
