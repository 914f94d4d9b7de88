-- The body of a function can have subqueries.
CREATE TABLE prices (id INT PRIMARY KEY, price INT);
CREATE STREAM orders (id INT, n INT, price INT);
INSERT INTO prices VALUES (1, 10), (2, 20);
INSERT INTO orders VALUES (1, 2, 0), (2, 1, 0), (3, 5, 0);
CREATE FUNCTION price_of(item INT) RETURNS INT RETURN (SELECT price FROM prices WHERE id = item);
CREATE FUNCTION cost(item INT, n INT) RETURNS INT RETURN n * price_of(item);
CREATE FUNCTION is_sold(id INT) RETURNS BOOLEAN RETURN id IN (SELECT id FROM prices);
SELECT price_of(2), price_of(NULL), price_of(price_of(1) / 5), price_of((SELECT MIN(id) FROM orders));
--> 20,,20,10
SELECT id, cost(id, n), is_sold(id) FROM orders;
--> 1,20,true
--> 2,20,true
--> 3,,false
SELECT SUM(cost(id, n)), price_of(MIN(id)) FROM orders WHERE is_sold(id);
--> 40,10
SELECT price_of(id) / 100, COUNT(*) FROM orders GROUP BY price_of(id) / 100;
--> 0,2
--> ,1
SELECT id FROM prices p WHERE EXISTS (SELECT 1 FROM orders o WHERE price_of(o.n) = p.price AND price_of(p.id) > 10);
--> 2

-- The body sees neither the caller's WITH entries nor its columns, even if the caller has the same subquery.
WITH prices AS (SELECT 1 AS id, 99 AS price)
SELECT price_of(item), (SELECT price FROM prices WHERE id = item) FROM (VALUES (1)) AS v (item);
--> 10,99
CREATE FUNCTION unbound() RETURNS INT RETURN (SELECT price FROM prices WHERE id = n);
--! no column "n"
-- A column of the subquery hides a parameter, which the function's name then qualifies.
CREATE FUNCTION dearer(price INT) RETURNS BIGINT RETURN (SELECT COUNT(*) FROM prices WHERE price > dearer.price);
SELECT dearer(5), dearer(10), dearer(20);
--> 2,1,0
-- Calls that repeat different arguments are different calls.
CREATE FUNCTION mixed(a INT, b INT, c INT) RETURNS INT RETURN (SELECT a * 100 + b * 10 + c FROM prices WHERE id = 1);
SELECT mixed(id, id, n), mixed(id, n, n) FROM orders WHERE id = 3;
--> 335,355

-- A view follows the tables that its functions read.
CREATE MATERIALIZED VIEW bill AS SELECT SUM(cost(id, n)) AS total FROM orders;
--? keeps all rows
INSERT INTO prices VALUES (3, 1);
SELECT * FROM bill;
--> 45
UPDATE prices SET price = price_of(id) + 1 WHERE id = 3;
SELECT * FROM bill;
--> 50
DROP TABLE prices;
--! price_of
CREATE VIEW doubled AS SELECT id, price * 2 AS price FROM prices;
CREATE OR REPLACE FUNCTION price_of(item INT) RETURNS INT RETURN (SELECT price FROM doubled WHERE id = item);
SELECT * FROM bill;
--> 100
CREATE OR REPLACE VIEW doubled AS SELECT id, price * 3 AS price FROM prices;
SELECT * FROM bill;
--> 150
CREATE OR REPLACE VIEW doubled AS SELECT id, price_of(id) AS price FROM prices;
--! would read itself

CREATE AGGREGATE squares(x INT) STATE (s BIGINT) INIT (0) ADD (s + x * x) MERGE (a.s + b.s) RESULT s;
CREATE FUNCTION spread() RETURNS BIGINT RETURN (SELECT squares(n) FROM orders);
SELECT spread();
--> 30
DROP AGGREGATE squares;
--! spread

-- VALUES can call such a function.
SELECT * FROM (VALUES (price_of(1)), (7));
--> 30
--> 7
INSERT INTO prices VALUES (4, price_of(2));
SELECT price FROM prices WHERE id = 4;
--> 60
-- Of the rows of one key, the last wins.
INSERT INTO prices VALUES (5, price_of(1)), (5, price_of(2)), (5, 1), (5, 0);
INSERT INTO prices VALUES (6, (SELECT MAX(price) FROM prices)), (6, 7);
SELECT id, price FROM prices WHERE id > 4;
--> 5,0
--> 6,7

-- Outside a subquery, a body gets the time from its caller.
CREATE FUNCTION is_past(t TIMESTAMP(3)) RETURNS BOOLEAN RETURN t < NOW();
--! give a function NOW() as an argument
CREATE STREAM aged (ts TIMESTAMP(3), age AS NOW() - ts);
--! declare a column AS PROCTIME()
CREATE FUNCTION is_past(t TIMESTAMP(3), present TIMESTAMP(3)) RETURNS BOOLEAN RETURN t < present;
CREATE STREAM dates (ts TIMESTAMP(3));
CREATE MATERIALIZED VIEW past AS SELECT YEAR(ts) FROM dates WHERE is_past(ts, NOW());
INSERT INTO dates VALUES ('1999-01-01'), ('2999-01-01');
SELECT * FROM past;
--> 1999

-- A subquery follows the clock only where it compares a time with NOW() itself.
CREATE STREAM offers (ends TIMESTAMP(3));
CREATE FUNCTION open_at(t TIMESTAMP(3)) RETURNS BIGINT RETURN (SELECT COUNT(*) FROM offers WHERE ends > t);
CREATE MATERIALIZED VIEW stale AS SELECT id FROM prices WHERE open_at(NOW()) > 0;
--! cannot follow the clock
CREATE MATERIALIZED VIEW stale AS SELECT id FROM prices WHERE CURRENT_DATE IN (SELECT CAST(ends AS DATE) FROM offers);
--! cannot follow the clock
