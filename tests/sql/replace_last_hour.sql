-- The test's clock starts at 2026-01-01 00:00:00.
-- A view that follows the clock can be replaced once the trimmed rows are too old for both its queries.
CREATE STREAM s (v INT, ts TIMESTAMP(3), due TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('retention' = '2 h');
CREATE MATERIALIZED VIEW hour AS SELECT SUM(v) AS total FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
CREATE MATERIALIZED VIEW ever AS SELECT SUM(v) AS total FROM s;
CREATE MATERIALIZED VIEW by_due AS SELECT SUM(v) AS total FROM s WHERE due > NOW() - INTERVAL '1' HOUR;
INSERT INTO s VALUES (1, '2026-01-01 00:00:00', '2026-02-01 00:00:00');
--+ 3 h
INSERT INTO s VALUES (2, '2026-01-01 03:00:00', NULL);
CREATE OR REPLACE MATERIALIZED VIEW hour AS SELECT SUM(v) AS total FROM s WHERE ts >= NOW() - INTERVAL '3' HOUR;
--! its rows follow the clock
CREATE OR REPLACE MATERIALIZED VIEW hour AS SELECT SUM(v) AS total FROM s WHERE ts > NOW() - INTERVAL '1' HOUR OR v = 1;
--! its rows follow the clock
CREATE OR REPLACE MATERIALIZED VIEW hour AS SELECT SUM(v) AS total FROM s WHERE ts < NOW();
--! its rows follow the clock
CREATE OR REPLACE MATERIALIZED VIEW hour AS SELECT SUM(v) AS total FROM s HAVING MAX(ts) > NOW() - INTERVAL '1' HOUR;
--! its rows follow the clock
CREATE OR REPLACE MATERIALIZED VIEW ever AS SELECT SUM(v) AS total FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
--! its rows follow the clock
CREATE OR REPLACE MATERIALIZED VIEW by_due AS SELECT SUM(v) AS total FROM s WHERE due > NOW() - INTERVAL '2' HOUR;
--! its rows follow the clock
SELECT * FROM by_due;
--> 1
CREATE OR REPLACE MATERIALIZED VIEW hour AS SELECT SUM(v) AS total, COUNT(*) AS n FROM (SELECT v, ts AS t FROM s WHERE v > 0) WHERE t >= NOW() - INTERVAL '90' MINUTE;
SELECT * FROM hour;
--> 2,1
