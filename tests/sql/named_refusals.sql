-- SQL that Weir lacks is refused by name.
CREATE TABLE k (id INT PRIMARY KEY, x INT);
SELECT LEAD(x, x) OVER (ORDER BY id) FROM k;
--! LEAD with a number of rows that is read from a column is not supported
CREATE TABLE outside (a INT) WITH ('connector' = 'sqlite', 'path' = 'outside.db');
INSERT INTO outside VALUES (1);
--! INSERT … VALUES into a table with the 'sqlite' connector is not supported
INSERT INTO outside VALUES ((SELECT 1));
--! INSERT … VALUES into a table with the 'sqlite' connector is not supported
CREATE STREAM s (x INT);
CREATE TABLE places (x INT, place BIGINT) WITH ('connector' = 'sqlite', 'path' = 'outside.db');
INSERT INTO places SELECT x, RANK() OVER (ORDER BY x) FROM s;
--! no columns tell them apart, as with the rows of a stream that has no key
-- A lookup needs the rows of a stream as they arrive.
CREATE STREAM e (id INT, pt AS PROCTIME());
CREATE TABLE keyed (id INT PRIMARY KEY, pt AS PROCTIME());
SELECT * FROM keyed JOIN k FOR SYSTEM_TIME AS OF keyed.pt ON keyed.id = k.id;
--! a lookup from a keyed table, or after an aggregate, a union or another join, is not supported
SELECT * FROM s JOIN e ON s.x = e.id JOIN k FOR SYSTEM_TIME AS OF e.pt ON e.id = k.id;
--! a lookup from a keyed table, or after an aggregate, a union or another join, is not supported
CREATE MATERIALIZED VIEW late_lookup AS SELECT k.x FROM (SELECT e.id, pt AS arrived FROM e JOIN s ON s.x = e.id) AS j
  JOIN k FOR SYSTEM_TIME AS OF arrived ON j.id = k.id;
--! a lookup from a keyed table, or after an aggregate, a union or another join, is not supported
