--< prices.csv: sym,price,ts
--< prices.csv: a,20,2025-06-01 00:00:20
--< prices.csv: a,10,2025-06-01 00:00:10
CREATE STREAM trades (sym STRING, id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
CREATE STREAM quotes (sym STRING, price INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW priced AS SELECT id, price, t.ts FROM trades t ASOF LEFT JOIN quotes q ON t.sym = q.sym AND t.ts >= q.ts;
CREATE MATERIALIZED VIEW at_once AS SELECT id, price FROM trades t ASOF JOIN quotes q USING (sym, ts) EMIT CHANGES;
CREATE MATERIALIZED VIEW turnover AS SELECT window_start, SUM(price) FROM priced GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW so_far AS SELECT 'so far', SUM(price) FROM trades t ASOF JOIN quotes q ON t.sym IS NOT DISTINCT FROM q.sym AND t.ts >= q.ts
GROUP BY TUMBLE(t.ts, INTERVAL '1' MINUTE) EMIT CHANGES;
INSERT INTO trades VALUES ('a', 1, '2025-06-01 00:00:05'), ('a', 2, '2025-06-01 00:00:10'), ('a', 3, '2025-06-01 00:00:25'), (NULL, 4, '2025-06-01 00:00:25');
INSERT INTO quotes VALUES ('a', 100, '2025-06-01 00:00:10'), (NULL, 1, '2025-06-01 00:00:10');
SELECT * FROM priced; SELECT * FROM at_once; SELECT * FROM so_far;
--> 2,100
--> 3,100
--> so far,201
INSERT INTO quotes VALUES ('a', 200, '2025-06-01 00:00:20'), ('a', 201, '2025-06-01 00:00:20'), ('a', 300, '2025-06-01 00:00:30');
ADVANCE WATERMARK ON trades TO TIMESTAMP '2025-06-01 00:02:00';
SELECT * FROM priced; SELECT * FROM at_once;
--> 2,100
--> 3,201
ADVANCE WATERMARK ON quotes TO TIMESTAMP '2025-06-01 00:02:00';
INSERT INTO trades VALUES ('a', 5, '2025-06-01 00:01:59');
SELECT id, price FROM priced; SELECT * FROM turnover; SELECT 'late', id FROM LATE(priced);
--> 1,
--> 2,100
--> 3,201
--> 4,
--> 2025-06-01T00:00:00.000Z,301
--> late,5

-- Strictly before; a test of the right rows; and a bound on their age.
SELECT id, price FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND q.ts < t.ts AND q.price <> 201 ALLOWED LATENESS UNBOUNDED;
--> 3,200
--> 5,300
SELECT id, price FROM trades t ASOF LEFT JOIN quotes q ON t.sym = q.sym AND t.ts >= q.ts AND t.ts < q.ts + INTERVAL '5' SECOND
WHERE id IN (2, 3) ALLOWED LATENESS UNBOUNDED;
--> 2,100
--> 3,

-- With no watermark, nothing is late.
CREATE MATERIALIZED VIEW from_file AS SELECT id, price FROM trades t ASOF JOIN 'prices.csv' p ON t.sym = p.sym AND t.ts >= p.ts;
SELECT * FROM from_file;
--> 2,10
--> 3,20
--> 5,20
--? keeps all rows of both sides
SELECT a, b FROM (VALUES (1), (5), (NULL)) x (a) ASOF LEFT JOIN (VALUES (2), (4), (NULL)) y (b) ON a >= b;
--> 1,
--> 5,4
--> ,

-- The versions of a table. A delete with no time takes effect at the table's watermark.
CREATE STREAM orders (id INT, cur STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE rates (cur STRING PRIMARY KEY, rate INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW converted AS
SELECT id, rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts r ON o.cur = r.cur AND r.rate <> 2;
INSERT INTO rates VALUES ('x', 1, '2025-06-01 00:00:10'), ('x', 2, '2025-06-01 00:00:20'), ('x', 3, '2025-06-01 00:00:30'), ('y', 9, '2025-06-01 00:00:40');
INSERT INTO rates (cur, _op) VALUES ('x', 'delete');
INSERT INTO orders VALUES (1, 'x', '2025-06-01 00:00:19'), (2, 'x', '2025-06-01 00:00:20'), (3, 'x', '2025-06-01 00:00:39'), (4, 'x', '2025-06-01 00:00:40');
ADVANCE WATERMARK ON orders TO TIMESTAMP '2025-06-01 00:02:00'; ADVANCE WATERMARK ON rates TO TIMESTAMP '2025-06-01 00:02:00';
SELECT * FROM converted;
--> 1,1
--> 2,
--> 3,3
--> 4,
SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts r ON o.cur = r.cur;
--> 1,1
--> 2,2
--> 3,3

SELECT * FROM trades t JOIN quotes FOR SYSTEM_TIME AS OF t.ts q ON t.sym = q.sym;
--! ASOF JOIN
SELECT * FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts r ON o.id = r.rate;
--! the whole PRIMARY KEY
SELECT * FROM trades t ASOF JOIN quotes q ON t.sym = q.sym;
--! exactly one comparison
SELECT * FROM trades t ASOF JOIN quotes q ON t.ts <= q.ts;
--! the next row
SELECT * FROM trades t ASOF JOIN quotes q ON t.ts >= q.ts AND t.id <> q.price;
--! move it to WHERE

-- A delete that comes after a later one ends the version that held at its own time.
CREATE TABLE plans (k INT PRIMARY KEY, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
CREATE STREAM uses (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
INSERT INTO uses VALUES (1, '2024-01-01 00:00:14'), (1, '2024-01-01 00:00:17'), (1, '2024-01-01 00:00:19');
INSERT INTO plans (k, v, ts, _op) VALUES (1, 1, '2024-01-01 00:00:10', NULL), (1, 2, '2024-01-01 00:00:18', NULL),
  (1, NULL, '2024-01-01 00:00:20', 'delete'), (1, NULL, '2024-01-01 00:00:15', 'delete'), (1, NULL, NULL, 'delete');
SELECT SECOND(u.ts), v FROM uses u LEFT JOIN plans FOR SYSTEM_TIME AS OF u.ts p ON u.k = p.k;
--> 14,1
--> 17,
--> 19,2
