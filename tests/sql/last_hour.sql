-- The test's clock starts at 2026-01-01 00:00:00.
CREATE STREAM e (id INT, k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' DAY) WITH ('watermark.max-future' = 'off');
CREATE MATERIALIZED VIEW recent AS SELECT id FROM e WHERE ts > NOW() - INTERVAL '1' HOUR;
CREATE MATERIALIZED VIEW counts AS SELECT k, COUNT(*) AS n FROM e WHERE NOW() - ts < INTERVAL '1' HOUR AND id > 0 GROUP BY k;
CREATE MATERIALIZED VIEW due AS SELECT id FROM e WHERE ts <= CURRENT_TIMESTAMP;
CREATE MATERIALIZED VIEW silent AS SELECT k FROM e GROUP BY k HAVING MAX(ts) < NOW() - INTERVAL '20' MINUTE;
INSERT INTO e VALUES (1, 'a', '2025-12-31 23:00:00'), (2, 'a', '2025-12-31 23:00:00.001'), (3, 'b', '2025-12-31 23:30:00'), (4, 'a', '2026-01-01 00:10:00');
SELECT * FROM recent; SELECT * FROM counts; SELECT 'due', id FROM due; SELECT * FROM silent;
--> 2
--> 3
--> 4
--> a,2
--> b,1
--> due,1
--> due,2
--> due,3
--> b
--+ 1 ms
SELECT * FROM recent;
--> 3
--> 4
--+ 30 min
SELECT * FROM recent; SELECT * FROM counts; SELECT 'due', COUNT(*) FROM due; SELECT * FROM silent;
--> 4
--> a,1
--> due,4
--> a
--> b
--+ 1 h
SELECT * FROM recent; SELECT * FROM counts; SELECT state_bytes FROM sys.views WHERE name = 'recent';
--> 0

-- Days, a lifetime of the row's own, rows that are exempt, and the time of arrival.
CREATE TABLE offers (id INT PRIMARY KEY, since TIMESTAMP(3), minutes INT, last_day DATE);
INSERT INTO offers VALUES (1, '2026-01-01 01:00:00', 40, '2026-01-01'), (2, '2026-01-01 01:00:00', 20, NULL), (3, '2025-12-31 12:00:00', NULL, '2026-01-02');
CREATE MATERIALIZED VIEW fresh AS SELECT id FROM offers WHERE since > NOW() - minutes * INTERVAL '1' MINUTE;
CREATE MATERIALIZED VIEW valid AS SELECT id FROM offers WHERE last_day IS NULL OR last_day >= CURRENT_DATE;
CREATE MATERIALIZED VIEW today AS SELECT id FROM offers WHERE since >= DATE_TRUNC('day', NOW());
CREATE MATERIALIZED VIEW arrived AS SELECT id, NOW() AS seen FROM e WHERE id = 5 AND CURRENT_ROW_TIMESTAMP() > NOW() - INTERVAL '1' MINUTE;
INSERT INTO e VALUES (5, 'c', '2025-12-31 23:00:00');
SELECT 'fresh', id FROM fresh; SELECT 'valid', COUNT(*) FROM valid; SELECT 'today', COUNT(*) FROM today; SELECT * FROM arrived;
--> fresh,1
--> valid,3
--> today,2
--> 5,2026-01-01T01:30:00.001Z
--+ 23 h
UPDATE offers SET minutes = 2000 WHERE id = 2;
SELECT 'fresh', id FROM fresh; SELECT 'valid', id FROM valid; SELECT 'today', COUNT(*) FROM today; SELECT * FROM arrived;
--> fresh,2
--> valid,2
--> valid,3
--> today,0

-- Whole windows leave, and a sink says that it deletes them.
CREATE STREAM p (v INT, pt AS PROCTIME());
CREATE MATERIALIZED VIEW minutes AS SELECT window_end, SUM(v) AS total FROM p GROUP BY TUMBLE(pt, INTERVAL '1' MINUTE)
  HAVING window_end > NOW() - INTERVAL '2' MINUTE;
CREATE SINK kept FROM minutes WITH ('connector' = 'sqlite', 'path' = 'out.db');
INSERT INTO p VALUES (7);
--? deletes each row that leaves
--+ 2 min
SELECT total FROM minutes;
--> 7
--+ 1 min
SELECT total FROM minutes;
--.

CREATE SINK latest WITH ('connector' = 'sqlite', 'path' = 'out.db') AS
SELECT k, ts FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1 AND ts > NOW() - INTERVAL '1' HOUR;
--? deletes each row that leaves

-- Any other condition is refused.
CREATE MATERIALIZED VIEW bad AS SELECT id FROM e WHERE HOUR(NOW()) = id;
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW bad AS SELECT id FROM e WHERE ts <> NOW();
--! cannot follow the clock
CREATE MATERIALIZED VIEW bad AS SELECT COUNT(*) FILTER (WHERE ts > NOW() - INTERVAL '1' HOUR) FROM e;
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW bad AS SELECT CASE WHEN ts > NOW() THEN 1 END FROM e;
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW bad AS SELECT id FROM (SELECT id, NOW() - ts AS age FROM e) WHERE age < INTERVAL '1' HOUR;
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW bad AS SELECT id FROM e WHERE ts > (SELECT NOW() - INTERVAL '1' HOUR);
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW bad AS SELECT COUNT(*) FROM e WHERE ts > NOW() - INTERVAL '1' HOUR GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--! compare window_end
CREATE MATERIALIZED VIEW bad AS SELECT e.id FROM e LEFT JOIN offers o ON e.id = o.id AND e.ts > NOW() - o.minutes * INTERVAL '1' MINUTE;
--! move it to WHERE
CREATE MATERIALIZED VIEW bad AS SELECT id FROM e, UNNEST(ARRAY[NOW() - INTERVAL '3' SECOND]) z(c) WHERE ts > c;
--! cannot follow the clock
CREATE MATERIALIZED VIEW bad AS SELECT id FROM (SELECT id, ts, LAG(n) OVER (ORDER BY ts) AS c FROM (SELECT *, NOW() AS n FROM e)) WHERE ts > c;
--! cannot follow the clock
CREATE MATERIALIZED VIEW bad AS SELECT id FROM (SELECT id, ts, MAX(n) OVER () AS c FROM (SELECT *, NOW() AS n FROM e)) WHERE ts > c;
--! cannot follow the clock
CREATE MATERIALIZED VIEW bad AS SELECT id FROM e, generate_series(NOW(), NOW(), INTERVAL '1' DAY) z(c) WHERE ts > c;
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW bad AS SELECT COUNT(*) FROM e WHERE ts > NOW() - INTERVAL '1' HOUR GROUP BY COUNT_WINDOW(2);
--! CURRENT_ROW_TIMESTAMP()
CREATE MATERIALIZED VIEW by_arrival AS SELECT COUNT(*) FROM e WHERE ts > CURRENT_ROW_TIMESTAMP() - INTERVAL '1' HOUR;
SELECT * FROM by_arrival;
--> 3
