-- Products keep up to 18 places, and quotients six more than the dividend.
SELECT CAST(0.00000012 AS DECIMAL(38,10)) * CAST(0.5 AS DECIMAL(38,10)), CAST(1 AS DECIMAL(38,4)) * CAST(0.001 AS DECIMAL(38,4)),
  CAST(0.00000001 AS DECIMAL(38,8)) / CAST(3 AS DECIMAL(38,8));
--> 0.000000060000000000,0.00100000,0.00000000333333
SELECT CAST(1e15 AS DECIMAL(38,10)) * CAST(1e15 AS DECIMAL(38,10));
--> 
--? overflow

SELECT EXTRACT(EPOCH FROM TIMESTAMP '1969-12-31 23:59:59.999999'), date_part('epoch', INTERVAL '1 hour 0.25 s'), to_timestamp(1.5);
--> -0.000001,3600.250000,1970-01-01T00:00:01.500Z

SELECT REGEXP_REPLACE('ab', '(a)(x)?', '[\1$2\3\\1\$1$0]'), REGEXP_REPLACE('aAa', 'a', '-', 'i'), REGEXP_REPLACE('aAa', 'a', '-', 'gi');
--> [a\3\1$1a]b,-Aa,---
SELECT JSON_VALUE('{"a": 1e400, "b": [1.10, "\ud83d!"]}', '$.a'), JSON_VALUE('{"a": 1e400, "b": [1.10, "\ud83d!"]}', '$.b[1]'),
  JSON_QUERY('{"b": [ 1.10 ]}', '$.b'), JSON_VALUE('-0.0', '$'), JSON_VALUE('{"a": 1x}', '$.a'), JSON_VALUE('{"a": 1,}', '$.a');
--> 1e400,�!,[1.10],-0.0,,
--< cut.jsonl: {"text": "a\ud83d", "whole": "\ud83d\ude00", "\ude00": 1, "plain": "\\ud83d"}
SELECT text, whole, plain FROM 'cut.jsonl';
--> a�,😀,\ud83d

CREATE STREAM nanos (t TIMESTAMP(7)) WITH ('dedup.key' = 't', 'dedup.retention' = '1 h');
--! BIGINT
CREATE STREAM nanos (t TIMESTAMP(9)); ALTER STREAM nanos SET ('dedup.key' = 't', 'dedup.retention' = '1 h');
--! "t" cannot be in a key

-- A plain table keeps its rows, and a stream does not.
CREATE TABLE kept (n INT); CREATE STREAM passing (n INT); INSERT INTO kept VALUES (1); INSERT INTO passing VALUES (2);
--+ 8 d
SELECT * FROM kept UNION ALL SELECT * FROM passing;
--> 1
--? trimmed

-- Event time orders rows, also through a view, and values order those that can change.
CREATE STREAM trades (price INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
CREATE MATERIALIZED VIEW passed AS SELECT * FROM trades;
CREATE MATERIALIZED VIEW ends AS SELECT FIRST_VALUE(price), LAST_VALUE(price), LISTAGG(price, ' '), ANY_VALUE(price), MODE(price),
  ARG_MAX(price, 0), STRING_AGG(price, ' ' ORDER BY price DESC) FROM trades;
CREATE MATERIALIZED VIEW counted AS SELECT STRING_AGG(price, ' '), ANY_VALUE(price), MODE(price), ARG_MAX(price, 0)
  FROM (SELECT price FROM trades GROUP BY price);
INSERT INTO trades VALUES (10, '2025-06-01 12:00:03'), (9, '2025-06-01 12:00:03'), (30, '2025-06-01 12:00:01');
SELECT * FROM ends; SELECT FIRST_VALUE(price), LAST_VALUE(price) FROM passed;
--> 30,9,30 10 9,30,30,30,30 10 9
--> 30,9
SELECT * FROM counted; SELECT STRING_AGG(price, ' '), ANY_VALUE(price), MODE(price), ARG_MAX(price, 0) FROM (SELECT price FROM trades GROUP BY price);
--> 9 10 30,9,9,9
--> 9 10 30,9,9,9
SELECT STRING_AGG(price, ' ') FROM (SELECT price FROM trades ORDER BY price % 7);
--> 9 30 10
SELECT MODE(g % 7 / 2) FROM generate_series(6, 1005) g;
--> 0
SELECT MEDIAN(price), PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY price DESC), PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY ts),
  REGR_SLOPE(2 * price + 1, price), REGR_INTERCEPT(2 * price + 1, price), CORR(-price, price), CORR(price, 1), COVAR_SAMP(price, NULL) FROM trades;
--> 10.0,20.0,2025-06-01T12:00:03.000Z,2.0,1.0,-1.0,,

