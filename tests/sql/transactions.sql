-- A transaction's writes are one commit.
CREATE TABLE t (k INT PRIMARY KEY, v INT);
CREATE STREAM s (v INT);
CREATE MATERIALIZED VIEW total AS SELECT SUM(v) AS v FROM t;
INSERT INTO t VALUES (1, 10), (2, 20);

BEGIN; INSERT INTO t VALUES (3, 30); UPDATE t SET v = v + 1 WHERE k > 1; DELETE FROM t WHERE v = 21; INSERT INTO s VALUES (1); COMMIT;
SELECT * FROM t ORDER BY k;
--> 1,10
--> 3,31
SELECT total.v, s.v FROM total, s;
--> 41,1

BEGIN; DELETE FROM t; ROLLBACK;
BEGIN; UPDATE t SET v = 0 WHERE k = 1; SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; UPDATE t SET k = 5 WHERE v = 0; COMMIT;
SELECT * FROM t ORDER BY k;
--> 3,31
--> 5,0

-- A failure stores none of them.
BEGIN; INSERT INTO s VALUES (2); INSERT INTO t VALUES (NULL, 1); COMMIT;
--! NOT NULL
BEGIN; INSERT INTO s VALUES (2);
--! the script ends before this transaction does
BEGIN; INSERT INTO t VALUES (7, 7); SELECT v FROM t WHERE k = 7; COMMIT;
--! COMMIT first
BEGIN; INSERT INTO t VALUES (7, 7); SELECT * FROM total; COMMIT;
--! COMMIT first
BEGIN READ ONLY; DELETE FROM t; COMMIT;
--! a read-only transaction cannot change anything
SELECT total.v, s.v FROM total, s;
--> 31,1

BEGIN; CREATE STREAM kept (a INT); ROLLBACK;
--? takes effect at once
BEGIN ISOLATION LEVEL SERIALIZABLE; COMMIT;
--? only READ COMMITTED
SAVEPOINT a;
--! only for a transaction
