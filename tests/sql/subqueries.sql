CREATE TABLE staff (id INT PRIMARY KEY, team STRING, pay INT, boss INT);
CREATE TABLE teams (team STRING PRIMARY KEY, budget INT);
INSERT INTO staff VALUES (1, 'a', 100, NULL), (2, 'a', 60, 1), (3, 'b', 80, 1), (4, 'b', 80, 3), (5, NULL, NULL, 3);
INSERT INTO teams VALUES ('a', 150), ('b', 200), ('c', 10);

-- A count over no rows is 0, also for a NULL key.
SELECT team, (SELECT COUNT(*) FROM staff s WHERE s.team = t.team), (SELECT SUM(pay) FROM staff s WHERE s.team = t.team) FROM teams t;
--> a,2,160
--> b,2,160
--> c,0,
SELECT id, (SELECT COUNT(*) FROM staff o WHERE o.team = s.team OR s.team IS NULL) FROM staff s WHERE id >= 4;
--> 4,2
--> 5,5

-- Several rows are a value error, but only where the value is used.
SELECT team, (SELECT id FROM staff s WHERE s.team = t.team AND pay = 80) FROM teams t;
--> a,
--> b,
--> c,
--? 1 value became NULL because of a subquery with several rows
SELECT CASE WHEN 1 = 2 THEN (SELECT id FROM staff) ELSE 7 END;
--> 7

-- NULL in IN, ANY and ALL.
SELECT 1 IN (SELECT boss FROM staff), 2 IN (SELECT boss FROM staff), 2 NOT IN (SELECT boss FROM staff WHERE id > 1),
  NULL IN (SELECT id FROM staff), NULL IN (SELECT id FROM staff WHERE FALSE);
--> true,,true,,false
SELECT 90 > ANY (SELECT pay FROM staff), 10 > SOME (SELECT pay FROM staff), 200 > ALL (SELECT pay FROM staff),
  90 > ALL (SELECT pay FROM staff), NULL > ALL (SELECT pay FROM staff WHERE FALSE), 80 = ALL (SELECT pay FROM staff WHERE team = 'b');
--> true,,,false,true,true
SELECT ('a', 60) IN (SELECT team, pay FROM staff), ('a', 61) IN (SELECT team, pay FROM staff), ('a', 61) IN (SELECT team, pay FROM staff WHERE id < 5);
--> true,,false

-- Two levels down, and in every clause.
SELECT team FROM teams t WHERE EXISTS (SELECT 1 FROM staff s WHERE s.team = t.team AND EXISTS (
  SELECT 1 FROM staff o WHERE o.id = s.boss AND o.team <> t.team));
--> b
SELECT team FROM staff s GROUP BY team HAVING SUM(pay) > (SELECT budget FROM teams WHERE team = s.team);
--> a
SELECT id FROM staff s WHERE id < 4 ORDER BY (SELECT COUNT(*) FROM staff WHERE boss = s.id), id DESC;
--> 2
--> 3
--> 1
SELECT (SELECT budget FROM teams WHERE team = s.team), COUNT(*) FROM staff s GROUP BY (SELECT budget FROM teams WHERE team = s.team);
--> 150,2
--> 200,2
--> ,1
SELECT id, RANK() OVER (ORDER BY (SELECT budget FROM teams WHERE team = s.team) DESC) FROM staff s WHERE id IN (2, 3) ORDER BY id;
--> 2,2
--> 3,1
SELECT * FROM (VALUES ((SELECT MAX(id) FROM staff)), (0)) v(n), generate_series(1, (SELECT COUNT(*) FROM teams) - 2);
--> 5,1
--> 0,1
SELECT ((SELECT 1) + 2), ((SELECT 1) UNION (SELECT 1)), 1 IN ((SELECT 1) EXCEPT SELECT 2);
--> 3,1,true

-- Views follow both sides.
CREATE MATERIALIZED VIEW above AS SELECT id FROM staff s WHERE pay > (SELECT AVG(pay) FROM staff WHERE team = s.team);
--? keeps all rows
CREATE MATERIALIZED VIEW idle AS SELECT team FROM teams WHERE team NOT IN (SELECT team FROM staff);
--? keeps all rows
SELECT * FROM above; SELECT * FROM idle;
--> 1
UPDATE staff SET pay = 200, team = COALESCE(team, 'b') WHERE id IN (2, 5);
SELECT * FROM above; SELECT * FROM idle;
--> 2
--> 5
--> c

-- A comparison gives only the rows that cross its bound.
CREATE TABLE numbers (n BIGINT PRIMARY KEY);
CREATE TABLE bound (id INT PRIMARY KEY, at BIGINT);
INSERT INTO numbers SELECT * FROM generate_series(1, 100);
INSERT INTO bound VALUES (1, 90);
CREATE MATERIALIZED VIEW high AS SELECT n FROM numbers WHERE n > (SELECT MAX(at) FROM bound);
--? keeps all rows
UPDATE bound SET at = 87;
SELECT COUNT(*) FROM high; SELECT rows_out FROM sys.views WHERE name = 'high';
--> 13
--> 13

-- Windows over rows that a subquery filters never close, and give what a SELECT gives.
CREATE STREAM visits (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW outsiders AS SELECT window_start, COUNT(*) FROM visits WHERE id NOT IN (SELECT id FROM staff)
  GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
--? these windows never close
--? keeps all rows
INSERT INTO visits VALUES (1, '2025-06-01 12:00:01'), (9, '2025-06-01 12:05:00'), (9, '2025-06-01 12:00:02');
DELETE FROM staff WHERE id = 1;
SELECT * FROM outsiders;
--> 2025-06-01T12:00:00.000Z,2
--> 2025-06-01T12:05:00.000Z,1

SELECT (SELECT id, pay FROM staff);
--! this subquery must give 1 column, but it gives 2
SELECT team, (SELECT budget FROM teams WHERE budget = s.pay) FROM staff s GROUP BY team;
--! the column "pay" must be in GROUP BY
SELECT (SELECT SUM(s.pay)) FROM staff s;
--! an aggregate in a subquery that reads only the query around it is not supported
SELECT * FROM staff s LEFT JOIN teams t ON EXISTS (SELECT 1 FROM numbers WHERE n = s.pay + t.budget);
--! a subquery that reads both sides of an outer join in its ON is not supported
CREATE STREAM computed (a INT, b AS (SELECT 1));
--! a subquery here is not supported
