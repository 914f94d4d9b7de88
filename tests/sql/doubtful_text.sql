-- No line is dropped, merged or shifted on a guess.
--< inches.tsv: id	size
--< inches.tsv: 1	"12 pipe
--< inches.tsv: 2	plain
--< inches.tsv: 3	long 7"
--< inches.tsv: 4	"quoted"
SELECT * FROM 'inches.tsv';
--> 1,"""12 pipe"
--> 2,plain
--> 3,"long 7"""
--> 4,quoted

--< narrow.csv: a,1
--< narrow.csv: b,2
--< narrow.csv: c,3,x
--< narrow.csv: d,4,y
--< narrow.csv: e,5,z
SELECT COUNT(*) FROM 'narrow.csv';
--! 'csv.short-rows'
SELECT COUNT(*), COUNT(column3) FROM 'narrow.csv' /*+ OPTIONS('csv.short-rows' = 'pad') */;
--> 5,3
--? the first row looks like data

--< units.csv: depth,heat
--< units.csv: m,°C
--< units.csv: 9,4.5
--< units.csv: 10,n/a
--< units.csv: 11,-
SELECT MAX(depth) FROM 'units.csv';
--! 'csv.header-lines' = '2'
SELECT MAX(depth), MAX(heat), COUNT(heat) FROM 'units.csv' /*+ OPTIONS('csv.header-lines' = '2') */;
--> 11,4.5,1

--< remarks.csv: k,v
--< remarks.csv: a,1
--< remarks.csv: # checked, twice
--< remarks.csv: b,2
SELECT SUM(v) FROM 'remarks.csv';
--! 'csv.allow-comments'
SELECT SUM(v) FROM 'remarks.csv' /*+ OPTIONS('csv.allow-comments' = 'true') */;
--> 3

--< other_signs.csv: made by a tool,1
--< other_signs.csv: k,v
--< other_signs.csv: 'a,b',x\,y
SELECT k, v FROM 'other_signs.csv' /*+ OPTIONS('csv.skip-lines' = '1', 'csv.quote-character' = '''', 'csv.escape-character' = '\') */;
--> "a,b","x,y"
--< open.csv: k,v
--< open.csv: "a,1
--< open.csv: b",2
SELECT * FROM 'open.csv' /*+ OPTIONS('csv.disable-quote-character' = 'true') */;
--> """a",1
--> "b""",2

-- Words for a missing value are NULL among numbers and times, and text among text.
--< missing.csv: country,n,day,paid
--< missing.csv: NA,NA,#N/A,$9.00
--< missing.csv: DE,2,2025-01-01,($1.50)
--< missing.csv: None,none,\N,NULL
SELECT * FROM 'missing.csv';
--> NA,,,9.0
--> DE,2,2025-01-01,-1.5
--> None,,,
CREATE STREAM declared (country STRING, n INT, `day` DATE, paid DECIMAL(5, 2)) WITH ('connector' = 'filesystem', 'path' = 'missing.csv');
SELECT COUNT(country), SUM(n), COUNT(`day`), SUM(paid) FROM declared;
--> 3,2,1,7.50

--< some/1.csv: k,v
--< some/1.csv: a,1
--< some/2.csv: b,2
SELECT k, v FROM 'some/*.csv';
--> a,1
--> b,2

--< clock.csv: t
--< clock.csv: 20171223-22:15:29:8
SELECT * FROM 'clock.csv' /*+ OPTIONS('timestamp-format' = 'yyyyMMdd-HH:mm:ss:SSS') */;
--> 2017-12-23T22:15:29.008Z
--< days.jsonl: {"d": 31}
CREATE STREAM days (d DATE) WITH ('connector' = 'filesystem', 'path' = 'days.jsonl', 'epoch-unit' = 'd');
SELECT * FROM days;
--> 1970-02-01

-- Any valid JSON is read, and rows can lie inside a document.
--< page.json: {"total": 2, "data": [
--< page.json: {"n": 1},
--< page.json: {"n": 2}
--< page.json: ]}
SELECT total, CARDINALITY(data) FROM 'page.json';
--> 2,2
SELECT SUM(n) FROM 'page.json' /*+ OPTIONS('json.rows' = '$.data') */;
--> 3
CREATE STREAM page (n INT) WITH ('connector' = 'filesystem', 'path' = 'page.json');
SELECT * FROM page;
--! 'json.rows' = '$.data'

--< phrases.csv: name
--< phrases.csv: Smith, Bob
--< phrases.csv: Jones, Al
--< phrases.csv: Young, Di
SELECT * FROM 'phrases.csv';
--! 'csv.field-delimiter'
SELECT COUNT(name) FROM 'phrases.csv' /*+ OPTIONS('csv.field-delimiter' = '|') */;
--> 3
--< first_missing.csv: ann,NA
--< first_missing.csv: bob,4
SELECT COUNT(*) FROM 'first_missing.csv';
--> 2
--? the first row looks like data
--< station.csv: Station,Oslo
--< station.csv: Elevation,94
--< station.csv: date,heat
--< station.csv: 2025-01-01,3
--< station.csv: 2025-01-02,4
SELECT * FROM 'station.csv';
--! 'csv.skip-lines' = '2'
--< late_values.csv: site,height
--< late_values.csv: ,cm
--< late_values.csv: a,NA
--< late_values.csv: b,3
SELECT * FROM 'late_values.csv';
--! 'csv.header-lines' = '2'
--< section.csv: [Data]
--< section.csv: item,paid
--< section.csv: a,$ -
--< section.csv: b,$ 3.00
SELECT MIN(paid) FROM 'section.csv';
--> 0.0
--? title
--< escaped.json: {"d\u00e9": [{"a": 1}]}
SELECT a FROM 'escaped.json' /*+ OPTIONS('json.rows' = '$.dé') */;
--> 1
--< pages.json: {"data": [{"n": 1}]}
--< pages.json: {"error":
--< pages.json:   "busy"}
SELECT n FROM 'pages.json' /*+ OPTIONS('json.rows' = '$.data') */;
--! the document that starts on line 2

-- A row that is like the header is written so that it is read back.
COPY (SELECT * FROM (VALUES ('x', 'y'), ('a', 'b')) t(a, b)) TO 'like_header.csv';
--.
SELECT b FROM 'like_header.csv';
--> y
--> b
COPY (SELECT 1 AS n) TO 'sheet.csv' WITH (FORMAT excel);
--! --format excel