SELECT strpos('héllo', 'l'), starts_with('ab', 'a'), 'Ab' ~ '^a', 'Ab' ~* '^a', 'Ab' !~ '^a', width_bucket(0.3, 0, 1, 10), E'\x41\'\u00e9\d';
--> 3,true,false,true,true,4,A'éd
SELECT (1, 2) < (1, 3), (1, NULL) = (2, 3), (1, 2) IN ((0, 0), (1, 2)), DATE '2024-03-01' - DATE '2024-02-01', DATE '2024-02-28' + 2;
--> true,false,true,29,2024-03-01
SELECT to_char(1234.5, '9G990D00'), to_char(-0.5, 'FM990.099'), to_char(12345, '999');
--> " 1,234.50",-0.5, ###

SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT t + INTERVAL '1' DAY, t + '24 hours'::interval, t - INTERVAL '-1 week', t + INTERVAL '1 day 1 hour', t + INTERVAL '1 month 1 day',
  t + 2 * INTERVAL '1' DAY, t + (1 || ' day')::interval FROM (SELECT TIMESTAMP '2025-03-29 12:00:00' AS t);
--> 2025-03-30T12:00:00.000+02:00,2025-03-30T13:00:00.000+02:00,2025-04-05T12:00:00.000+02:00,2025-03-30T13:00:00.000+02:00,2025-04-30T12:00:00.000+02:00,2025-03-31T12:00:00.000+02:00,2025-03-30T12:00:00.000+02:00
SELECT to_char(t, 'Dy FMDDth Mon YYYY HH12:MI:SS.MS am "Q"Q'), strftime(t, '%j %-d %H %z'), date_part('dow', t), time_bucket('1 week', t),
  time_bucket(INTERVAL '3' MONTH, t), date_bin('15 minutes', t, TIMESTAMP '2025-01-01 00:01:00'), HOUR(t AT TIME ZONE 'Asia/Tokyo'),
  date_trunc('day', t AT TIME ZONE 'Asia/Tokyo') AT TIME ZONE 'Asia/Tokyo' FROM (SELECT TIMESTAMP '2025-06-01 18:20:30.5' AS t);
--> Sun 1st Jun 2025 06:20:30.500 pm Q2,152 1 18 +0200,0,2025-05-26T00:00:00.000+02:00,2025-04-01T00:00:00.000+02:00,2025-06-01T18:16:00.000+02:00,1,2025-06-01T17:00:00.000+02:00

-- A watermark's day is 24 hours. An interval join's day is the clock's, even when that is 25 hours.
CREATE STREAM nights (ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' DAY);
INSERT INTO nights VALUES ('2024-10-26 12:00:00'), ('2024-10-27 12:00:00');
SELECT watermark FROM sys.streams WHERE name = 'nights';
--> 2024-10-26T13:00:00.000+02:00
SELECT COUNT(*) FROM nights a JOIN nights b ON b.ts > a.ts AND b.ts <= a.ts + INTERVAL '1' DAY;
--> 1
SELECT window_start FROM nights GROUP BY TUMBLE(ts, INTERVAL '1' WEEK); SELECT window_start FROM nights GROUP BY TUMBLE(ts, INTERVAL '7' DAY);
--> 2024-10-21T00:00:00.000+02:00
--> 2024-10-24T00:00:00.000+02:00

-- The values are PostgreSQL's.
SELECT 3 ISNULL, NULL ISNULL, 1 + 2 NOTNULL, 'a' || CAST(1 + 2 AS STRING), split_part('a,b,c', ',', -1), split_part('a,b', ',', -2), split_part('a', ',', -2);
--> false,true,true,a3,c,a,""
SELECT to_char(2.5, '.99'), to_char(0.5, 'FM.99'), strftime(DATE '0987-06-05', '%Y');
-->  .##,.5,0987
SET 'table.local-time-zone' = 'America/New_York';
SELECT TIMESTAMP '2024-03-09 12:00:00' + INTERVAL '1 day -1 hour', TIMESTAMP '2024-03-08 12:00:00' + INTERVAL '1 day 25 hours',
  TIMESTAMP '2024-01-01 12:00:00' AT TIME ZONE 'Asia/Tokyo' AT TIME ZONE 'Asia/Tokyo';
--> 2024-03-10T11:00:00.000-04:00,2024-03-10T14:00:00.000-04:00,2024-01-01T12:00:00.000-05:00
SET 'table.local-time-zone' = 'America/New_York';
SELECT EXTRACT(EPOCH FROM DATE '2024-01-31'), to_char(TIMESTAMP '2024-01-31 12:00:00', 'TZ');
--> 1706659200.000000,EST

-- A literal takes its meaning from what it is compared with.
CREATE VIEW readings (id, level) AS SELECT 3, CAST(38.4 AS FLOAT);
SELECT id FROM readings WHERE level = 38.4 AND level IN (1, 38.4) AND id = '3' AND id < '3.5';
--> 3
SELECT id FROM readings WHERE id = 'three';
--! cannot apply =
