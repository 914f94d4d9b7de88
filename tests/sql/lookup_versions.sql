-- A lookup finds the right version of a key that has too many to read them all.
CREATE TABLE rates (id INT PRIMARY KEY, kind INT, rate BIGINT);
CREATE STREAM s (id INT, expected BIGINT, pt AS PROCTIME());
CREATE MATERIALIZED VIEW live AS SELECT expected, rate FROM s LEFT JOIN rates FOR SYSTEM_TIME AS OF pt USING (id);
INSERT INTO s VALUES (1, NULL);
INSERT INTO rates VALUES (2, 7, 1000);
INSERT INTO rates SELECT 1, 7, x FROM generate_series(1, 200) AS z (x);
INSERT INTO s VALUES (1, 200), (1, 200);
INSERT INTO s VALUES (1, 200);
INSERT INTO rates VALUES (1, 7, 201);
INSERT INTO s VALUES (1, 201);
INSERT INTO rates SELECT 1, 7, x FROM generate_series(202, 400) AS z (x);
--+ 1 s
INSERT INTO s VALUES (1, 400);
INSERT INTO rates VALUES (3, 7, 5000);
INSERT INTO s VALUES (1, 400);
DELETE FROM rates WHERE id = 1;
INSERT INTO s VALUES (1, NULL);
--+ 1 s
INSERT INTO rates VALUES (1, 7, 401);
INSERT INTO s VALUES (1, 401);
SELECT COUNT(*), COUNT(*) FILTER (WHERE expected IS DISTINCT FROM rate) FROM live;
--> 9,0
SELECT COUNT(*), COUNT(*) FILTER (WHERE expected IS DISTINCT FROM rate) FROM s LEFT JOIN rates FOR SYSTEM_TIME AS OF pt USING (id);
--> 9,0
-- Several rows of the table share the key that is looked up.
SELECT rate, COUNT(*) FROM s JOIN rates FOR SYSTEM_TIME AS OF pt ON kind = 6 + s.id GROUP BY rate;
--> 200,3
--> 201,1
--> 400,2
--> 401,1
--> 1000,8
--> 5000,3
