-- JSON's null is not NULL, however it is written to a table.
CREATE TABLE docs (PRIMARY KEY (id)) AS SELECT 1 AS id, 0 AS n, CAST('null' AS JSON) AS j, ARRAY[CAST('null' AS JSON), NULL] AS a;
INSERT INTO docs VALUES (2, 0, CAST('null' AS JSON), ARRAY[CAST('null' AS JSON), NULL]), (3, 0, 'null', NULL), (4, 0, NULL, NULL);
UPDATE docs SET n = 1;
SELECT id, j IS NULL, a[1] IS NULL, a[2] IS NULL FROM docs;
--> 1,false,false,true
--> 2,false,false,true
--> 3,false,true,true
--> 4,true,true,true

CREATE TABLE nanos (t TIMESTAMP(9), id INT);
CREATE TABLE bad (PRIMARY KEY (a)) AS SELECT t AS a FROM nanos WHERE id > 0;
--! "a" cannot be in a key
CREATE TABLE bad (a ARRAY<TIMESTAMP(9)> PRIMARY KEY);
--! "a" cannot be in a key
CREATE TABLE bad (PRIMARY KEY (a)) AS SELECT TIMESTAMP '2024-01-01 00:00:00.000001' AS a UNION ALL SELECT t FROM nanos;
--! "a" cannot be in a key
CREATE TABLE by_micros (PRIMARY KEY (a)) AS SELECT CAST(t AS TIMESTAMP(6)) AS a FROM nanos;
CREATE TABLE by_inner (PRIMARY KEY (a)) AS SELECT DISTINCT a FROM (SELECT t::TIMESTAMP(6) AS a FROM nanos);
CREATE TABLE by_group (PRIMARY KEY (a)) AS SELECT CAST(t AS TIMESTAMP(6)) AS a, COUNT(*) AS n FROM nanos GROUP BY t;
CREATE TABLE by_id (PRIMARY KEY (id)) AS SELECT * FROM nanos;
CREATE TABLE by_time (PRIMARY KEY (a)) AS SELECT CAST(t AS TIMESTAMP(3)) AS a FROM nanos;
--.

SELECT 'a%' ILIKE 'aX%' ESCAPE 'X', 'ab' ILIKE 'aX%' ESCAPE 'X', 'AXb' ILIKE 'ax%' ESCAPE 'X', 'a\b' ILIKE 'A\_' ESCAPE 'X', 'a_' ILIKE 'AÉ_' ESCAPE 'É';
--> true,false,true,true,true
SELECT SPLIT_PART('abc', '', 1), SPLIT_PART('abc', '', -1), SPLIT_PART('abc', '', 2) = '', SPLIT_PART('abc', '', -2) = '';
--> abc,abc,true,true
SELECT PRINTF('%x %X %o %1$d', -1, CAST(-2 AS BIGINT), CAST(-1 AS TINYINT));
--> ffffffff FFFFFFFFFFFFFFFE 377 -1
SELECT to_char(TIMESTAMP '2021-01-03 00:00:00', 'J IYYY IW YY');
--> 2459218 2020 53 21
SELECT to_char(TIMESTAMP '2021-01-03 00:00:00', 'Y');
--! a word of this template
SELECT MEDIAN(x), MEDIAN(-x) FROM (VALUES (12345678901234567.89), (12345678901234567.90)) z(x);
--> 12345678901234567.895,-12345678901234567.895
SELECT MEDIAN(x) FROM (VALUES (CAST(2 AS DECIMAL(38,0))), (3)) z(x);
--> 2.5
SELECT EXTRACT(EPOCH FROM SUM(x)), EXTRACT(EPOCH FROM AVG(x)), EXTRACT(MONTH FROM SUM(INTERVAL '7' MONTH))
FROM (VALUES (INTERVAL '1' MINUTE), (INTERVAL '1' SECOND), (NULL)) z(x);
--> 61.000000,30.500000,9
SELECT EXTRACT(EPOCH FROM INTERVAL '1 month'), EXTRACT(EPOCH FROM INTERVAL '1 year'), EXTRACT(DAY FROM d), date_part('hour', d), EXTRACT(MINUTE FROM -d)
FROM (SELECT TIMESTAMP '2025-01-03 01:02:03' - TIMESTAMP '2025-01-01 00:00:00' AS d);
--> 2592000.000000,31557600.000000,2,1,-2
SELECT EXTRACT(DOW FROM INTERVAL '1 day');
--! must name a part of an interval
SELECT HOUR(TIMESTAMP '2025-01-01 00:00:00' AT TIME ZONE 'america/port_of_spain');
--> 20
SELECT width_bucket(1, 1, 1, 3);
--! bounds of WIDTH_BUCKET must differ
SELECT f(1);
--! did you mean "IF"?
