CREATE FUNCTION gross(net DECIMAL(10,2)) RETURNS DECIMAL(10,2) RETURN net * 1.2;
CREATE FUNCTION label(sku STRING, net DECIMAL(10,2)) RETURNS STRING LANGUAGE SQL RETURN sku || ': ' || gross(net);
CREATE TABLE prices (sku STRING PRIMARY KEY, net DECIMAL(10,2) NOT NULL, note STRING, doubled AS net * 2);
CREATE MATERIALIZED VIEW labels AS SELECT label(sku, net) FROM prices;
INSERT INTO prices VALUES ('a', gross(10), ''), ('b', 20, NULL), ('c', 5, ' null ');
UPDATE prices p SET net = p.net + (SELECT MIN(net) FROM prices) WHERE sku <> 'b';
SELECT sku, net, '[' || note || ']', doubled FROM prices;
--> a,17.00,[],34.00
--> b,20.00,,40.00
--> c,10.00,[ null ],20.00
-- A view follows a function that is replaced, through another function too.
CREATE OR REPLACE FUNCTION gross(net DECIMAL(10,2)) RETURNS DECIMAL(10,2) RETURN net * 2; SELECT * FROM labels;
--> a: 34.00
--> b: 40.00
--> c: 20.00
DROP FUNCTION gross;
--! "label"
CREATE FUNCTION upper(x STRING) RETURNS STRING RETURN x;
--! "upper" is the name of a function
CREATE FUNCTION strpos(x INT) RETURNS INT RETURN x + 1; SELECT strpos(1);
--> 2
CREATE STREAM computed (a DECIMAL(10,2), b AS gross(a));
--! calling a function of your own in a stream's definition

-- Keys can be swapped, but never merged.
UPDATE prices SET sku = CASE sku WHEN 'a' THEN 'b' ELSE 'a' END WHERE sku < 'c'; SELECT sku, net FROM prices;
--> a,20.00
--> b,17.00
--> c,10.00
UPDATE prices SET sku = 'c' WHERE sku = 'a';
--! several rows would then have one PRIMARY KEY
UPDATE prices SET note = CAST(1 / (net - 10) AS STRING);
--! no row was changed, since 1 value became NULL because of division by zero
UPDATE prices SET net = NULLIF(net, 10) + 1;
--! "net"
UPDATE prices SET doubled = 1;
--! the column "doubled" is computed
UPDATE prices SET sku = 'd' WHERE sku = 'a'; DELETE FROM prices WHERE net < (SELECT AVG(net) FROM prices); SELECT sku, net FROM prices;
--> b,17.00
--> d,20.00

-- The stream's rules for its input do not touch the values that stay.
CREATE TABLE exact (id INT PRIMARY KEY, x DOUBLE, f FLOAT, d DECIMAL(38,3), t TIMESTAMP(6), r ROW<a STRING, b DATE>, n INT)
  WITH ('null-values' = 'n/a', 'on-error' = 'skip');
INSERT INTO exact VALUES (1, 1e-300, 0.1, 1.500, '0001-02-03 04:05:06.789012', ROW('n/a', DATE '9999-12-31'), 0), (2, CAST('NaN' AS DOUBLE), NULL, NULL, NULL, NULL, 0);
UPDATE exact SET n = n + 1; SELECT id, x, f, d, t, r.a, r.b, r IS NULL, n FROM exact;
--> 1,1e-300,0.1,1.500,0001-02-03T04:05:06.789012Z,n/a,9999-12-31,false,1
--> 2,NaN,,,,,,true,1
UPDATE exact SET id = NULLIF(id, 1);
--! "id"

CREATE TABLE copy AS SELECT sku, net FROM prices;
INSERT INTO copy (net, sku) SELECT net + 1, sku FROM copy;
INSERT INTO copy VALUES ('z', (SELECT MAX(net) FROM copy));
CREATE TABLE IF NOT EXISTS copy AS SELECT 1;
--+ 30 d
SELECT * FROM copy;
--> b,17.00
--> d,20.00
--> b,18.00
--> d,21.00
--> z,21.00
DELETE FROM copy;
--! DELETE needs a table with a PRIMARY KEY
CREATE TABLE keyed (PRIMARY KEY (sku)) AS SELECT sku, SUM(net) AS net FROM copy GROUP BY sku; DELETE FROM keyed WHERE net > 30; SELECT * FROM keyed;
--> z,21.00
-- A statement that fails leaves no table behind.
CREATE TABLE broken (PRIMARY KEY (k)) AS SELECT CAST(NULL AS INT) AS k;
--! "k"
SELECT * FROM broken;
--! no stream or view "broken"

CREATE STREAM live (sku STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
INSERT INTO copy (sku) SELECT sku FROM live;
--! CREATE MATERIALIZED VIEW
--! CREATE TABLE … AS
--< more.csv: sku,net
--< more.csv: y,1.5
INSERT INTO copy SELECT * FROM 'more.csv'; CREATE TABLE snapshot AS SELECT * FROM live; SELECT net FROM copy WHERE sku = 'y';
--> 1.50

SUMMARIZE SELECT * FROM (VALUES (1, 'x'), (3, NULL), (2, 'y'), (NULL, 'y')) t(n, s);
--> n,INT,1,3,3,2.0,1.0,1.5,2.0,2.5,4,25.0
--> s,STRING,x,y,2,,,,,,4,25.0
