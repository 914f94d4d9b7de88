-- Types fit the whole file, and what a number would lose stays text.
--< shop.csv: id,zip,price,Paid At,day,ok,nothing,mixed,big
--< shop.csv: 1,01234,1,2025-01-01 10:00:00,2025-01-01,true,,1,1
--< shop.csv: 2,99999,2.5,2025-01-01T09:00:30.123456+00:00,2025-01-02,FALSE,,x,12345678901234567890
DESCRIBE 'shop.csv';
--> id,BIGINT,
--> zip,STRING,
--> price,DOUBLE,
--> Paid At,TIMESTAMP(6),
--> day,DATE,
--> ok,BOOLEAN,
--> nothing,STRING,
--> mixed,STRING,
--> big,"DECIMAL(38,0)",
-- Nothing is late in a file with no watermark.
SELECT window_start, SUM(id) FROM 'shop.csv' GROUP BY TUMBLE(`Paid At`, INTERVAL '1' HOUR);
--> 2025-01-01T09:00:00.000Z,2
--> 2025-01-01T10:00:00.000Z,1
SELECT f.zip FROM TUMBLE(TABLE 'shop.csv', DESCRIPTOR(`Paid At`), INTERVAL '1' DAY) AS f WHERE f.ok;
--> 01234
SELECT prise FROM 'shop.csv';
--! did you mean "price"
SELECT * FROM 'missing.csv';
--! missing.csv

-- A glob has the columns of all its files.
--< days/1.json: {"n": 1, "user": {"name": "a"}, "tags": [1, 2]}
--< days/2.json: {"n": 2.5, "user": {"age": 7}, "extra": true}
SELECT n, user.name, user.age, tags, extra FROM 'days/*.json';
--> 1.0,a,,"[1,2]",
--> 2.5,,7,,true

--< gaps.csv: n,at
--< gaps.csv: 1,03/04/2025 10:00
--< gaps.csv: N/A,05/04/2025 10:00
SELECT * FROM 'gaps.csv';
--> 1,03/04/2025 10:00
--> ,05/04/2025 10:00
--? 'timestamp-format'
SELECT * FROM 'gaps.csv' /*+ OPTIONS('null-values' = 'N/A', 'timestamp-format' = 'dd/MM/yyyy HH:mm') */;
--> 1,2025-04-03T10:00:00.000Z
--> ,2025-04-05T10:00:00.000Z
SELECT * FROM 'gaps.csv' /*+ OPTIONS('nul-values' = 'N/A') */;
--! did you mean
CREATE STREAM gaps (`at` TIMESTAMP(3)) WITH ('connector' = 'filesystem', 'path' = 'gaps.csv');
SELECT * FROM gaps;
--! line 2
--! 'timestamp-format'

SELECT * FROM 'gaps.csv' g /*+ OPTIONS('null-values' = 'N/A') */;
--! right after the name of their file
SELECT * FROM gaps.csv;
--! single quotes

--< doubts.csv: invoice;lat;paid;n
--< doubts.csv: 2025-045;52.520;1,50;9
--< doubts.csv: 2025-046;48.137;2,75;10
--< doubts.csv: 2025-047;48.137;2,75;$5
SELECT invoice, lat, paid, n FROM 'doubts.csv' LIMIT 1;
--> 2025-045,52520,1.5,9
--? "52.520" is read as 52520

--< summed.csv: shop,n
--< summed.csv: a,1
--< summed.csv: "Total",1
SELECT SUM(n) FROM 'summed.csv';
--> 2
--? the last row starts with "Total"

--< bare.csv: 1,a
--< bare.csv: 2,b
SELECT SUM(column1) FROM 'bare.csv';
--> 3
--? 'csv.header'

--< app.log: [error] "disk, full"
--< app.log: [info] fine
SELECT REGEXP_EXTRACT(line, '^\[(\w+)\]', 1), REGEXP_EXTRACT(line, '"(.*)"', 1) FROM 'app.log';
--> error,"disk, full"
--> info,
SELECT REGEXP_EXTRACT(line, '(', 1) FROM 'app.log';
--! regular expression is not valid

-- What is created keeps the columns that the file had, and takes its stream with it when it goes.
DROP STREAM gaps; CREATE MATERIALIZED VIEW total AS SELECT SUM(id) FROM 'shop.csv';
--.
SELECT * FROM total;
--> 3
DROP VIEW total; SHOW STREAMS;
--.

SELECT TO_TIMESTAMP_LTZ(1735689600, 0), TO_TIMESTAMP_LTZ(1735689600123, 3);
--> 2025-01-01T00:00:00.000Z,2025-01-01T00:00:00.123Z

--< noted.jsonl: // exported today
--< noted.jsonl: {"a": 1}
SELECT * FROM 'noted.jsonl';
--! line 1

-- How a number is read does not depend on which other columns the query names.
--< marks.csv: a;b
--< marks.csv: 1.234;2,5
SELECT a FROM 'marks.csv';
--> 1234
--? is read as 1234
--< blanks.json: {"a":""}
--< blanks.json: {"a":{"b":1}}
SELECT COUNT(*), SUM(a.b) FROM 'blanks.json';
--> 2,1
