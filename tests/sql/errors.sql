CREATE STREAM clicks (ad_id BIGINT, seen TIMESTAMP(3), ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
--.
SELECT ad_idd FROM clicks;
--! no column "ad_idd"
--! (line 1, column 8)
--! ^^^^^^ did you mean "ad_id"?
SELECT * FROM klicks;
--! did you mean "clicks"?
SELECT COUNNT(*) FROM clicks;
--! did you mean "COUNT"?
SELECT * FROM sys.stream;
--! did you mean "sys.streams"?
CREATE STREAM s (a INT) WITH ('on-eror' = 'skip');
--! did you mean "on-error"?
CREATE STREAM s (a INT) WITH ('connector' = 'filesystem', 'path' = 'missing.csv');
--! missing.csv
CREATE STREAM s (a INT) WITH ('dedup.key' = 'a');
--! 'dedup.retention'
SET 'table.local-time-zone' = 'Mars/Olympus';
--! no time zone "Mars/Olympus"
SELECT 1 + 'a' = TRUE;
--! (line 1, column

SELECT COUNT(*) FROM clicks GROUP BY TUMBLE(ts, INTERVAL '0' SECOND);
--! positive
SELECT COUNT(*) FROM clicks GROUP BY SESSION(ts, INTERVAL '-1' SECOND);
--! positive
SELECT COUNT(*) FROM clicks GROUP BY COUNT_WINDOW(0);
--! positive
SELECT COUNT(*) FROM clicks GROUP BY HOP(ts, INTERVAL '1' SECOND, INTERVAL '2' DAY);
--! the limit of 100000 windows per row
CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) FROM clicks GROUP BY TUMBLE(seen, INTERVAL '1' MINUTE);
--! "seen" has no watermark
CREATE MATERIALIZED VIEW v AS SELECT * FROM clicks ORDER BY ts;
--! ORDER BY or OFFSET with no LIMIT in a continuous query is not supported

-- A sink needs the whole key of rows that can change.
CREATE SINK k AS SELECT ad_id, COUNT(*) AS n FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id EMIT CHANGES
  WITH ('connector' = 'sqlite', 'path' = 'out.db');
--! add window_start
CREATE SINK k AS SELECT window_start, COUNT(*) AS n FROM clicks GROUP BY SESSION(ts, INTERVAL '1' MINUTE) EMIT CHANGES
  WITH ('connector' = 'sqlite', 'path' = 'out.db');
--! add window_end
SHOW VIEWS; SHOW SINKS; SHOW STREAMS;
--> clicks

SELECT (1, 2) OVERLAPS (3, 4);
--! OVERLAPS is not supported
WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r;
--! WITH RECURSIVE is not supported
SELECT * FROM clicks, LATERAL (SELECT 1);
--! LATERAL before anything but UNNEST is not supported
SELECT * FROM clicks TABLESAMPLE SYSTEM (1);
--! sampling a table is not supported
SELECT * FROM clicks ORDER BY ts FETCH FIRST 1 ROW WITH TIES;
--! WITH TIES is not supported
SELECT SUM(1) OVER (ORDER BY ts ROWS 1 PRECEDING EXCLUDE TIES) FROM clicks;
--! EXCLUDE in a frame is not supported
UPDATE clicks SET ad_id = 1 FROM clicks;
--! UPDATE … FROM is not supported
CREATE INDEX i ON clicks (ts);
--! an index is not supported
TRUNCATE clicks;
--! use DELETE
COMMENT ON TABLE clicks IS 'x';
--! COMMENT ON is not supported
CREATE MATERIALIZED TABLE m AS SELECT 1;
--! use CREATE MATERIALIZED VIEW
CREATE TABLE numbered (id INT GENERATED ALWAYS AS IDENTITY);
--! GENERATED is not supported
LISTEN news;
--! LISTEN is not supported
SELECT 1 == 1;
--! the operator == is not supported
SELECT ~5;
--! an operator on bits is not supported
SELECT 0x1F;
--! a number in hexadecimal or with an underscore is not supported
SELECT int '1';
--! a string after a type's name or a letter is not supported
SELECT U&'a';
--! a string with U& is not supported
SELECT UPPER(s => 'a');
--! a named argument is not supported
SELECT COUNT(*) FROM clicks EMIT FINAL ALLOWED LATENESS UNBOUNDED;
--! ALLOWED LATENESS after EMIT
CREATE STREAM computed (text STRING, ts AS CAST(text AS TIMESTAMP(3)), WATERMARK FOR ts AS ts) COMMENT 'as in Flink';
INSERT INTO computed VALUES ('x');
--! the event time "ts" is NULL, because CAST(text
