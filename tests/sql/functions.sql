-- The values are those that Flink 2.2 gives.
SELECT MD5('weir'), SHA1('weir'), SHA2('weir', 224), SHA256('é');
--> 57c6838eabf401f73f6dd50093408e33,73359e52b959cf85f75158a9bf78501ee2c9f529,53d24f46f7e89becb4b88303bcc754472c4e2b62e6d7ba144fa7744d,4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c
SELECT HEX('aé'), ELT(2, 'a', 'b'), ELT(3, 'a', 'b'), IS_ALPHA('aé'), IS_ALPHA('a1'), IS_ALPHA('');
--> 61C3A9,b,,true,false,false
SELECT 'abc' SIMILAR TO '(a|x)_c%', 'abc' SIMILAR TO 'a.c', 'abc' NOT SIMILAR TO 'b', 'a%' SIMILAR TO 'a!%' ESCAPE '!', 'b7' SIMILAR TO '[a-c][0-9]+';
--> true,true,true,true,true
SELECT 2 BETWEEN SYMMETRIC 3 AND 1, 4 BETWEEN SYMMETRIC 3 AND 1, CASE 2 WHEN 1, 2 THEN 'low' ELSE 'high' END;
--> true,false,low
SELECT CAST('abcdef' AS VARCHAR(3)), CAST('a' AS CHAR(3)) || '|', CAST(12345 AS VARCHAR(9));
--> abc,a  |,12345
SELECT DATE '2025-01-31' + INTERVAL '1' DAY, DATE '2025-01-31' + INTERVAL '1' MONTH, TIMESTAMPADD(WEEK, 1, DATE '2025-01-31'), FLOOR(DATE '2025-01-31' TO MONTH), TIMESTAMPADD(HOUR, 1, DATE '2025-01-31'), CAST(DATE '2025-01-31' AS TIMESTAMP(3)) + INTERVAL '1' DAY;
--> 2025-02-01,2025-02-28,2025-02-07,2025-01-01,2025-01-31T01:00:00.000Z,2025-02-01T00:00:00.000Z
SELECT ABS(-3), ABS(-2.50), SIGN(-7), MOD(-7, 3), POWER(2, 10), SQRT(16), EXP(0), LN(1), LOG2(8), LOG10(1000),
  LOG(2, 32);
--> 3,2.50,-1,-1,1024.0,4.0,1.0,0.0,3.0,3.0,5.0
SELECT ROUND(2.5), ROUND(-2.5), ROUND(1234.567, 2), ROUND(1250, -2), TRUNCATE(-1.999, 1), FLOOR(-1.5), CEIL(-1.5),
  CEILING(1.01), ROUND(CAST(2.675 AS DOUBLE), 2);
--> 3,-3,1234.57,1300,-1.9,-2,-1,2,2.68
SELECT BIN(5), HEX(255), DEGREES(PI()), ROUND(RADIANS(180), 4), SIN(0), COS(0), ROUND(ATAN2(1, 1), 4),
  ROUND(TANH(1), 4), ROUND(E(), 4);
--> 101,FF,180.0,3.1416,0.0,1.0,0.7854,0.7616,2.7183
SELECT UPPER('héllo'), LOWER('ÉCOLE'), CHAR_LENGTH('héllo'), CHARACTER_LENGTH(''), INITCAP('the QUICK fox'),
  REVERSE('abé'), REPEAT('ab', 3), REPEAT('ab', -1);
--> HÉLLO,école,5,0,The Quick Fox,éba,ababab,""
SELECT SUBSTRING('héllo' FROM 2 FOR 3), SUBSTRING('hello', 3), SUBSTR('hello', -3, 2), SUBSTR('hello', 0, 2),
  SUBSTR('hello', 9), LEFT('hello', 2), RIGHT('hello', 2), LEFT('hello', -1);
--> éll,llo,ll,he,"",he,lo,""
SELECT TRIM('  a  '), TRIM(BOTH 'x' FROM 'xxaxx'), TRIM(LEADING 'x' FROM 'xxaxx'), TRIM(TRAILING 'x' FROM 'xxaxx'),
  LTRIM('  a '), RTRIM(' a  '), BTRIM('xyaxy', 'yx');
--> a,a,axx,xxa,a , a,a
SELECT POSITION('l' IN 'hello'), POSITION('z' IN 'hello'), LOCATE('l', 'hello', 4), INSTR('hello', 'lo'),
  REPLACE('banana', 'an', 'o'), OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR 3), TRANSLATE('banana', 'an', 'o');
