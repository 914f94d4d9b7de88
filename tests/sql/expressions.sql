SELECT 1 + 2 * 3, (1 + 2) * 3, 10 - 4 - 3, -2 * -3, 7 / 2, -7 / 2, 7 % 3, -7 % 3;
--> 7,9,3,6,3,-3,1,-1
SELECT 0.1 + 0.2, 1.50 * 2.0, 1e0 / 4, CAST(1 AS DOUBLE) + 1.5;
--> 0.3,3.000,0.25,2.5

-- Three-valued logic.
SELECT NULL AND FALSE, NULL AND TRUE, NULL OR TRUE, NULL OR FALSE, NOT NULL, NOT 1 = 2 AND 2 < 3;
--> false,,true,,,true
SELECT 1 IN (2, 1), 1 IN (2, NULL), 1 NOT IN (2, NULL), 1 NOT IN (2, 3), NULL IS NULL, 1 IS NOT NULL, NULL IS DISTINCT FROM NULL;
--> true,,,true,true,true,false
SELECT 2 BETWEEN 2 AND 3, 4 BETWEEN 2 AND 3, 4 NOT BETWEEN 2 AND 3, 1 BETWEEN 2 AND NULL, 1.0 = 1, 'b' > 'a';
--> true,false,true,false,true,true

SELECT 'weir' LIKE 'w%', 'weir' LIKE '_eir', 'weir' LIKE 'W%', 'é' LIKE '_', 'a.c' LIKE 'a.c', 'abc' LIKE 'a.c', '' LIKE '%', 'aab' LIKE '%ab';
--> true,true,false,true,true,false,true,true
SELECT '50%' LIKE '50!%' ESCAPE '!', '500' LIKE '50!%' ESCAPE '!', 'it''s' || ' fine', 'a' || NULL;
--> true,false,it's fine,

SELECT CASE WHEN 1 > 2 THEN 'a' WHEN NULL THEN 'b' ELSE 'c' END, CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, CASE WHEN FALSE THEN 1 END;
--> c,b,
SELECT COALESCE(NULL, 2, 3), NULLIF(1, 1), NULLIF(1, 2);
--> 2,,1
-- A branch that is not taken reports nothing.
SELECT CASE WHEN FALSE THEN 1 / 0 ELSE 5 END, COALESCE(5, 1 / 0);
--> 5,5

SELECT CAST('12' AS INT), CAST(1.005 AS DECIMAL(4,2)), CAST(-1.005 AS DECIMAL(4,2)), CAST(12 AS STRING), '7'::BIGINT, CAST('true' AS BOOLEAN), CAST(2.9 AS INT);
--> 12,1.01,-1.01,12,7,true,2
SELECT TIMESTAMP '2025-01-31 23:00:00' + INTERVAL '2' HOUR, TIMESTAMP '2025-01-31 00:00:00' + INTERVAL '1' MONTH, CAST(TIMESTAMP '2025-01-31 23:59:59' AS DATE);
--> 2025-02-01T01:00:00.000Z,2025-02-28T00:00:00.000Z,2025-01-31

-- A value that cannot be computed is NULL, and is reported.
SELECT 9223372036854775807 + 1, CAST(300 AS TINYINT);
--> ,
--? 2 values became NULL because of overflow
SELECT 1 / 0, CAST('x' AS INT), TRY_CAST('x' AS INT);
--> ,,
--? 1 value became NULL because of division by zero
--? 1 value became NULL because of a failed CAST

-- Decimals compare exactly, also where no one type holds both.
CREATE STREAM wide (large DECIMAL(38,0), fine DECIMAL(38,36));
INSERT INTO wide VALUES (100000000000000000000, 1.000000000000000000000000000000000001);
SELECT large > fine, -large < fine, large = fine, fine > 1, fine IN (1, 1000), fine BETWEEN -large AND large, COALESCE(large, fine) FROM wide;
--> true,true,false,true,false,true,100000000000000000000
SELECT CAST('NaN' AS DOUBLE) IS DISTINCT FROM CAST('NaN' AS DOUBLE);
--> false
