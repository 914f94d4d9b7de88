-- Each format brings back what it was given.
CREATE STREAM s (n INT, price DECIMAL(20, 2), ts TIMESTAMP(6), r ROW<a STRING, b INT[]>, m MAP<STRING, DATE>, j JSON);
INSERT INTO s VALUES (1, -0.5, '2025-01-01 00:00:00.000001', ROW('x,"', ARRAY[1, NULL]), MAP['k', DATE '2025-01-02'], '[1.10]'), (2, NULL, NULL, NULL, NULL, NULL);
COPY s TO 'a.csv.gz';
COPY s TO 'a.tsv';
COPY s TO 'a.jsonl.zst';
COPY s TO 'a.avro';
COPY (SELECT * FROM s) TO 'a.data' WITH ('format' = 'parquet', 'parquet.compression' = 'zstd');
--.
COPY s FROM 'a.*';
SELECT *, COUNT(*) FROM s GROUP BY ALL;
--> 1,-0.50,2025-01-01T00:00:00.000001Z,"{""a"":""x,\"""",""b"":[1,null]}","{""k"":""2025-01-02""}",[1.10],6
--> 2,,,,,,6
COPY s TO 'a.xlsx';
--! does not say its format
COPY (SELECT 1 + 1) TO 'b.avro';
--! with AS
COPY (SELECT ROW(1, 2) AS r) TO 'b.avro';
--! CAST(ROW(1, 2) AS ROW<a INT, b INT>)

-- A file is replaced only by a whole one, and a stream takes all of a file or nothing.
COPY (SELECT 7 AS n) TO 'kept.csv';
CREATE STREAM bad (n INT) WITH ('connector' = 'filesystem', 'path' = 'bad.csv');
COPY bad TO 'kept.csv';
--! line 3
SELECT * FROM 'kept.csv';
--> 7
--< bad.csv: n
--< bad.csv: 3
--< bad.csv: x
COPY s FROM 'bad.csv';
--! line 3
SELECT MAX(n) FROM s;
--> 2

-- Folders give columns, and those that a query rules out are not opened.
--< sales/day=2025-01-01/shop=a%2Fb/1.jsonl: {"n": 1}
--< sales/day=2025-01-02/shop=__HIVE_DEFAULT_PARTITION__/1.jsonl: {"n": 2}
--< sales/day=2025-01-03/shop=c/1.jsonl: {"n": "bad"}
CREATE STREAM sales (n INT, `day` DATE, shop STRING, name STRING METADATA FROM 'file.name') PARTITIONED BY (`day`, shop)
  WITH ('connector' = 'filesystem', 'path' = 'sales');
SELECT * FROM sales WHERE `day` < DATE '2025-01-03';
--> 1,2025-01-01,a/b,1.jsonl
--> 2,2025-01-02,,1.jsonl
SELECT SUM(n) FROM sales;
--! day=2025-01-03

-- Three ways to say that a row is deleted. A stream with no key has them as plain columns.
--< flat.jsonl: {"id": 1, "kind": "c"}
--< flat.jsonl: {"id": 2, "kind": "c", "__deleted": "false"}
--< flat.jsonl: {"id": 3, "kind": "c"}
--< flat.jsonl: {"id": 4, "kind": "c"}
--< flat.jsonl: {"id": 1, "__deleted": "true"}
--< flat.jsonl: {"id": 3, "kind": "d"}
--< flat.jsonl: {"id": 4, "_op": "delete"}
CREATE TABLE keyed (id INT PRIMARY KEY, kind STRING, _op AS CASE WHEN kind = 'd' THEN 'delete' END);
CREATE STREAM plain (id INT, __deleted STRING, _op STRING);
COPY keyed FROM 'flat.jsonl';
COPY plain FROM 'flat.jsonl';
SELECT id FROM keyed;
--> 2
SELECT COUNT(*), COUNT(__deleted), COUNT(_op) FROM plain;
--> 7,2,1

-- A truncate deletes the keys that are there, whenever they came.
CREATE TABLE feed (id INT PRIMARY KEY, v INT) WITH ('format' = 'debezium-json');
CREATE MATERIALIZED VIEW total AS SELECT SUM(v) FROM feed;
--< first.json: {"op": "r", "after": {"id": 1, "v": 1}}
--< first.json: {"op": "c", "after": {"id": 2, "v": 10}}
--< first.json: {"op": "u", "before": {"id": 2}, "after": {"id": 3, "v": 100}}
COPY feed FROM 'first.json';
SELECT * FROM total;
--> 101
--< second.json: {"op": "c", "after": {"id": 4, "v": 1000}}
--< second.json: {"op": "t"}
--< second.json: {"op": "c", "after": {"id": 1, "v": 5}}
COPY feed FROM 'second.json';
SELECT * FROM total;
--> 5
COPY feed FROM 'flat.jsonl';
--! not one of Debezium's events

-- A row of NULLs is written so that it is read back.
COPY (VALUES ('a', 1), (NULL, NULL)) TO 'nulls.csv';
SELECT COUNT(*) FROM 'nulls.csv';
--> 2

-- Files with the same bytes are no copies if their folders tell them apart.
--< same/shop=a/1.jsonl: {"n": 1}
--< same/shop=b/1.jsonl: {"n": 1}
CREATE STREAM same (n INT, shop STRING) WITH ('connector' = 'filesystem', 'path' = 'same', 'source.monitor-interval' = '1 s');
SELECT * FROM same;
--> 1,a
--> 1,b
