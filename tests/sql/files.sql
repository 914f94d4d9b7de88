--< header.csv: TS;other;v
--< header.csv: 2025-01-01 00:00:01;x;1
--< header.csv:
--< header.csv: ;;
--< header.csv: 1735689602000;"two
--< header.csv: lines";2
CREATE STREAM by_header (v INT, ts TIMESTAMP(3)) WITH ('connector' = 'filesystem', 'path' = 'header.csv', 'format' = 'csv');
SELECT * FROM by_header;
--> 1,2025-01-01T00:00:01.000Z
--> 2,2025-01-01T00:00:02.000Z
-- With no WATERMARK, a query may window on any timestamp.
SELECT window_start, SUM(v) FROM by_header GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--> 2025-01-01T00:00:00.000Z,3
INSERT INTO by_header VALUES (1, NULL);
--! 'filesystem' connector

--< bad.csv: 1,a
--< bad.csv: two,b
--< bad.csv: 3,c
CREATE STREAM strict (v INT, s STRING) WITH ('connector' = 'filesystem', 'path' = 'bad.csv');
SELECT * FROM strict;
--! 'bad.csv', line 2, column 1: "two" in the column "v"
CREATE MATERIALIZED VIEW never AS SELECT SUM(v) FROM strict;
--! line 2
SHOW VIEWS; DROP STREAM strict;
--.

-- A skipped row is skipped whichever columns a query reads, and is counted once however often it is read.
CREATE STREAM lenient (v INT, s STRING) WITH ('connector' = 'filesystem', 'path' = 'bad.csv', 'on-error' = 'skip');
SELECT s FROM lenient;
--> a
--> c
--? 1 bad row skipped and put in sys.rejected; the first is on line 2
CREATE MATERIALIZED VIEW total AS SELECT SUM(v) FROM lenient;
--? 1 bad row
SELECT * FROM total;
--> 4
SELECT stream, line, raw FROM sys.rejected;
--> lenient,2,"two,b"
SELECT rows, rejected FROM sys.streams WHERE name = 'lenient';
--> 2,1

-- A skipped row of an INSERT is named by its line in the script.
CREATE STREAM typed_in (v INT) WITH ('on-error' = 'skip'); INSERT INTO typed_in VALUES (1);
INSERT INTO typed_in VALUES (2),
  ('three');
--? 1 bad row
SELECT line FROM sys.rejected WHERE stream = 'typed_in';
--> 3

-- Each row is judged by the watermark of its own file.
--< parts/a.json: {"v": 1, "ts": "2025-01-01T00:10:00Z"}
--< parts/a.json: {"v": 2, "ts": "2025-01-01T00:00:30Z"}
--< parts/b.json: {"v": 4, "ts": "2025-01-01T00:00:10Z"}
--< parts/b.json: {"v": 8, "ts": "2025-01-01T00:00:20Z"}
CREATE STREAM parts (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = 'parts/*.json');
SELECT SUM(v) FROM parts GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--> 12
--> 1
--? 1 late row
SELECT `partition` FROM sys.partitions WHERE stream = 'parts';
--> parts/a.json
--> parts/b.json

--< epochs.csv: 100
CREATE STREAM unclear (ts TIMESTAMP(3)) WITH ('connector' = 'filesystem', 'path' = 'epochs.csv');
SELECT * FROM unclear;
--! 'epoch-unit'
CREATE STREAM clear (ts TIMESTAMP(3)) WITH ('connector' = 'filesystem', 'path' = 'epochs.csv', 'epoch-unit' = 's');
SELECT * FROM clear;
--> 1970-01-01T00:01:40.000Z

--< words.csv: User ID,cost-in-cents,Page Name,page_name
--< words.csv: 1,2,near,exact
CREATE STREAM words (user_id INT, cost_in_cents INT, page_name STRING) WITH ('connector' = 'filesystem', 'path' = 'words.csv');
SELECT * FROM words;
--> 1,2,exact
