CREATE STREAM s (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
CREATE VIEW named AS SELECT * FROM s;
CREATE MATERIALIZED VIEW kept AS SELECT * FROM s;
CREATE MATERIALIZED VIEW windows AS SELECT COUNT(*) FROM s GROUP BY TUMBLE(ts, INTERVAL '10' SECOND);
INSERT INTO s VALUES (1, 10);
ALTER STREAM s ADD city STRING;
--.

-- Older rows read NULL, and existing views keep their columns.
ALTER TABLE s ADD (place ROW<x INT>, twice AS id * 2);
INSERT INTO s (id, ts, city) VALUES (2, 1, 'Oslo');
SELECT id, city, place, twice FROM s;
--> 1,,,
--> 2,Oslo,,4
SELECT * FROM named; SELECT * FROM kept; SELECT * FROM LATE(windows);
--> 1,1970-01-01T00:00:10.000Z
--> 2,1970-01-01T00:00:01.000Z
--> 1,1970-01-01T00:00:10.000Z
--> 2,1970-01-01T00:00:01.000Z
--> 2,1970-01-01T00:00:01.000Z,1970-01-01T00:00:10.000Z
CREATE MATERIALIZED VIEW cities AS SELECT city, COUNT(*) FROM s GROUP BY city;
SELECT * FROM cities;
--> ,1
--> Oslo,1
ALTER STREAM s ADD COLUMN CITY INT;
--! already has a column that is called "CITY"

-- Options apply to the rows that follow.
ALTER STREAM s SET ('dedup.key' = 'id', 'dedup.retention' = '1 h');
INSERT INTO s (id, ts) VALUES (1, 11), (1, 12);
--.
ALTER STREAM s SET ('dedup.retention' = '2 h');
INSERT INTO s (id, ts) VALUES (1, 13);
SELECT rows, duplicates FROM sys.streams;
--> 3,2
ALTER STREAM s SET ('dedup.retention' = 'off');
INSERT INTO s (id, ts) VALUES (1, 14);
SELECT rows, duplicates FROM sys.streams;
--> 4,2
--+ 1 min
ALTER STREAM s SET ('retention' = '1 min');
SELECT COUNT(*) FROM s;
--> 0
--? first 4 rows

ALTER STREAM s SET ('retension' = '1 h');
--! did you mean "retention"
ALTER STREAM s SET ('connector' = 'datagen');
--! cannot be altered
ALTER STREAM s DROP city;
--! ALTER with other than ADD or SET is not supported
ALTER STREAM kept ADD x INT;
--! is a view, not a stream
DROP STREAM s CASCADE;
SHOW VIEWS;
--.
