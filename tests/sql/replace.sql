CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', 'retention' = '1 min');
CREATE VIEW source AS SELECT * FROM s;
CREATE MATERIALIZED VIEW w AS SELECT window_start, k, COUNT(*) AS n FROM source GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), k EMIT CHANGES;
CREATE MATERIALIZED VIEW total AS SELECT SUM(n) FROM w;
CREATE MATERIALIZED VIEW passed AS SELECT k FROM s;
INSERT INTO s VALUES ('a', 1, 1), ('a', 0, 2), ('a', 2, 11);
--.

-- While all input is there, everything is computed again, through every level.
CREATE OR REPLACE VIEW source AS SELECT * FROM s WHERE v > 0;
SELECT * FROM w; SELECT * FROM total;
--> 1970-01-01T00:00:00.000Z,a,1
--> 1970-01-01T00:00:10.000Z,a,1
--> 2
--+ 1 min

-- The second window has lost a row and is still open. It goes on under the old query.
INSERT INTO s VALUES ('a', 4, 12);
CREATE OR REPLACE MATERIALIZED VIEW w AS
  SELECT window_start, window_time, k, SUM(v) AS total, COUNT(*) AS n FROM source GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), k EMIT CHANGES;
--? the view "w" keeps its rows whose input is no longer there
--? start by 1970-01-01T00:00:10.000Z have lost input, so they go on under its old query until they are final. The last of them ends at 1970-01-01T00:00:20.000Z
INSERT INTO s VALUES ('a', 8, 13), ('b', 16, 21);
SELECT * FROM w; SELECT * FROM total;
--> 1970-01-01T00:00:00.000Z,1970-01-01T00:00:09.999Z,a,,1
--> 1970-01-01T00:00:10.000Z,1970-01-01T00:00:19.999Z,a,,3
--> 1970-01-01T00:00:20.000Z,1970-01-01T00:00:29.999Z,b,16,1
--> 5
CREATE OR REPLACE MATERIALIZED VIEW passed AS SELECT k, v FROM s;
SELECT * FROM passed;
--> a,
--> a,
--> a,
--> a,4
--> a,8
--> b,16
--? keeps its rows

-- A refusal changes nothing.
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT window_start, COUNT(*) AS n FROM source GROUP BY TUMBLE(ts, INTERVAL '10' SECOND);
--! its keys are not the same
--! 'discard-history' = 'true'
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT window_start, k, COUNT(*) AS n FROM source GROUP BY TUMBLE(ts, INTERVAL '5' SECOND), k;
--! its windows are not the same
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT k, COUNT(*) AS n FROM source GROUP BY k;
--! not in time windows
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT window_start, k, AVG(v) AS n FROM source GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), k;
--! "n" would change from BIGINT to DOUBLE
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT window_start, k FROM source GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), k;
--! the view "total" could not read the new one: no column "n"
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT * FROM total;
--! would read itself
CREATE OR REPLACE STREAM s (v INT);
--! ALTER STREAM
CREATE OR REPLACE VIEW s AS SELECT 1;
--! the stream "s" already exists
SELECT * FROM total;
--> 5

CREATE OR REPLACE MATERIALIZED VIEW w WITH ('discard-history' = 'true') AS SELECT k, COUNT(*) AS n FROM source GROUP BY k;
SELECT * FROM w; SELECT * FROM total;
--> a,2
--> b,1
--> 3
--? early windows may be partial
-- This one has seen nothing that a new one cannot.
CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT SUM(v) AS n FROM source;
SELECT * FROM total;
--> 28
--? early windows may be partial

-- Windows that keep their rows keep their lateness, and each late row is reported once.
CREATE STREAM e (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', 'retention.bytes' = '24');
CREATE MATERIALIZED VIEW raised AS SELECT SUM(v) AS t FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW lowered AS SELECT SUM(v) AS t FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS INTERVAL '1' HOUR;
INSERT INTO e VALUES (1, 1, 70); INSERT INTO e VALUES (1, 2, 10); INSERT INTO e VALUES (1, 4, 130);
CREATE OR REPLACE MATERIALIZED VIEW raised AS SELECT SUM(v) AS t FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS INTERVAL '1' HOUR;
CREATE OR REPLACE MATERIALIZED VIEW lowered AS SELECT SUM(v) AS t FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--? "raised" keeps
--! could not show that
CREATE OR REPLACE MATERIALIZED VIEW lowered AS SELECT SUM(v) AS t FROM e GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) ALLOWED LATENESS INTERVAL '1' SECOND;
--? "lowered" keeps
--? The last of them ends at 1970-01-01T00:02:00.000Z
INSERT INTO e VALUES (1, 100, 119);
SELECT t FROM raised; SELECT v FROM LATE(raised); SELECT late_rows FROM sys.views WHERE name = 'raised';
--> 1
--> 100
--> 2
SELECT t FROM lowered; SELECT v FROM LATE(lowered); SELECT late_rows FROM sys.views WHERE name = 'lowered';
--> 2
--> 101
--> 0

-- A session can stretch back into the time of the old ones.
CREATE MATERIALIZED VIEW visits AS SELECT k, SUM(v) AS t FROM e WHERE ts > '1970-01-01 00:03:00' GROUP BY SESSION(ts, INTERVAL '10' SECOND), k;
INSERT INTO e VALUES (1, 1, 200); INSERT INTO e VALUES (1, 2, 201);
CREATE OR REPLACE MATERIALIZED VIEW visits AS SELECT k, SUM(v) AS total FROM e GROUP BY SESSION(ts, INTERVAL '10' SECOND), k;
--? may be partial
--? their "t" cannot be computed again
--? the open sessions of the view "visits" that began by 1970-01-01T00:03:30.000Z have lost input
INSERT INTO e VALUES (2, 4, 215); INSERT INTO e VALUES (2, 4, 224); INSERT INTO e VALUES (2, 8, 208); INSERT INTO e VALUES (3, 1, 1000);
SELECT * FROM visits;
--> 1,
--> 2,16
