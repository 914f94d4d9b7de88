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
--< groups.csv: a;b
--< groups.csv: 900;9,25
--< groups.csv: 1.200.000;1,50
SELECT MAX(a), SUM(a) FROM 'groups.csv';
--> 1200000,1200900
--< empty_quotes.csv: id,v
--< empty_quotes.csv: "",""
--< empty_quotes.csv: 1,a
SELECT COUNT(*) FROM 'empty_quotes.csv'; SELECT v FROM 'empty_quotes.csv';
--> 1
--> a

-- A decimal comma in the same column leaves one reading, which a notice tells of.
--< one_column.csv: id;v
--< one_column.csv: 1;1.234
--< one_column.csv: 2;2,5
SELECT SUM(v) FROM 'one_column.csv';
--> 1236.5
--? "1.234" is read as 1234

-- Between commas, an amount proves a decimal comma, unless that would change a column with no commas.
--< euros.csv: a,b
--< euros.csv: x,"9,00 €"
--< euros.csv: y,"1,50 €"
SELECT SUM(b) FROM 'euros.csv';
--> 10.5
--< weighed.csv: kg,paid
--< weighed.csv: 1.234,"9,00 €"
SELECT * FROM 'weighed.csv';
--> 1.234,"9,00 €"
--? 'csv.decimal-separator'

-- The notice names the first value that does not fit, even where that starts a file.
--< misfit/1.csv: id,v,paid
--< misfit/1.csv: 1,1,$1
--< misfit/1.csv: 2,2,$2
--< misfit/2.csv: id,v,paid
--< misfit/2.csv: 3,true,3
--< misfit/2.csv: 4,4,€4
SELECT MAX(v), MAX(paid) FROM 'misfit';
--> true,€4
--? because "true" is not
--? because "€4" is not

-- An odd value gets its notice in the first rows too.
--< early.csv: id,a,b,c
--< early.csv: 1,oops,1,true
--< early.csv: 2,2,,2
--< early.csv: 3,3,2x,3
--< early.csv: 4,4,4,4
SELECT MAX(a), MAX(b), MAX(c) FROM 'early.csv';
--> oops,4,true
--? because "oops" is not
--? because "2x" is not
--? because "true" is not

-- The JSON text of a ROW cannot set another column.
--< beyond.csv: id,r
--< beyond.csv: 1,"{""x"":1},""id"":7"
CREATE STREAM beyond (id INT, r ROW<x INT>) WITH ('connector' = 'filesystem', 'path' = 'beyond.csv');
SELECT * FROM beyond;
--! is not a JSON object
