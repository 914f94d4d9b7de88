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
--.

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
--! has no versions in event time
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
--! that stream goes on. Use CREATE MATERIALIZED VIEW

-- A table's own key decides, and the latest row counts. A cast does not lose the query's key.
CREATE TABLE last_seen (k STRING PRIMARY KEY, v BIGINT) WITH ('connector' = 'sqlite', 'path' = 'out.db');
CREATE TABLE by_value (odd STRING, n INT) WITH ('connector' = 'sqlite', 'path' = 'out.db');
CREATE TABLE joined (v INT PRIMARY KEY, price INT) WITH ('connector' = 'sqlite', 'path' = 'out.db');
EXECUTE STATEMENT SET BEGIN
INSERT INTO last_seen SELECT k, v FROM s;
INSERT INTO by_value SELECT v % 2, COUNT(*) FROM s GROUP BY 1;
INSERT INTO joined SELECT v, price FROM s LEFT JOIN prices USING (k) WHERE v > 3;
END;
--? keeps all rows of both sides
INSERT INTO s VALUES ('b', 7, '2025-01-01 00:01:00');
INSERT INTO prices VALUES ('a', 2);
SELECT * FROM last_seen;
--> a,5
--> b,7
CREATE TABLE wider (n BIGINT, note STRING, k STRING NOT NULL) WITH ('connector' = 'sqlite', 'path' = 'out.db');
INSERT INTO wider (n) SELECT COUNT(*) FROM s;
--! the column "k" is NOT NULL, but not listed
INSERT INTO wider (k, m) SELECT k, COUNT(*) FROM s GROUP BY k;
--! no column "m" in wider
INSERT INTO wider (k, n) SELECT k FROM s;
--! lists 2 names for 1 column
INSERT INTO wider (k, n) SELECT k, MAX(v) FROM s GROUP BY k;
SELECT * FROM wider;
--> 5,,a
--> 7,,b
SELECT * FROM by_value;
--> 0,3
--> 1,4
SELECT * FROM joined;
--> 4,
--> 5,2
--> 7,
CREATE TABLE narrow (k STRING) WITH ('connector' = 'print');
INSERT INTO narrow SELECT k, v FROM s;
--! "narrow" has 1 column, but the query gives 2
CREATE TABLE copied WITH ('connector' = 'print') LIKE s;
--! LIKE is not supported

CREATE TABLE timed (k INT PRIMARY KEY, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('json.ignore-parse-errors' = 'true');
INSERT INTO timed VALUES (1, '2025-01-01'), (2, NULL);
--? is NULL
INSERT INTO timed (k, _op) VALUES (1, 'delete');
SELECT * FROM timed;
--.
CREATE TABLE stamped (k INT, ts AS LOCALTIMESTAMP, WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW per_second AS SELECT COUNT(*) FROM stamped GROUP BY TUMBLE(ts, INTERVAL '1' SECOND);
INSERT INTO stamped VALUES (1);
--+ 2 s
SELECT * FROM per_second;
--> 1
