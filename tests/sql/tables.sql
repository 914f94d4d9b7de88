--< teams.csv: k,team,size
--< teams.csv: a,red,1
--< teams.csv: a,blue,2
--< teams.csv: b,red,3
CREATE TABLE prices (k STRING, price INT, PRIMARY KEY (k) NOT ENFORCED);
CREATE STREAM s (k STRING, v INT, ts TIMESTAMP(3), pt AS PROCTIME(), WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW spread AS SELECT MIN(price), MAX(price), COUNT(DISTINCT price) FROM prices;
CREATE MATERIALIZED VIEW priced AS SELECT v, price FROM s LEFT JOIN prices FOR SYSTEM_TIME AS OF s.pt AS p ON s.k = p.k AND price < 9;
INSERT INTO s VALUES ('a', 0, '2025-01-01 00:00:00');
INSERT INTO prices VALUES ('a', 1), ('b', 5), ('c', 5);
INSERT INTO s VALUES ('a', 1, '2025-01-01 00:00:01');
INSERT INTO prices VALUES ('a', 7), ('a', 9);
INSERT INTO s VALUES ('a', 2, '2025-01-01 00:00:02'), ('b', 3, '2025-01-01 00:00:03');
SELECT * FROM spread;
--> 5,9,2
--+ 1 s
INSERT INTO prices (k, _op) VALUES ('a', 'delete'), ('b', 'delete'), ('never', 'delete');
SELECT * FROM spread;
--> 5,5,1
SELECT * FROM prices;
--> c,5
INSERT INTO prices VALUES (NULL, 1);
--! NULL
ALTER TABLE prices SET ('retention' = '1 d');
--! never trimmed

-- A lookup sees the table as it was when the row came.
INSERT INTO s VALUES ('b', 4, '2025-01-01 00:01:00'), ('a', 5, '2025-01-01 00:00:04');
SELECT * FROM priced;
--> 0,
--> 1,1
--> 2,
--> 3,5
--> 4,
--> 5,
SELECT v, price FROM s JOIN prices FOR SYSTEM_TIME AS OF s.pt USING (k);
--> 1,1
--> 2,9
--> 3,5

-- Its rows keep their time, and so can be late.
CREATE MATERIALIZED VIEW by_team AS SELECT team, SUM(v * size) FROM s JOIN 'teams.csv' FOR SYSTEM_TIME AS OF s.pt AS t USING (k)
  GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), team;
SELECT * FROM by_team;
--> blue,6
--> red,12
SELECT v, team FROM LATE(by_team);
--> 5,blue
--> 5,red
DROP VIEW by_team;
SHOW STREAMS;
--> prices
--> s
SELECT * FROM s JOIN prices FOR SYSTEM_TIME AS OF s.ts USING (k);
--! other than a PROCTIME() column
SELECT * FROM s JOIN spread FOR SYSTEM_TIME AS OF s.pt ON TRUE;
--! needs a table

-- A job of Flink's.
SET 'parallelism.default' = '4';
--? does nothing here
CREATE TABLE void (name STRING, total DOUBLE) WITH ('connector' = 'blackhole');
INSERT INTO void SELECT k, SUM(v) FROM s GROUP BY k;
SHOW SINKS;
--> insert_into_void
SELECT * FROM void;
--! can only be written
INSERT INTO s SELECT * FROM s;
--! needs a table with a sink's connector
