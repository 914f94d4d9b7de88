CREATE STREAM a (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE STREAM b (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW every AS SELECT a.v AS x, b.v AS y FROM a FULL JOIN b ON a.k = b.k;
--? keeps all rows of both sides
CREATE MATERIALIZED VIEW soon AS SELECT a.v AS x, b.v AS y FROM a LEFT JOIN b
  ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND;
CREATE MATERIALIZED VIEW together AS SELECT l.v AS x, r.v AS y
  FROM TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' MINUTE) l FULL JOIN TUMBLE(TABLE b, DESCRIPTOR(ts), INTERVAL '1' MINUTE) r
  ON l.k = r.k AND l.window_start = r.window_start AND l.window_end = r.window_end;
INSERT INTO a VALUES ('p', 1, '2025-01-01 00:00:00'), ('q', 2, '2025-01-01 00:00:01'), (NULL, 3, '2025-01-01 00:00:02');
INSERT INTO b VALUES ('p', 10, '2025-01-01 00:00:10'), (NULL, 30, '2025-01-01 00:00:10');
SELECT * FROM every;
--> 1,10
--> 2,
--> 3,
--> ,30

-- A row with no partner waits until none can come on either side. One whose key is NULL need not.
SELECT * FROM soon;
--> 1,10
--> 3,
INSERT INTO b VALUES ('q', 20, '2025-01-01 00:00:12');
SELECT * FROM every WHERE x = 2;
--> 2,20
ADVANCE WATERMARK ON a TO TIMESTAMP '2025-01-01 00:01:00';
SELECT * FROM soon WHERE x = 2;
--> 2,

-- Each row is judged by its own stream's watermark.
INSERT INTO a VALUES ('q', 4, '2025-01-01 00:00:11');
INSERT INTO b VALUES ('r', 40, '2025-01-01 00:00:59'), ('p', 50, '2025-01-01 00:01:00');
SELECT * FROM together;
--> 1,10
--> 2,20
--> 3,
--> ,30
--> ,40
SELECT v, late_input FROM LATE(together);
--> 4,a
SELECT v, late_input FROM LATE(soon);
--> 4,a
SELECT COUNT(*) FROM a, b WHERE a.k = b.k AND b.ts >= a.ts AND b.ts < a.ts + INTERVAL '12' SECOND;
--> 2
--? 1 late row
SELECT COUNT(*) FROM a, b WHERE a.k = b.k AND b.ts >= a.ts AND b.ts < a.ts + INTERVAL '12' SECOND ALLOWED LATENESS UNBOUNDED;
--> 3

SELECT k, a.v, b.v FROM a JOIN b USING (k) WHERE k = 'p';
--> p,1,10
--> p,1,50
-- The column that stands for both comes first, and a table's own columns keep their order.
CREATE VIEW l AS SELECT * FROM (VALUES ('x', 1), ('y', 2)) AS t (p, id);
CREATE VIEW r AS SELECT * FROM (VALUES ('z', 2.0), ('w', 3.5)) AS t (q, id);
SELECT * FROM l JOIN r USING (id);
--> 2,y,z
SELECT l.* FROM l JOIN r USING (id);
--> y,2
SELECT * FROM l RIGHT JOIN r USING (id);
--> 2.0,y,z
--> 3.5,,w
SELECT * FROM l FULL JOIN r USING (id) FULL JOIN (VALUES (1, 'u'), (4, 'v')) AS m (id, s) USING (id) WHERE id <> 2;
--> 1.0,x,,u
--> 3.5,,w,
--> 4.0,,,v
SELECT id, l.id AS own FROM l FULL JOIN r USING (id) ORDER BY id DESC LIMIT 1;
--> 3.5,
SELECT v FROM a JOIN b ON a.k = b.k;
--! more than one table has a column "v"
SELECT * FROM a JOIN a ON TRUE;
--! two tables are called "a"

-- A union passes on the least watermark.
CREATE MATERIALIZED VIEW both_counted AS SELECT window_start, COUNT(*) AS n
  FROM (SELECT ts FROM a UNION ALL SELECT ts FROM b) GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
INSERT INTO a VALUES ('s', 5, '2025-01-01 00:02:30');
SELECT * FROM both_counted;
--> 2025-01-01T00:00:00.000Z,7
ADVANCE WATERMARK ON b TO TIMESTAMP '2025-01-01 00:02:00';
SELECT * FROM both_counted;
--> 2025-01-01T00:00:00.000Z,7
--> 2025-01-01T00:01:00.000Z,1
SELECT 1, 'a' UNION ALL SELECT 2.5, NULL UNION SELECT 1, 'a';
--> 1.0,a
--> 2.5,
SELECT 1 UNION ALL SELECT 'a';
--! use CAST
SELECT n, word FROM (VALUES (1, 'one'), (2, NULL)) AS t (n, word);
--> 1,one
--> 2,
SELECT * FROM l OUTER JOIN r USING (id);
--! OUTER
SELECT anti.p FROM l anti WHERE id = 1;
--> x
