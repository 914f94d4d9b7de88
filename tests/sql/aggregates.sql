CREATE STREAM t (k STRING, i INT, b BIGINT, d DECIMAL(5,2), f DOUBLE);
-- With no keys and no window there is always one row.
SELECT COUNT(*), COUNT(i), SUM(i), AVG(i), MIN(k) FROM t;
--> 0,0,,,
SELECT k, COUNT(*) FROM t GROUP BY k;
--.

INSERT INTO t VALUES ('a', 2147483647, 9223372036854775807, 999.99, 0.0), ('a', 2147483647, 1, 999.99, '-0.0'),
  ('a', NULL, -2, 0.01, 'NaN'), (NULL, 1, 9223372036854775807, NULL, 'NaN'), (NULL, 2, 1, NULL, 1.5);
SELECT k, COUNT(*), COUNT(i), SUM(i), SUM(d), MIN(d), MAX(i) FROM t GROUP BY k;
--> a,3,2,4294967294,1999.99,0.01,2147483647
--> ,2,2,3,,,2
SELECT AVG(i) FROM t WHERE k IS NULL;
--> 1.5
SELECT COUNT(DISTINCT i), SUM(DISTINCT d), COUNT(*) FILTER (WHERE b < 0), SUM(i) FILTER (WHERE FALSE), MAX(k) FROM t;
--> 3,1000.00,1,,a

-- Only a total overflows, not a step on the way to it.
SELECT k, SUM(b) FROM t GROUP BY k;
--> a,9223372036854775806
--> ,
--? overflow

-- Both zeros are one group, and so are all NaNs.
SELECT COUNT(*) FROM t GROUP BY f;
--> 2
--> 2
--> 1

SELECT k AS name, COUNT(*) AS n FROM t GROUP BY name HAVING COUNT(*) > 2;
--> a,3
SELECT DISTINCT k FROM t ORDER BY 1 DESC;
--> a
-->
SELECT b FROM t ORDER BY b DESC, k LIMIT 2;
--> 9223372036854775807
--> 9223372036854775807
SELECT i FROM t ORDER BY i NULLS LAST LIMIT 3;
--> 1
--> 2
--> 2147483647
SELECT b FROM t LIMIT 2;
--> 9223372036854775807
--> 1
SELECT b FROM t LIMIT 0;
--.
WITH sizes AS (SELECT k, COUNT(*) AS n FROM t GROUP BY k) SELECT MAX(n) FROM sizes;
--> 3

SELECT k, i FROM t GROUP BY k;
--! the column "i" must be in GROUP BY or inside an aggregate (line 1, column 11)
SELECT SUM(k) FROM t;
--! SUM
