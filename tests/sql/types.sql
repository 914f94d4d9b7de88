CREATE STREAM t (b BOOLEAN, i TINYINT, f FLOAT, d DECIMAL(38,2), s VARCHAR, day DATE, t0 TIMESTAMP(0), t6 TIMESTAMPTZ);
INSERT INTO t VALUES (TRUE, -128, 0.1, 123456789012345678901234567890123456.785, 'a,"b"', DATE '1969-12-31',
  TIMESTAMP '2025-01-01 00:00:00.999', '2025-01-01T02:00:00.1234567+02:00');
SELECT * FROM t;
--> true,-128,0.1,123456789012345678901234567890123456.79,"a,""b""",1969-12-31,2025-01-01T00:00:00.000Z,2025-01-01T00:00:00.123456Z

-- Any spelling of a whole number fits an integer; a fraction does not. A refused statement stores none of its rows.
INSERT INTO t (i, s) VALUES (1e1, ''), ('12.0', NULL);
SELECT i, s FROM t WHERE b IS NULL;
--> 10,""
--> 12,
INSERT INTO t (i) VALUES (1), (1.5);
--! "1.5" in the column "i"
--! (line 1, column 32)
INSERT INTO t (i) VALUES (128);
--! "128" in the column "i"
SELECT COUNT(*) FROM t;
--> 3

CREATE STREAM everyday (time INT, timestamp INT, date INT, value INT, count INT, user INT, key INT, type INT, `Two Words` INT NOT NULL, twice AS value * 2);
INSERT INTO EVERYDAY VALUES (1, 2, 3, 4, 5, 6, 7, 8, 9);
SELECT time + timestamp + date + value + count + user + key + type, "two words", TWICE FROM everyday;
--> 36,9,8
INSERT INTO everyday (time) VALUES (1);
--! the column "Two Words" is NOT NULL
INSERT INTO everyday (twice) VALUES (1);
--! is computed

--< nested.json: {"id": 1, "at": {"city": "Oslo", "geo": {"lat": 59.9}}, "tags": ["a", 1]}
--< nested.json: {"ID": "2", "at": {"geo": null}, "extra": {"deep": [true]}}
--< nested.json: {"id": 3}
CREATE STREAM nested (id INT, `at` ROW<city STRING, geo ROW<lat DOUBLE>>, tags STRING) WITH ('connector' = 'filesystem', 'path' = 'nested.json');
SELECT id, `at`.city, nested.`at`.geo.lat, `at` IS NULL, tags FROM nested;
--> 1,Oslo,59.9,false,"[""a"", 1]"
--> 2,,,false,
--> 3,,,true,
SELECT `at` FROM nested WHERE id = 2;
--> "{""city"":null,""geo"":null}"

-- The fields of a ROW are cast by position.
SELECT r.a + 1, r.b.c, n IS NULL, n.a IS NULL
FROM (SELECT CAST(ROW('41', ROW(2)) AS ROW<a INT, b ROW<c STRING>>) AS r, CAST(NULL AS ROW<a INT>) AS n);
--> 42,2,true,true
SELECT CAST(ROW(1, 2) AS ROW<a INT>);
--! cannot cast ROW
SELECT CAST(1 AS ROW<a INT>);
--! cannot cast INT to ROW

SELECT CAST(0.1 AS FLOAT(24)) = CAST(0.1 AS DOUBLE), CAST(0.1 AS FLOAT(53)) = CAST(0.1 AS DOUBLE);
--> false,true
