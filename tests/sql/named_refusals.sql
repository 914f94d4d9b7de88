-- SQL that Weir lacks is refused by name.
CREATE TABLE k (id INT PRIMARY KEY, x INT);
SELECT LEAD(x, x) OVER (ORDER BY id) FROM k;
--! LEAD with a number of rows that is read from a column is not supported
CREATE FUNCTION f(n INT) RETURNS INT RETURN (SELECT x FROM k WHERE id = n);
--! a subquery in the body of a function is not supported
CREATE TABLE outside (a INT) WITH ('connector' = 'sqlite', 'path' = 'outside.db');
INSERT INTO outside VALUES (1);
--! INSERT … VALUES into a table with the 'sqlite' connector is not supported
INSERT INTO outside VALUES ((SELECT 1));
--! INSERT … VALUES into a table with the 'sqlite' connector is not supported
CREATE STREAM s (x INT);
CREATE SINK copies AS SELECT x, RANK() OVER (ORDER BY x) AS place FROM s WITH ('connector' = 'sqlite', 'path' = 'outside.db');
--! no columns tell them apart, as with the rows of a stream that has no key
