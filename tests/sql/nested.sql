-- Arrays, maps and JSON are values like any other: they are stored, compared, grouped and joined.
CREATE STREAM o (id INT, ts TIMESTAMP(3), tags STRING[], items ARRAY<ROW<sku STRING, qty INT, price DECIMAL(9, 2)>>,
  props MAP<STRING, STRING>, doc JSON, WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW sold AS
SELECT window_start, sku, SUM(qty * price) AS revenue FROM o, UNNEST(items) AS i GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), sku;
CREATE MATERIALIZED VIEW by_tags AS SELECT tags, ARRAY_AGG(id ORDER BY id DESC) AS ids FROM o GROUP BY tags;
CREATE MATERIALIZED VIEW twins AS SELECT a.id AS one, b.id AS other FROM o a JOIN o b ON a.props = b.props AND a.doc = b.doc AND a.id < b.id;
--< o.jsonl: {"id":1,"ts":"2025-01-01 00:00:01","tags":["a","b","a"],"items":[{"sku":"x","qty":2,"price":1.5},{"price":10.25,"QTY":1,"sku":"y"}],"props":{"n":2,"k":"v"},"doc":{"b":1.10,"a":[1,{"z":null}]}}
--< o.jsonl: {"id":2,"ts":"2025-01-01 00:00:02","tags":[],"items":[],"props":{},"doc":"text"}
--< o.jsonl: {"id":3,"ts":"2025-01-01 00:01:02","items":[{"sku":"x","qty":5},null],"doc":12345678901234567890123}
COPY o FROM 'o.jsonl';
--? this join keeps all rows
INSERT INTO o VALUES (4, '2025-01-01 00:05:00', ARRAY['a', 'b', 'a'], NULL, MAP['k', 'v', 'n', '2'], '{"a": [1, {"z": null}], "b": 1.10}');
SELECT * FROM sold;
--> 2025-01-01T00:00:00.000Z,x,3.00
--> 2025-01-01T00:00:00.000Z,y,10.25
--> 2025-01-01T00:01:00.000Z,x,
--> 2025-01-01T00:01:00.000Z,,
SELECT * FROM by_tags ORDER BY tags;
--> ,[3]
--> [],[2]
--> "[""a"",""b"",""a""]","[4,1]"
SELECT * FROM twins;
--> 1,4
SELECT doc FROM o WHERE id < 4;
--> "{""a"":[1,{""z"":null}],""b"":1.10}"
--> """text"""
--> 12345678901234567890123
SELECT id FROM o ORDER BY doc;
--! JSON has no order

-- Arrays count from 1, and the arrays of JSON from 0. What is missing is NULL.
SELECT id, tags[2], tags[0], tags[9], items[2].sku, props['k'], props.n, doc->'a'->>0, doc->'a'->(-1), doc->>'b' FROM o WHERE id < 4;
--> 1,b,,,y,v,2,1,"{""z"":null}",1.10
--> 2,,,,,,,,,
--> 3,,,,,,,,,
SELECT tags['a'] FROM o;
--! an ARRAY and a whole number
SELECT 1 = ANY(ARRAY[1, NULL]), 2 = ANY(ARRAY[1, NULL]), 2 = ANY(ARRAY[1]), 2 > ALL(ARRAY[0, 1]), NULL = ANY(CAST('[]' AS INT[]));
--> true,,false,true,false
SELECT ARRAY[1, 'a'];
--! values of one kind

SELECT id, i.* FROM o CROSS JOIN UNNEST(items) WITH ORDINALITY AS i WHERE id = 3;
--> 3,x,5,,1
--> 3,,,,2
SELECT id, k, v FROM o LEFT JOIN LATERAL UNNEST(props) AS p (k, v) ON TRUE WHERE id < 4;
--> 1,k,v
--> 1,n,2
--> 2,,
--> 3,,
SELECT x FROM UNNEST(ARRAY[ARRAY[1, 2], ARRAY[3]]) AS a (inner_array), UNNEST(inner_array) AS b (x);
--> 1
--> 2
--> 3
SELECT id, (SELECT SUM(qty) FROM UNNEST(items)) FROM o WHERE EXISTS (SELECT 1 FROM UNNEST(o.items) i WHERE i.sku = 'x');
--> 1,3
--> 3,5
SELECT id, UNNEST(tags) FROM o WHERE id = 1;
--> 1,a
--> 1,b
--> 1,a
SELECT UNNEST(ARRAY[1, 2]), UNNEST(ARRAY[3]);
--> 1,3
--> 2,
SELECT ARRAY(SELECT sku FROM UNNEST(items) ORDER BY price DESC), ARRAY(SELECT 1 WHERE FALSE) FROM o WHERE id = 1;
--> "[""y"",""x""]",[]

