-- The SQL of other dialects either works, or gets an error or a notice that names it.
CREATE TABLE t (a INT, s STRING); INSERT INTO t VALUES (1, 'x'), (2, 'y');
CREATE TABLE k (id INT PRIMARY KEY, v INT);
--.
TABLE t ORDER BY a DESC LIMIT NULL;
--> 2,y
--> 1,x
SELECT COUNT(*) FROM (TABLE t UNION ALL TABLE t) WHERE (a, s) IN (TABLE t);
--> 4
CREATE TABLE copied AS TABLE t WITH DATA;
CREATE MATERIALIZED VIEW total AS SELECT SUM(a) AS n FROM copied WITH DATA;
TABLE total;
--> 3
WITH x AS (SELECT 5 AS a), y AS (SELECT a + 1 AS a FROM x)
INSERT INTO k (v, id) WITH x AS (SELECT a * 2 AS a FROM y) SELECT a, 1 FROM x;
WITH x AS (SELECT 7 AS a) INSERT INTO k VALUES (2, (SELECT a FROM x));
TABLE k;
--> 1,12
--> 2,7
ALTER TABLE copied ADD COLUMN y INT, ADD z DATE;
SHOW COLUMNS FROM copied;
--> a,INT,
--> s,STRING,
--> y,INT,
--> z,DATE,
SELECT $$it's; \n$$, $q$a$$b$q$, LENGTH($$$$), ((SELECT $$)$$) UNION SELECT ')');
--> it's; \n,a$$b,0,)
SELECT $q$a$$;
--! this quote is never closed
SELECT LENGTH(CAST('a' AS CHAR(3))), LENGTH(CAST('a' AS CHAR VARYING(3))), LENGTH('a'::CHAR /* not varying */ (3));
--> 3,1,3

-- What Weir accepts but does not act on gets a notice.
SELECT /*+ STATE_TTL('t' = '1d') */ COUNT(*), '/*+ TEXT */' FROM t;
--> 2,/*+ TEXT */
--? use the view's option 'state.ttl', or SET 'table.exec.state.ttl'
CREATE MATERIALIZED VIEW hinted AS SELECT /*+ STATE_TTL('t' = '1d') */ COUNT(*) AS n FROM t;
--? the hint STATE_TTL is not supported
CREATE TEMP TABLE joined AS SELECT /*+ BROADCAST(k) */ a FROM t JOIN k ON a = id;
--? TEMPORARY does nothing
--? the hint "BROADCAST" does nothing
SET search_path TO other; SET lock_timeout = '1s';
--? search_path does nothing
--? lock_timeout does nothing
SET search_path TO "$user", public; SET lock_timeout = 0; SET statement_timeout = 0;
--.
SET statement_timeout = '100ms';
--! SET statement_timeout works only for a client of PostgreSQL

-- A mistake is not taken for a feature.
CREATE TABLE u (a INT domain STRING);
--! syntax error at "domain"
SELECT * FROM t INSERT INTO k VALUES (1, 1);
--! syntax error at "INTO"

