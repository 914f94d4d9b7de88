CREATE STREAM sales (shop STRING, item STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW totals AS SELECT shop, item, GROUPING(shop, item) AS level, SUM(n) FROM sales GROUP BY ROLLUP (shop, item);
CREATE SINK totals_db FROM totals WITH ('connector' = 'sqlite', 'path' = 'totals.db');
CREATE MATERIALIZED VIEW by_minute AS SELECT shop, COUNT(*) FROM sales GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ROLLUP (shop);
-- The grand total has a row even with no input.
SELECT * FROM totals;
--> ,,3,
INSERT INTO sales VALUES ('a', 'x', 1, '2025-06-01 12:00:00'), ('a', NULL, 2, '2025-06-01 12:00:01'), ('b', 'x', 4, '2025-06-01 12:01:00'),
  ('b', 'x', 8, '2025-06-01 12:00:02');
SELECT * FROM totals;
--> a,x,0,1
--> a,,0,2
--> b,x,0,12
--> a,,1,3
--> b,,1,12
--> ,,3,15
-- A late row is counted once, however many sets there are.
SELECT * FROM by_minute; SELECT late_rows FROM sys.views WHERE name = 'by_minute'; SELECT n FROM LATE(by_minute);
--> a,2
--> ,2
--> 1
--> 8
CREATE SINK unclear AS SELECT shop, SUM(n) FROM sales GROUP BY CUBE (shop) WITH ('connector' = 'sqlite', 'path' = 'totals.db');
--! add GROUPING(shop) to the view's SELECT
SELECT shop, COUNT(*) FROM sales GROUP BY GROUPING SETS (shop, (), ()) HAVING GROUPING(shop) = 1;
--> ,4
--> ,4
SELECT UPPER(shop), 7, SUM(n) AS total FROM sales GROUP BY ALL HAVING total > 5;
--> B,7,12

-- INTERSECT comes before UNION and EXCEPT, and NULLs are equal.
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3;
--> 1
SELECT 1 UNION ALL SELECT 2 EXCEPT SELECT 1 UNION ALL SELECT 2;
--> 2
--> 2
SELECT item, 0 FROM sales EXCEPT ALL VALUES ('x', 0), (NULL, 0);
--> x,0
--> x,0
SELECT item, 0 FROM sales INTERSECT ALL VALUES ('x', 0), ('x', 0), (NULL, 0), (NULL, 0);
--> x,0
--> x,0
--> ,0

SELECT DISTINCT ON (shop) * EXCLUDE (ts, item) FROM sales ORDER BY shop DESC, n DESC;
--> b,8
--> a,2
SELECT ALL - n FROM sales ORDER BY n OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY;
--> -2
--> -4
SELECT n FROM sales OFFSET 3;
--> 8
CREATE MATERIALIZED VIEW earliest AS SELECT n FROM sales LIMIT 2 OFFSET 1; SELECT * FROM earliest;
--> 2
--> 4
CREATE MATERIALIZED VIEW endless AS SELECT n FROM sales OFFSET 1;
--! ORDER BY or OFFSET with no LIMIT in a continuous query is not supported

-- A comma binds less tightly than JOIN.
SELECT * FROM (VALUES (1), (2)) a(x), (VALUES (3)) b(y) RIGHT JOIN (VALUES (4)) c(z) ON y = z;
--> 1,,4
--> 2,,4
SELECT * FROM (VALUES (1), (2)) a(x) LEFT JOIN ((VALUES (1, 5), (2, 6)) b(x, y) NATURAL JOIN (VALUES (5, 7)) c(y, z)) USING (x);
--> 1,5,7
--> 2,,

-- A column can be called all.
SELECT all, SUM(all) FROM (SELECT 3 AS all) GROUP BY all;
--> 3,3

SELECT g FROM generate_series(10, 1, -4) g LIMIT 2;
--> 10
--> 6
SELECT * FROM generate_series(DATE '2025-01-31', DATE '2025-03-31', INTERVAL '1 month') AS months(m);
--> 2025-01-31T00:00:00.000Z
--> 2025-02-28T00:00:00.000Z
--> 2025-03-28T00:00:00.000Z
SELECT COUNT(*) FROM generate_series(9223372036854775806, 9223372036854775807);
--> 2
SELECT * FROM generate_series(1, 2, 0);
--! cannot be zero

-- A series of decimals, and one for each row.
SELECT * FROM generate_series(0, 1, 0.5);
--> 0.0
--> 0.5
--> 1.0
CREATE TABLE boxes (id INT PRIMARY KEY, size INT);
CREATE MATERIALIZED VIEW slots AS SELECT id, slot FROM boxes, generate_series(1, size) AS g (slot) WHERE id < 3 AND slot <> 2;
CREATE SINK slots_copy FROM slots WITH ('connector' = 'sqlite', 'path' = 'slots.db');
INSERT INTO boxes VALUES (1, 4), (2, 1), (3, 1);
UPDATE boxes SET size = 3 WHERE id = 1;
SELECT * FROM slots;
--> 1,1
--> 1,3
--> 2,1
SELECT id, n FROM boxes JOIN generate_series(id, 3) n ON n > size WHERE id = 1 OR id = 2;
--> 2,2
--> 2,3
SELECT * FROM boxes LEFT JOIN generate_series(1, size) n ON TRUE;
--! generate_series that reads the tables before it

-- An aggregate of the outer query in the WHERE of a subquery.
SELECT size, (SELECT COUNT(*) FROM boxes b WHERE b.id < MAX(a.id)) FROM boxes a GROUP BY size;
--> 3,0
--> 1,2
