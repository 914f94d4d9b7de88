CREATE STREAM e (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
CREATE VIEW visits AS SELECT k, v, ts, window_start, window_end FROM TABLE(SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND));
CREATE MATERIALIZED VIEW steps AS SELECT v, SECOND(window_start), SECOND(window_end) FROM visits;
CREATE MATERIALIZED VIEW at_once AS SELECT v, SECOND(window_end) FROM visits EMIT CHANGES;
CREATE MATERIALIZED VIEW landings AS SELECT k, v FROM visits QUALIFY ROW_NUMBER() OVER (PARTITION BY k, window_start, window_end ORDER BY ts) = 1;
CREATE MATERIALIZED VIEW by_parity AS SELECT k, v % 2, COUNT(*) FROM visits GROUP BY k, v % 2, window_start, window_end;
--.
INSERT INTO e VALUES ('a', 1, '2025-06-01 00:00:00'), ('a', 2, '2025-06-01 00:00:15'), ('b', 4, '2025-06-01 00:00:01');
SELECT * FROM steps; SELECT * FROM at_once;
--> 1,10
--> 2,25
--> 4,11
INSERT INTO e VALUES ('a', 3, '2025-06-01 00:00:08');
ADVANCE WATERMARK ON e TO TIMESTAMP '2025-06-01 00:00:20';
SELECT * FROM steps; SELECT * FROM at_once;
--> 4,1,11
--> 1,25
--> 2,25
--> 3,25
--> 4,11
ADVANCE WATERMARK ON e TO TIMESTAMP '2025-06-01 00:01:00';
SELECT * FROM landings; SELECT * FROM by_parity; SELECT MAX(state_bytes) FROM sys.views;
--> a,1
--> b,4
--> a,1,2
--> a,0,1
--> b,0,1
--> 0

-- In a query that groups its sessions, WHERE chooses the rows that make them up.
SELECT COUNT(*), MAX(ts - window_start) = INTERVAL '0' SECOND
FROM TABLE(SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)) WHERE v < 3 GROUP BY k, window_start, window_end;
--> 1,true
--> 1,true

-- A session splits when it loses a row.
CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW runs AS SELECT SECOND(window_start), COUNT(*) FROM t GROUP BY SESSION(ts, INTERVAL '10' SECOND);
INSERT INTO t VALUES (1, '2025-06-01 00:00:00'), (2, '2025-06-01 00:00:08'), (3, '2025-06-01 00:00:16');
SELECT * FROM runs;
--> 0,3
--? never close
DELETE FROM t WHERE id = 2;
SELECT * FROM runs;
--> 0,1
--> 16,1