CALL p();
--! CALL of a procedure is not supported
PRAGMA table_info('t');
--! PRAGMA is not supported
ATTACH 'x.db';
--! attaching a database is not supported
INSTALL httpfs;
--! an extension or a module is not supported
EXPORT DATABASE 'x';
--! EXPORT or IMPORT is not supported
STOP JOB 'x';
--! STOP JOB is not supported
COMPILE PLAN 'x' FOR INSERT INTO k SELECT 1, 2;
--! COMPILE PLAN is not supported
EXECUTE PLAN 'x';
--! EXECUTE PLAN is not supported
NOTIFY news;
--! NOTIFY or UNLISTEN is not supported
FETCH 1 FROM c;
--! a cursor is not supported
REINDEX t;
--! an index is not supported
RESET 'table.local-time-zone';
--! RESET of one of Flink's settings is not supported
EXPLAIN (FORMAT JSON) SELECT 1;
--! an option of EXPLAIN other than ANALYZE is not supported
EXPLAIN (ANALYZE, BUFFERS) SELECT 1;
--! an option of EXPLAIN other than ANALYZE is not supported
EXPLAIN ANALYZE VERBOSE SELECT 1;
--! an option of EXPLAIN other than ANALYZE is not supported
EXPLAIN DELETE FROM k;
--! EXPLAIN of this statement is not supported
SHOW TABLES LIKE 'k%';
--! a filter after SHOW is not supported
SHOW JOBS;
--! this kind of SHOW is not supported
DESCRIBE EXTENDED t;
--! DESCRIBE EXTENDED is not supported
UPSERT INTO k VALUES (1, 2);
--! UPSERT is not supported
INSERT OR REPLACE INTO k VALUES (1, 9);
--! INSERT OR REPLACE is not supported
INSERT IGNORE INTO k VALUES (1, 9);
--! INSERT IGNORE is not supported
INSERT OR IGNORE INTO k VALUES (1, 9);
--! INSERT OR IGNORE is not supported
INSERT INTO k BY NAME SELECT 1 v, 2 id;
--! INSERT … BY NAME or BY POSITION is not supported
INSERT INTO t DEFAULT VALUES;
--! DEFAULT VALUES is not supported
INSERT INTO k VALUES (3, DEFAULT);
--! DEFAULT as a value is not supported
UPDATE k SET v = DEFAULT;
--! DEFAULT as a value is not supported
INSERT INTO k PARTITION (v = 1) SELECT 4;
--! INSERT … PARTITION is not supported
INSERT INTO k OVERRIDING SYSTEM VALUE VALUES (1, 1);
--! OVERRIDING in an INSERT is not supported
INSERT INTO k AS z VALUES (3, 3);
--! an alias for the table of an INSERT is not supported
WITH d AS (DELETE FROM k RETURNING *) SELECT * FROM d;
--! a write inside WITH is not supported
WITH x AS (SELECT 1 a) UPDATE k SET v = 2;
--! WITH before UPDATE or DELETE is not supported
REPLACE TABLE k AS SELECT 1 a;
--! REPLACE TABLE is not supported
CREATE OR REPLACE TABLE k AS SELECT 1 a;
--! OR REPLACE of a stream or a table is not supported
CREATE UNLOGGED TABLE u (a INT);
--! an UNLOGGED table is not supported
CREATE GLOBAL TEMPORARY TABLE u (a INT);
--! a temporary table is not supported
CREATE TEMPORARY SYSTEM FUNCTION f AS 'a.B';
--! a SYSTEM FUNCTION is not supported
CREATE DOMAIN d AS INT;
--! CREATE DOMAIN is not supported
CREATE SECRET (TYPE s3);
--! CREATE SECRET is not supported
CREATE RECURSIVE VIEW r (n) AS SELECT 1;
--! a recursive view is not supported
DROP SCHEMA s;
--! this kind of object is not supported
CREATE TABLE u (LIKE t INCLUDING ALL);
--! CREATE TABLE … LIKE is not supported
CREATE TABLE u (x, y) AS SELECT 1, 2;
--! a list of names in CREATE TABLE … AS is not supported
CREATE TABLE u (a TEXT COLLATE "C");
--! a column's COLLATE is not supported
CREATE TABLE u (a INT) PARTITION BY RANGE (a);
--! a partitioned table is not supported
CREATE TABLE u (a INT) PARTITIONED BY (a);
--! PARTITIONED BY with no connector is not supported
CREATE TABLE u (a INT) DISTRIBUTED BY HASH(a) INTO 4 BUCKETS;
--! DISTRIBUTED is not supported
CREATE TABLE u (a INT) TABLESPACE fast;
--! TABLESPACE is not supported
CREATE TABLE u (a INT) WITH (fillfactor = 70);
--! an option whose name has no quotes is not supported
CREATE TEMP TABLE u (a INT) ON COMMIT DROP;
--! ON COMMIT is not supported
CREATE TABLE u AS SELECT * FROM t WITH NO DATA;
--! WITH NO DATA is not supported
CREATE VIEW u AS SELECT a FROM t WITH CHECK OPTION;
--! WITH CHECK OPTION is not supported
CREATE FUNCTION f(INT) RETURNS INT RETURN $1 + 1;
--! a parameter with no name is not supported
CREATE FUNCTION f(x INT DEFAULT 1) RETURNS INT RETURN x;
--! a parameter's DEFAULT is not supported
CREATE FUNCTION f(x INT) RETURNS INT STRICT RETURN x;
--! STRICT or CALLED ON NULL INPUT is not supported
CREATE FUNCTION f(x INT) RETURNS INT STABLE RETURN x;
--! an attribute of a function other than IMMUTABLE is not supported
ALTER TABLE IF EXISTS t ADD z INT;
--! ALTER … IF EXISTS is not supported
ALTER TABLE t ADD COLUMN IF NOT EXISTS z INT;
--! ADD COLUMN IF NOT EXISTS is not supported
ALTER TABLE t ADD z INT FIRST;
--! FIRST or AFTER is not supported
ALTER TABLE t OWNER TO me;
--! an owner is not supported
DROP TABLE t, k;
--! DROP of several objects is not supported
SELECT * FROM a.b.c;
--! a name with a catalog or a database is not supported
SELECT * FROM t JOIN `a`.`b`.`c` ON TRUE;
--! a name with a catalog or a database is not supported
DESCRIBE a.b.c;
--! a name with a catalog or a database is not supported
INSERT INTO a.b.c VALUES (1);
--! a name with a schema, a catalog or a database is not supported
CREATE TABLE a.b.c (a INT);
--! a name with a schema, a catalog or a database is not supported
SELECT * INTO u FROM t;
--! SELECT INTO is not supported
SELECT a AS b INTO u FROM t;
--! SELECT INTO is not supported
SELECT FROM t;
--! a SELECT with no columns is not supported
SELECT a, FROM t;
--! a comma after the last column is not supported
SELECT TOP 1 a FROM t;
--! SELECT TOP is not supported
SELECT z: a FROM t;
--! an alias before a colon is not supported
SELECT a AS 'x' FROM t;
--! a string as an alias is not supported
SELECT a + 1 AS z, z * 2 FROM t;
--! using an alias in its own SELECT list is not supported
SELECT t FROM t;
--! a table's whole row as one value is not supported
SELECT MAX(COLUMNS(*)) FROM t;
--! COLUMNS(…) is not supported
SELECT (ROW(1, 2)).*;
--! .* after brackets is not supported
SELECT * FROM ONLY t;
--! ONLY before a table is not supported
SELECT * FROM t USING SAMPLE 1;
--! sampling a table is not supported
SELECT * FROM t CROSS APPLY (SELECT 1) l;
--! CROSS APPLY is not supported
SELECT * FROM t OUTER APPLY (SELECT 1) l;
--! OUTER APPLY is not supported
SELECT * FROM t POSITIONAL JOIN k;
--! POSITIONAL JOIN is not supported
SELECT * FROM t JOIN t u USING (a) AS j;
--! an alias after USING is not supported
SELECT * FROM generate_series(1, 3) WITH ORDINALITY;
--! WITH ORDINALITY after anything but UNNEST is not supported
SELECT * FROM t AT (VERSION => 1);
--! reading a table AT a version or a time is not supported
SELECT * FROM ML_PREDICT(TABLE t, MODEL m, DESCRIPTOR(a));
--! a model, as in ML_PREDICT, is not supported
SELECT s FROM t GROUP BY DISTINCT ROLLUP(s);
--! GROUP BY DISTINCT is not supported
SELECT a FROM t MINUS SELECT 1;
--! MINUS is not supported
SELECT a FROM t ORDER BY ALL;
--! ALL for every column, as in ORDER BY ALL, is not supported
SELECT a FROM t ORDER BY a USING >;
--! ORDER BY … USING is not supported
SELECT a FROM t LIMIT 10 PERCENT;
--! a LIMIT in percent is not supported
SELECT a FROM t LIMIT 10%;
--! a LIMIT in percent is not supported
SELECT a FROM t LIMIT 1, 2;
--! LIMIT with a comma is not supported
SELECT a FROM t LIMIT 1 + 1;
--! an expression in LIMIT or OFFSET is not supported
SELECT [x + 1 FOR x IN [1, 2]];
--! a list comprehension is not supported
SELECT list_filter(ARRAY[1, 2], lambda x: x > 1);
--! a lambda is not supported
SELECT @ -5;
--! an operator or a variable with @ is not supported
SELECT |/ 25;
--! the operator |/ is not supported
SELECT 0b101;
--! a number in binary or octal is not supported
SELECT #1 FROM t;
--! a column by its position, as in #1, is not supported
SELECT '{}'::jsonb ? 'a';
--! an operator or a parameter with ? is not supported
SELECT struct_pack(a := 1);
--! a named argument is not supported
SELECT s IS NOT JSON OBJECT FROM t;
--! IS JSON is not supported
SELECT a IN [1, 2] FROM t;
--! IN with an array is not supported
SELECT s ILIKE ANY (ARRAY['X%']) FROM t;
--! ANY or ALL after anything but a comparison is not supported
SELECT COUNT(DISTINCT (a, s)) FROM t;
--! COUNT(DISTINCT …) of a ROW is not supported
SELECT SUM(a) FILTER (a > 1) FROM t;
--! FILTER with no WHERE is not supported
SELECT substring(s SIMILAR 'x' ESCAPE '#') FROM t;
--! SUBSTRING … SIMILAR is not supported
SELECT JSON_QUERY('{}', '$.a' WITH ARRAY WRAPPER);
--! a WRAPPER in JSON_QUERY is not supported
SELECT xmlelement(name foo);
--! XML is not supported
SELECT MULTISET[1];
--! MULTISET is not supported
SELECT MULTISET[1, 2];
--! MULTISET is not supported
CREATE TABLE u (a MULTISET<INT>);
--! MULTISET is not supported
CREATE TABLE u (a INT MULTISET);
--! MULTISET is not supported
SELECT CAST('1' AS INTERVAL DAY);
--! the type INTERVAL with a unit is not supported
SELECT CAST(NULL AS STRUCT<a INT>);
--! the type STRUCT is not supported
SELECT CAST(NULL AS STRUCT(a INT));
--! the type STRUCT is not supported
SELECT CAST(NULL AS MAP(VARCHAR, INT));
--! the type MAP(…) is not supported
SELECT CAST(NULL AS ENUM('a', 'b'));
--! the type ENUM is not supported
SELECT CAST(NULL AS INT[3]);
--! an array type with a size is not supported
SELECT CAST(1 AS INT NOT NULL);
--! NOT NULL in a CAST is not supported
CREATE TABLE u (a ARRAY<INT NOT NULL>);
--! NOT NULL inside a nested type is not supported
