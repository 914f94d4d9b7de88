-- The test's clock starts at 2026-01-01 00:00:00.
-- Conditions on NOW() that rows can fail and still stay. Each pair below is a view and then its query.
CREATE STREAM e (id INT, ts TIMESTAMP(3));
CREATE TABLE d (id INT PRIMARY KEY, ts TIMESTAMP(3));
CREATE MATERIALIZED VIEW outside AS SELECT id FROM e WHERE ts NOT BETWEEN NOW() - INTERVAL '1' HOUR AND NOW();
--? keeps all rows
CREATE MATERIALIZED VIEW nested AS SELECT id FROM e WHERE (ts > NOW() - INTERVAL '1' HOUR AND id > 1) OR id = 1;
CREATE MATERIALIZED VIEW kept AS SELECT d.id, e.id FROM d LEFT JOIN e ON d.id = e.id AND d.ts > NOW() - INTERVAL '1' HOUR;
--? keeps all rows
CREATE MATERIALIZED VIEW both_kept AS SELECT d.id, e.id FROM d FULL JOIN e ON d.id = e.id AND e.ts > NOW() - INTERVAL '1' HOUR AND (d.ts < NOW() OR e.id = 3);
--? keeps all rows
CREATE MATERIALIZED VIEW asked AS SELECT id FROM d WHERE EXISTS (SELECT 1 FROM e WHERE e.id = d.id AND (e.ts > NOW() OR e.ts < NOW() - INTERVAL '1' HOUR));
--? keeps all rows
INSERT INTO e VALUES (1, '2025-12-31 22:00:00'), (2, '2025-12-31 23:30:00'), (3, '2026-01-01 00:20:00'), (4, NULL);
INSERT INTO d VALUES (2, '2025-12-31 23:10:00'), (3, '2026-01-01 00:30:00');
SELECT * FROM outside; SELECT id FROM e WHERE ts NOT BETWEEN NOW() - INTERVAL '1' HOUR AND NOW();
--> 1
--> 3
--> 1
--> 3
SELECT * FROM nested; SELECT id FROM e WHERE (ts > NOW() - INTERVAL '1' HOUR AND id > 1) OR id = 1;
--> 1
--> 2
--> 3
--> 1
--> 2
--> 3
SELECT * FROM kept; SELECT d.id, e.id FROM d LEFT JOIN e ON d.id = e.id AND d.ts > NOW() - INTERVAL '1' HOUR;
--> 2,2
--> 3,3
--> 2,2
--> 3,3
SELECT * FROM both_kept; SELECT d.id, e.id FROM d FULL JOIN e ON d.id = e.id AND e.ts > NOW() - INTERVAL '1' HOUR AND (d.ts < NOW() OR e.id = 3);
--> ,1
--> 2,2
--> 3,3
--> ,4
--> ,1
--> 2,2
--> 3,3
--> ,4
SELECT * FROM asked; SELECT id FROM d WHERE EXISTS (SELECT 1 FROM e WHERE e.id = d.id AND (e.ts > NOW() OR e.ts < NOW() - INTERVAL '1' HOUR));
--> 3
--> 3
--+ 40 min
SELECT * FROM outside; SELECT id FROM e WHERE ts NOT BETWEEN NOW() - INTERVAL '1' HOUR AND NOW();
--> 1
--> 2
--> 1
--> 2
SELECT * FROM nested; SELECT id FROM e WHERE (ts > NOW() - INTERVAL '1' HOUR AND id > 1) OR id = 1;
--> 1
--> 3
--> 1
--> 3
SELECT * FROM kept; SELECT d.id, e.id FROM d LEFT JOIN e ON d.id = e.id AND d.ts > NOW() - INTERVAL '1' HOUR;
--> 2,
--> 3,3
--> 2,
--> 3,3
SELECT * FROM both_kept; SELECT d.id, e.id FROM d FULL JOIN e ON d.id = e.id AND e.ts > NOW() - INTERVAL '1' HOUR AND (d.ts < NOW() OR e.id = 3);
--> ,1
--> 2,
--> ,2
--> 3,3
--> ,4
--> ,1
--> 2,
--> ,2
--> 3,3
--> ,4
SELECT * FROM asked; SELECT id FROM d WHERE EXISTS (SELECT 1 FROM e WHERE e.id = d.id AND (e.ts > NOW() OR e.ts < NOW() - INTERVAL '1' HOUR));
--> 2
--> 2
UPDATE d SET ts = '2026-01-01 00:00:00' WHERE id = 2;
SELECT * FROM kept; SELECT d.id, e.id FROM d LEFT JOIN e ON d.id = e.id AND d.ts > NOW() - INTERVAL '1' HOUR;
--> 2,2
--> 3,3
--> 2,2
--> 3,3
--+ 1 h
SELECT * FROM outside; SELECT id FROM e WHERE ts NOT BETWEEN NOW() - INTERVAL '1' HOUR AND NOW();
--> 1
--> 2
--> 3
--> 1
--> 2
--> 3
SELECT * FROM kept; SELECT d.id, e.id FROM d LEFT JOIN e ON d.id = e.id AND d.ts > NOW() - INTERVAL '1' HOUR;
--> 2,
--> 3,
--> 2,
--> 3,
