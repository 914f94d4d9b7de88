-- The test's clock starts at 2026-01-01 00:00:00.
-- After a condition on NOW(), no row is late, in a view or in a SELECT. Each pair below is a view and then its query.
CREATE STREAM s (k INT, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts);
INSERT INTO s VALUES (1, 1, '2025-12-31 23:50:00'), (1, 2, '2025-12-31 23:30:00'), (1, 4, '2025-12-31 23:55:00');
CREATE VIEW recent AS SELECT * FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
CREATE MATERIALIZED VIEW running AS SELECT SUM(n) FROM (SELECT SUM(v) OVER (ORDER BY ts) AS n FROM s WHERE ts > NOW() - INTERVAL '1' HOUR);
--? keeps all
SELECT * FROM running; SELECT SUM(n) FROM (SELECT SUM(v) OVER (ORDER BY ts) AS n FROM s WHERE ts > NOW() - INTERVAL '1' HOUR);
--> 12
--> 12
CREATE MATERIALIZED VIEW lagged AS SELECT SUM(n) FROM (SELECT LAG(v) OVER (ORDER BY ts) AS n FROM s WHERE ts < NOW());
--? keeps all
SELECT * FROM lagged; SELECT SUM(n) FROM (SELECT LAG(v) OVER (ORDER BY ts) AS n FROM s WHERE ts < NOW());
--> 3
--> 3
CREATE MATERIALIZED VIEW peers AS SELECT SUM(n) FROM (SELECT SUM(v) OVER (ORDER BY pt) AS n FROM recent);
--? keeps all
SELECT * FROM peers; SELECT SUM(n) FROM (SELECT SUM(v) OVER (ORDER BY pt) AS n FROM recent);
--> 21
--> 21
CREATE MATERIALIZED VIEW firsts AS SELECT SUM(v) FROM (SELECT v FROM TUMBLE(TABLE recent, DESCRIPTOR(ts), INTERVAL '1' MINUTE) QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY v) = 1);
SELECT * FROM firsts; SELECT SUM(v) FROM (SELECT v FROM TUMBLE(TABLE recent, DESCRIPTOR(ts), INTERVAL '1' MINUTE) QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY v) = 1);
--> 7
--> 7
CREATE MATERIALIZED VIEW paired AS SELECT SUM(b.v) FROM recent a JOIN s b ON a.k = b.k AND a.ts = b.ts;
--? keeps all
SELECT * FROM paired; SELECT SUM(b.v) FROM recent a JOIN s b ON a.k = b.k AND a.ts = b.ts;
--> 7
--> 7
CREATE MATERIALIZED VIEW outer_on AS SELECT SUM(b.v) FROM s a LEFT JOIN s b ON a.k = b.k AND a.ts = b.ts AND b.ts > NOW() - INTERVAL '1' HOUR;
--? keeps all
SELECT * FROM outer_on; SELECT SUM(b.v) FROM s a LEFT JOIN s b ON a.k = b.k AND a.ts = b.ts AND b.ts > NOW() - INTERVAL '1' HOUR;
--> 7
--> 7
CREATE MATERIALIZED VIEW latest AS SELECT SUM(b.v) FROM recent a ASOF JOIN s b ON a.k = b.k AND a.ts >= b.ts;
--? keeps all
SELECT * FROM latest; SELECT SUM(b.v) FROM recent a ASOF JOIN s b ON a.k = b.k AND a.ts >= b.ts;
--> 7
--> 7

-- A step before the condition still leaves late rows out.
SELECT SUM(b.v) FROM s a JOIN s b ON a.k = b.k AND a.ts = b.ts WHERE a.ts > NOW() - INTERVAL '1' HOUR;
--> 5
--? 2 late rows
SELECT SUM(n) FROM (SELECT SUM(v) OVER (ORDER BY ts) AS n FROM s WHERE ts > CURRENT_ROW_TIMESTAMP() - INTERVAL '1' HOUR);
--> 6
--? 1 late row