--> 3,0,4,4,booa,aXYef,booo
SELECT LPAD('7', 3, '0'), LPAD('hello', 2, '0'), RPAD('a', 4, 'xy'), ASCII('A'), CHR(97), STARTSWITH('hello', 'he'),
  ENDSWITH('hello', 'he');
--> 007,he,axyx,65,a,true,false
SELECT CONCAT('a', 'b', 'c'), CONCAT('a', CAST(NULL AS STRING)), CONCAT_WS('-', 'a', CAST(NULL AS STRING), 'c'),
  SPLIT_INDEX('a/b/c', '/', 1), SPLIT_INDEX('a/b/c', '/', 3), SPLIT_INDEX('a//c', '/', 1), TO_BASE64('weir'),
  FROM_BASE64('d2Vpcg==');
--> abc,,a-c,b,,"",d2Vpcg==,weir
SELECT REGEXP('abc123', '[0-9]+'), REGEXP_EXTRACT('k=v&x=y', 'x=(\w)', 1), REGEXP_EXTRACT('abc', '[0-9]', 0),
  REGEXP_REPLACE('a1b22', '[0-9]+', '#'), REGEXP_COUNT('a1b22', '[0-9]'), REGEXP_INSTR('ab1', '[0-9]'),
  REGEXP_SUBSTR('ab12c', '[0-9]+');
--> true,y,,a#b#,3,3,12
SELECT PARSE_URL('https://u@example.com:8/a/b?x=1&y=2#top', 'HOST'),
  PARSE_URL('https://example.com/a/b?x=1&y=2#top', 'PATH'), PARSE_URL('https://example.com/a?x=1&y=2', 'QUERY', 'y'),
  PARSE_URL('https://example.com/a', 'QUERY'), PARSE_URL('https://example.com/a?x=1#top', 'REF'),
  PARSE_URL('https://example.com/a?x=1', 'FILE'), PARSE_URL('https://u@example.com:8/', 'AUTHORITY'),
  PARSE_URL('nonsense', 'HOST'), URL_ENCODE('a b&é'), URL_DECODE('a+b%26');
--> example.com,/a/b,2,,top,/a?x=1,u@example.com:8,,a+b%26%C3%A9,a b&
SELECT JSON_VALUE('{"a":{"b":[1,"two"]}}', '$.a.b[1]'), JSON_VALUE('{"a":1.5}', '$.a'),
  JSON_VALUE('{"a":true}', '$.a'), JSON_VALUE('{"a":[1]}', '$.a'), JSON_VALUE('{"a":1}', '$.b'),
  JSON_VALUE('nonsense', '$.a'), JSON_VALUE('{"a":7}', '$.a' RETURNING INTEGER) + 1, JSON_QUERY('{"a":[1, 2]}', '$.a'),
  JSON_EXISTS('{"a":1}', '$.a');
--> two,1.5,true,,,,8,"[1,2]",true
SELECT IF(1 > 2, 'a', 'b'), IFNULL(CAST(NULL AS INT), 3), GREATEST(1, 5, 3), LEAST(4, 2),
  GREATEST(1, CAST(NULL AS INT));
--> b,3,5,2,
CREATE VIEW moment AS SELECT TIMESTAMP '2021-01-03 14:05:06.789' AS t;
SELECT YEAR(t), QUARTER(t), MONTH(t), WEEK(t), DAYOFYEAR(t), DAYOFMONTH(t), DAYOFWEEK(t), HOUR(t), MINUTE(t),
  SECOND(t) FROM moment;
--> 2021,1,1,53,3,3,1,14,5,6
SELECT EXTRACT(YEAR FROM t), EXTRACT(DOW FROM t), EXTRACT(ISODOW FROM t), EXTRACT(ISOYEAR FROM t),
  EXTRACT(EPOCH FROM t), EXTRACT(MILLISECOND FROM t), EXTRACT(DECADE FROM t), EXTRACT(CENTURY FROM t) FROM moment;
--> 2021,1,7,2020,1609682706.789000,789,202,21
SELECT FLOOR(t TO HOUR), CEIL(t TO DAY), FLOOR(t TO WEEK), FLOOR(t TO MONTH), CEIL(t TO YEAR),
  FLOOR(t TO QUARTER) FROM moment;