SELECT CARDINALITY(a), ARRAY_CONTAINS(a, 2), ARRAY_POSITION(a, 1), ARRAY_JOIN(ARRAY_DISTINCT(a), '-'), ARRAY_SLICE(a, 2, 3), a[4:], ARRAY_SORT(a) || ARRAY[0]
FROM (VALUES (ARRAY[3, 1, -2, 3])) AS t (a);
--> 4,false,2,3-1--2,"[1,-2]",[3],"[-2,1,3,3,0]"
SELECT SPLIT('a,,b', ','), MAP_KEYS(m), MAP_VALUES(m) FROM (VALUES (STR_TO_MAP('b=2,a=1'))) AS t (m);
--> "[""a"","""",""b""]","[""a"",""b""]","[""1"",""2""]"
SELECT JSON_OBJECT('b' VALUE ARRAY[1], 'a' VALUE NULL), JSON_ARRAY(1, NULL, 'x'), JSON_OBJECTAGG(KEY k VALUE v) FROM (VALUES ('q', 1), ('p', 2)) AS t (k, v);
--> "{""a"":null,""b"":[1]}","[1,""x""]","{""p"":2,""q"":1}"
SELECT JSON_VALUE(doc, '$.b'), JSON_VALUE(items, '$[1].sku'), JSON_EXISTS(props, '$.k') FROM o WHERE id = 1;
--> 1.10,y,true

-- Text is read as JSON, or as PostgreSQL writes an array.
SELECT CAST('[1, "2"]' AS INT[]), '{{1, 2},{NULL}}'::int[][], '{ a b ,"NULL","q\"",""}'::text[], '{}'::int[], TRY_CAST('{1,' AS INT[]);
--> "[1,2]","[[1,2],[null]]","[""a b"",""NULL"",""q\"""",""""]",[],
SELECT CAST(CAST('{"a": [1]}' AS JSON) AS MAP<STRING, DOUBLE[]>), CAST(CAST('{"X": "7"}' AS JSON) AS ROW<x INT>).x, CAST(ARRAY[1.5] AS JSON);
--> "{""a"":[1.0]}",7,[1.5]
--< arrays.csv: id,a
--< arrays.csv: 1,"[1,2]"
--< arrays.csv: 2,"{3,NULL}"
--< arrays.csv: 3,"[1,""x""]"
CREATE STREAM arrays (id INT, a INT[]) WITH ('connector' = 'filesystem', 'path' = 'arrays.csv', 'on-error' = 'skip');
SELECT * FROM arrays;
--> 1,"[1,2]"
--> 2,"[3,null]"
--? has "x"

-- When a row changes, its old elements go.
CREATE TABLE carts (path INT[] PRIMARY KEY, products STRING[]);
CREATE MATERIALIZED VIEW wanted AS SELECT product, COUNT(*), ARRAY_AGG(path ORDER BY path) FROM carts, UNNEST(products) AS p (product) GROUP BY product;
INSERT INTO carts VALUES (ARRAY[1], ARRAY['tea', 'cup', 'tea']), (ARRAY[1, 0], ARRAY['tea', 'pot']), (ARRAY[2], ARRAY['cup']);
--.
INSERT INTO carts VALUES (ARRAY[1], ARRAY['tea']);
DELETE FROM carts WHERE path = ARRAY[2];
SELECT * FROM wanted;
--> tea,2,"[[1],[1,0]]"
--> pot,1,"[[1,0]]"

-- Names may differ only in letter case, and must then be spelt exactly.
--< trades.jsonl: {"e": "trade", "E": 5, "px": [1, 2.5], "any": 1, "legs": [{"m": true, "M": 1}]}
--< trades.jsonl: {"E": 6, "e": "quote", "px": [], "any": [2]}
DESCRIBE 'trades.jsonl';
--> e,STRING,
--> E,BIGINT,
--> px,ARRAY<DOUBLE>,
--> any,JSON,
--> legs,"ARRAY<ROW<m BOOLEAN, M BIGINT>>",
--? two columns
SELECT e, E, PX[2], legs[1].M FROM 'trades.jsonl';
--> trade,5,2.5,1
--> quote,6,,
--? two columns
