-- A view that passes its limit stops with those above it, and all else goes on.
CREATE STREAM s (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '2000', 'fields.n.kind' = 'sequence');
CREATE MATERIALIZED VIEW too_large WITH ('state-limit' = '16 KiB') AS SELECT n, COUNT(*) FROM s GROUP BY n;
--! 'state-limit' of 16 KiB
CREATE STREAM t (text STRING);
CREATE MATERIALIZED VIEW runaway WITH ('state-limit' = '1') AS SELECT text FROM t;
CREATE MATERIALIZED VIEW above AS SELECT COUNT(*) FROM runaway;
CREATE MATERIALIZED VIEW beside AS SELECT COUNT(*) FROM t;
INSERT INTO t VALUES ('a'); INSERT INTO t VALUES ('b');
SELECT name, status, last_error LIKE '%state-limit%' FROM sys.views; SELECT * FROM beside;
--> runaway,failed,true
--> above,failed,true
--> beside,running,
--> 2
SELECT * FROM runaway;
--! has stopped: it has more state
CREATE OR REPLACE MATERIALIZED VIEW runaway AS SELECT text FROM t;
SELECT * FROM above;
--> 2
DROP VIEW runaway CASCADE;
--.