--> 2021-01-03T14:00:00.000Z,2021-01-04T00:00:00.000Z,2021-01-03T00:00:00.000Z,2021-01-01T00:00:00.000Z,2022-01-01T00:00:00.000Z,2021-01-01T00:00:00.000Z
SELECT TIMESTAMPADD(DAY, 30, t), TIMESTAMPADD(MONTH, 1, TIMESTAMP '2024-01-31 00:00:00'),
  TIMESTAMPDIFF(MINUTE, t, TIMESTAMP '2021-01-03 00:00:00'), TIMESTAMPDIFF(MONTH, t, TIMESTAMP '2022-03-01 00:00:00'),
  TIMESTAMPDIFF(DAY, t, TIMESTAMP '2021-02-01 00:00:00') FROM moment;
--> 2021-02-02T14:05:06.789Z,2024-02-29T00:00:00.000Z,-845,13,28
SELECT DATE_FORMAT(t, 'yyyy-MM-dd HH:mm:ss.SSS'), DATE_FORMAT(t, 'dd MMM yy hh:mm a'), DATE_FORMAT(t, 'EEEE'),
  FROM_UNIXTIME(86400), FROM_UNIXTIME(86400, 'yyyy/MM/dd'), UNIX_TIMESTAMP('1970-01-02 00:00:00'),
  TO_TIMESTAMP('03.01.2021 14:05', 'dd.MM.yyyy HH:mm'), TO_DATE('2021-01-03'),
  CONVERT_TZ('2021-07-01 12:00:00', 'UTC', 'Europe/Berlin') FROM moment;
--> 2021-01-03 14:05:06.789,03 Jan 21 02:05 PM,Sunday,1970-01-02 00:00:00,1970/01/02,86400,2021-01-03T14:05:00.000Z,2021-01-03,2021-07-01 14:00:00
SELECT PRINTF('%s|%5s|%-5s|%.2s|%d|%05d|%+d|%,d|%X|%o|%%', 'a', 'é', 'b', 'xyz', 42, -42, 7, 1234567, 255, 8),
  PRINTF('%.2f|%8.3f|%f|%e|%,.2f|%.0f', 1.005e0, 2.5e0, 1e0, 12345.678e0, 1234567.891e0, 2.5e0), PRINTF('%2$s %1$s %s', 'a', 'b'),
  PRINTF('%s %d %b', CAST(NULL AS STRING), CAST(NULL AS INT), TRUE), PRINTF('%s %s', 1.50, 2e0), PRINTF('%d', 'x');
--> "a|    é|b    |xy|42|-0042|+7|1,234,567|FF|10|%","1.01|   2.500|1.000000|1.234568e+04|1,234,567.89|3",b a a,null null true,1.50 2.0,
--? CAST
SELECT JSON_VALUE('{}', '$.a' DEFAULT 'e' ON EMPTY DEFAULT 'r' ON ERROR), JSON_VALUE('x', 'lax $.a' DEFAULT 'e' ON EMPTY DEFAULT 'r' ON ERROR),
  JSON_VALUE('{"a":1}', '$.a' NULL ON EMPTY DEFAULT 'r' ON ERROR), JSON_VALUE('{}', '$.a' DEFAULT 'e' ON EMPTY),
  JSON_VALUE(CAST(NULL AS STRING), '$.a' DEFAULT 'r' ON ERROR), JSON_VALUE('{}', '$.a' RETURNING INTEGER DEFAULT 5 ON ERROR) + 1;
--> r,e,1,,,6
SELECT TO_TIMESTAMP_LTZ('2023-01-01 00:00:00'), TO_TIMESTAMP_LTZ('01/02/2023 00:00:00', 'dd/MM/yyyy HH:mm:ss', 'Asia/Shanghai');
--> 2023-01-01T00:00:00.000Z,2023-01-31T16:00:00.000Z
SELECT TIMESTAMP '2020-01-01 00:00:00.000' + INTERVAL '1 02:03:04.5' DAY TO SECOND(3), TIMESTAMP '2020-01-01 00:00:00' + INTERVAL '-1:30' HOUR TO MINUTE,
  TIMESTAMP '2020-01-01 00:00:00' + INTERVAL '1-2' YEAR TO MONTH, TIMESTAMP '2020-01-01 00:00:00.000' + INTERVAL '90:05.25' MINUTE TO SECOND;
