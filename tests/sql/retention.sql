-- A stream's rows, late rows and rejected rows go by arrival. Counts and views stay.
CREATE STREAM s (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('retention' = '1 min', 'epoch-unit' = 's', 'on-error' = 'skip');
CREATE MATERIALIZED VIEW sums AS SELECT window_start, SUM(v) AS total FROM s GROUP BY TUMBLE(ts, INTERVAL '10' SECOND) EMIT CHANGES;
INSERT INTO s VALUES (1, 11), (2, 1), ('x', 1);
--? 1 bad row
--+ 59 s
INSERT INTO s VALUES (4, 12);
SELECT v FROM s; SELECT v FROM LATE(sums); SELECT COUNT(*) FROM sys.rejected;
--> 1
--> 2
--> 4
--> 2
--> 1
--+ 1 s
SELECT v FROM s; SELECT v FROM LATE(sums); SELECT COUNT(*) FROM sys.rejected;
--> 4
--> 0
--? has trimmed its first 2 rows, so early windows may be partial
SELECT rows, rejected, trimmed_rows FROM sys.streams; SELECT * FROM sums; SELECT late_rows FROM sys.views;
--> 3,1,2
--> 1970-01-01T00:00:10.000Z,5
--> 1

-- A new view starts from what is left, or from now.
CREATE MATERIALIZED VIEW rest AS SELECT SUM(v) FROM s;
CREATE MATERIALIZED VIEW coming WITH ('from' = 'now') AS SELECT SUM(v) FROM s;
--? early windows may be partial
INSERT INTO s VALUES (8, 13);
SELECT * FROM rest; SELECT * FROM coming;
--> 12
--> 8
CREATE MATERIALIZED VIEW wrong WITH ('from' = 'now') AS SELECT SUM(total) FROM sums;
--! can still change

-- The oldest rows go first at the cap. Each BIGINT takes 8 bytes.
CREATE STREAM capped (v BIGINT) WITH ('retention.bytes' = '16');
CREATE MATERIALIZED VIEW everything AS SELECT SUM(v) FROM capped;
INSERT INTO capped VALUES (1); INSERT INTO capped VALUES (2); INSERT INTO capped VALUES (4);
SELECT v FROM capped; SELECT * FROM everything; SELECT bytes FROM sys.streams WHERE name = 'capped';
--> 2
--> 4
--> 7
--> 16
--? first 1 row
CREATE STREAM wrong (v INT) WITH ('retention.bytes' = 'plenty');
--! must be a size

-- A view's rows go by event time, once they are final. Views above it keep what they have counted.
CREATE STREAM e (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE MATERIALIZED VIEW recent WITH ('retention' = '20 s') AS SELECT window_end, COUNT(*) AS n FROM e GROUP BY TUMBLE(ts, INTERVAL '10' SECOND);
CREATE MATERIALIZED VIEW patient WITH ('retention' = '1 s') AS
  SELECT window_end, COUNT(*) AS n FROM e GROUP BY TUMBLE(ts, INTERVAL '10' SECOND) ALLOWED LATENESS INTERVAL '20' SECOND;
CREATE MATERIALIZED VIEW events WITH ('retention' = '19 s') AS SELECT * FROM e;
CREATE MATERIALIZED VIEW counted AS SELECT SUM(n) FROM recent;
INSERT INTO e VALUES ('a', 1), ('b', 11), ('c', 29);
SELECT n FROM recent; SELECT COUNT(*) FROM patient; SELECT k FROM events;
--> 1
--> 1
--> 2
--> b
--> c
INSERT INTO e VALUES ('d', 30);
SELECT window_end FROM recent; SELECT COUNT(*) FROM patient; SELECT k FROM events; SELECT * FROM counted;
--> 1970-01-01T00:00:20.000Z
--> 1970-01-01T00:00:30.000Z
--> 2
--> c
--> d
--> 3
CREATE MATERIALIZED VIEW wrong WITH ('retention' = '1 h') AS SELECT k, COUNT(*) FROM e GROUP BY k;
--! needs rows that have a time
CREATE VIEW wrong WITH ('retention' = '1 h') AS SELECT * FROM e;
--! only a MATERIALIZED view

-- The end of a file does not expire everything.
--< times.csv: 1
--< times.csv: 50
--< times.csv: 55
CREATE STREAM f (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = 'times.csv', 'epoch-unit' = 's');
CREATE MATERIALIZED VIEW last_ones WITH ('retention' = '20 s') AS SELECT COUNT(*) FROM f GROUP BY TUMBLE(ts, INTERVAL '10' SECOND);
SELECT * FROM last_ones;
--> 2
