CREATE STREAM e (k STRING, v INT, pt AS PROCTIME());
CREATE STREAM f (k STRING, w INT);
CREATE MATERIALIZED VIEW totals WITH ('state.ttl' = '1 min') AS SELECT k, SUM(v) FROM e GROUP BY k;
SET 'table.exec.state.ttl' = '60000';
CREATE MATERIALIZED VIEW pairs AS SELECT v, w FROM e JOIN f USING (k);
CREATE MATERIALIZED VIEW firsts AS SELECT v FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt) = 1;
CREATE MATERIALIZED VIEW best AS SELECT k, v FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) = 1;
CREATE MATERIALIZED VIEW kinds AS SELECT DISTINCT k FROM e;
CREATE MATERIALIZED VIEW for_good WITH ('state.ttl' = 'off') AS SELECT k, SUM(v) FROM e GROUP BY k;
--.
INSERT INTO e VALUES ('a', 1), ('b', 2);
--+ 59999 ms
INSERT INTO e VALUES ('a', 4);
--+ 1 ms
SELECT * FROM totals; SELECT expired_keys FROM sys.views WHERE name = 'totals';
--> a,5
--> b,2
--> 1
INSERT INTO e VALUES ('a', 8), ('b', 16); INSERT INTO f VALUES ('b', 0);
SELECT * FROM totals; SELECT * FROM pairs; SELECT * FROM firsts; SELECT 'best', * FROM best; SELECT * FROM kinds;
--> a,13
--> b,16
--> 16,0
--> 1
--> 2
--> 16
--> best,a,1
--> best,b,16
--> a
--> b

-- A view that is made later forgets at the same rows. A SELECT forgets nothing.
CREATE MATERIALIZED VIEW later WITH ('state.ttl' = '1 min') AS SELECT k, SUM(v) FROM e GROUP BY k;
SELECT * FROM later; SELECT 'all', * FROM for_good; SELECT SUM(v) FROM e WHERE k = 'b' GROUP BY k;
--> a,13
--> b,16
--> all,a,13
--> all,b,18
--> 18
--+ 1 min
SELECT state_bytes FROM sys.views WHERE name IN ('totals', 'pairs', 'firsts', 'best', 'kinds') GROUP BY 1;
--> 0

-- A key that returns and fails HAVING loses its old row, also in the views above.
CREATE MATERIALIZED VIEW alerts WITH ('state.ttl' = '1 min') AS SELECT k, SUM(w) AS total FROM f GROUP BY k HAVING SUM(w) > 5;
CREATE MATERIALIZED VIEW alerted WITH ('state.ttl' = 'off') AS SELECT SUM(total) FROM alerts;
INSERT INTO f VALUES ('x', 30), ('y', 20), ('z', 1);
--+ 1 min
INSERT INTO f VALUES ('x', 1), ('z', 1);
SELECT * FROM alerts; SELECT * FROM alerted;
--> y,20
--> 20

CREATE MATERIALIZED VIEW bad WITH ('state.ttl' = '1 h') AS SELECT COUNT(*) FROM for_good;
--! rows that can change
CREATE MATERIALIZED VIEW bad WITH ('state.ttl' = '1 h') AS SELECT k, COUNT(*) FROM e GROUP BY k EMIT FINAL;
--! before its row is emitted
SET 'table.exec.state.ttl' = 'soon';
--! a duration