--> 2020-01-02T02:03:04.500Z,2019-12-31T22:30:00.000Z,2021-03-01T00:00:00.000Z,2020-01-01T01:30:05.250Z

-- Flink lacks these, or stops the job.
SELECT DATE_TRUNC('week', t), DATE_TRUNC('quarter', t), 'ÉCOLE' ILIKE 'éc%', TRY_CAST('x' AS INT) FROM moment;
--> 2020-12-28T00:00:00.000Z,2021-01-01T00:00:00.000Z,true,
SELECT ABS(-9223372036854775807 - 1), REPEAT('x', 1000000000), TIMESTAMPADD(YEAR, 1000000, t) FROM moment;
--> ,,
--? overflow
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT HOUR(TO_TIMESTAMP_LTZ(0, 3)), TIMESTAMPADD(DAY, 1, TIMESTAMP '2025-03-29 12:00:00');
--> 1,2025-03-30T12:00:00.000+02:00
SELECT TO_TIMESTAMP_LTZ('2023-01-01 00:00:00'), PRINTF('%.1f %f %.1f', 1.25, 1, 1e40);
--> 2023-01-01T01:00:00.000+01:00,1.3 1.000000 10000000000000000303786028427003666890752.0
SELECT PRINTF('%s %s', 'x');
--! more of them than there are values
SELECT PRINTF('50%');
--! unknown conversion
SELECT NOW() + INTERVAL '1:60' HOUR TO MINUTE;
--! not a valid interval
SELECT NOW() + INTERVAL '1 2' MONTH TO DAY;
--! not a valid interval
SELECT NOW() + INTERVAL '1' DAY TO SECOND;
--! not a valid interval
SELECT UPPER('a' DEFAULT 'b' ON ERROR);
--! but in JSON_VALUE
SELECT JSON_VALUE('{}', '$..a');
--! JSON path
SELECT PARSE_URL('x', 'HOTS');
--! did you mean "HOST"
SELECT DATE_FORMAT(TO_TIMESTAMP_LTZ(s, 0), 'HH:mm XXX') FROM (VALUES (1761438600), (1761438659), (1761438660), (1761442260)) AS t (s);
--> 02:30 +02:00
--> 02:30 +02:00
--> 02:31 +02:00
--> 02:31 +01:00
SELECT 'n=' || 1, IS_DIGIT('007'), IS_DIGIT('-1'), IS_DECIMAL('-1.5e3'), IS_DECIMAL('1x');
--> n=1,true,false,true,false

SET 'table.local-time-zone' = 'UTC';
SELECT PRINTF('%b %b %b', FALSE, TRUE, CAST(NULL AS BOOLEAN));
--> false true false
SELECT JSON_VALUE('{"a":1}', '$.a' DEFAULT NULL ON ERROR), JSON_VALUE('{"a":1}', '$.b' DEFAULT NULL ON ERROR) IS NULL;
--> 1,true
SELECT TO_TIMESTAMP_LTZ(1.001, 0), TO_TIMESTAMP_LTZ(1080000000.001, 0), TO_TIMESTAMP_LTZ(-1.001, 0), TO_TIMESTAMP_LTZ(0.0009, 0);
--> 1970-01-01T00:00:01.001Z,2004-03-23T00:00:00.001Z,1969-12-31T23:59:58.999Z,1970-01-01T00:00:00.000Z
SELECT DATE_FORMAT(TIMESTAMP '2025-03-04 05:06:07', '%-d.%-m.%y %-H:%M');
--> 4.3.25 5:06
SELECT DATE_FORMAT(TIMESTAMP '2025-03-04 05:06:07', 'DDD');
--! the day of the year
SELECT COUNT(DATE_FORMAT(ts, 'q' || 'q')) FROM (VALUES (TIMESTAMP '2025-03-04 05:06:07'), (TIMESTAMP '2025-03-04 05:06:08')) t (ts);
--> 0
--? 2 values became NULL
SELECT s || s IS NULL, CONCAT(s, s) IS NULL, CONCAT_WS(s, s, '') IS NULL, URL_ENCODE(s) IS NULL FROM (SELECT REPEAT('%', 9000000) AS s);
--> true,true,true,true
--? overflow
SELECT "||"('a');
--! two values
SELECT UNHEX('41');
--! UNHEX, which needs BYTES, is not supported
SELECT CURRENT_WATERMARK(TIMESTAMP '2025-03-04 05:06:07');
--! the event time of a stream's own rows
