-- The test's clock starts at 2026-01-01 00:00:00.
-- Under a condition on NOW(), a view orders rows as a SELECT does. Each pair below is a view and then its query.
CREATE STREAM s (k INT, v STRING, ts TIMESTAMP(3), pt AS PROCTIME());
INSERT INTO s VALUES (1, 'b', '2025-12-31 23:10:00'), (1, 'c', '2025-12-31 23:50:00'), (1, 'a', '2025-12-31 23:50:00');
CREATE MATERIALIZED VIEW lists AS SELECT STRING_AGG(v, ''), ANY_VALUE(v), MODE(v), ARG_MAX(v, k), LAST_VALUE(v) FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
SELECT * FROM lists; SELECT STRING_AGG(v, ''), ANY_VALUE(v), MODE(v), ARG_MAX(v, k), LAST_VALUE(v) FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
--> bca,b,b,b,a
--> bca,b,b,b,a
CREATE MATERIALIZED VIEW firsts AS SELECT DISTINCT ON (k) v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
SELECT * FROM firsts; SELECT DISTINCT ON (k) v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR;
--> b
--> b
CREATE MATERIALIZED VIEW limited AS SELECT v FROM (SELECT k, v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR) LIMIT 1;
SELECT * FROM limited; SELECT v FROM (SELECT k, v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR) LIMIT 1;
--> b
--> b
CREATE MATERIALIZED VIEW latest AS SELECT v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR ORDER BY pt DESC LIMIT 1;
SELECT * FROM latest; SELECT v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR ORDER BY pt DESC LIMIT 1;
--> a
--> a
CREATE MATERIALIZED VIEW lagged AS SELECT v, LAG(v) OVER (ORDER BY k) FROM s WHERE ts < NOW();
--? keeps all
SELECT * FROM lagged; SELECT v, LAG(v) OVER (ORDER BY k) FROM s WHERE ts < NOW();
--> b,
--> c,b
--> a,c
--> b,
--> c,b
--> a,c
CREATE MATERIALIZED VIEW unnested AS SELECT STRING_AGG(v || x, '') FROM (SELECT * FROM s WHERE ts > NOW() - INTERVAL '1' HOUR), UNNEST(ARRAY['2', '1']) u(x);
SELECT * FROM unnested; SELECT STRING_AGG(v || x, '') FROM (SELECT * FROM s WHERE ts > NOW() - INTERVAL '1' HOUR), UNNEST(ARRAY['2', '1']) u(x);
--> b2b1c2c1a2a1
--> b2b1c2c1a2a1
CREATE MATERIALIZED VIEW paired AS SELECT STRING_AGG(v, '') FROM s JOIN (VALUES (1)) d(k) USING (k) WHERE ts > NOW() - INTERVAL '1' HOUR;
--? keeps all
SELECT * FROM paired; SELECT STRING_AGG(v, '') FROM s JOIN (VALUES (1)) d(k) USING (k) WHERE ts > NOW() - INTERVAL '1' HOUR;
--> bca
--> bca
CREATE MATERIALIZED VIEW chosen AS SELECT STRING_AGG(v, '') FROM s WHERE ts > NOW() - INTERVAL '1' HOUR OR ts < NOW() - INTERVAL '2' HOUR;
--? keeps all
SELECT * FROM chosen; SELECT STRING_AGG(v, '') FROM s WHERE ts > NOW() - INTERVAL '1' HOUR OR ts < NOW() - INTERVAL '2' HOUR;
--> bca
--> bca
CREATE MATERIALIZED VIEW united AS SELECT STRING_AGG(v, '') FROM (SELECT v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR UNION ALL SELECT v FROM s);
SELECT * FROM united; SELECT STRING_AGG(v, '') FROM (SELECT v FROM s WHERE ts > NOW() - INTERVAL '1' HOUR UNION ALL SELECT v FROM s);
--> bcabca
--> bcabca
--+ 20 min
SELECT * FROM lists; SELECT * FROM firsts; SELECT * FROM chosen;
--> ca,c,c,c,a
--> c
--> ca
--+ 1 h
SELECT * FROM chosen;
--> b

-- Event time outlasts a projection and a join.
CREATE STREAM e (k INT, v STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);
INSERT INTO e VALUES (1, 'a', '2024-01-01 00:00:03'), (1, 'c', '2024-01-01 00:00:01'), (1, 'b', '2024-01-01 00:00:02');
CREATE MATERIALIZED VIEW projected AS WITH x AS (SELECT k, v FROM e) SELECT LAST_VALUE(v), LISTAGG(v, '') FROM (SELECT v FROM x WHERE k = 1);
SELECT * FROM projected; WITH x AS (SELECT k, v FROM e) SELECT LAST_VALUE(v), LISTAGG(v, '') FROM (SELECT v FROM x WHERE k = 1);
--> a,cba
--> a,cba
CREATE MATERIALIZED VIEW joined AS SELECT LISTAGG(v, '') FROM (VALUES (1)) d(k) JOIN e USING (k);
--? keeps all
SELECT * FROM joined; SELECT LISTAGG(v, '') FROM (VALUES (1)) d(k) JOIN e USING (k);
--> cba
--> cba
CREATE MATERIALIZED VIEW whole AS SELECT DISTINCT LISTAGG(v, '') OVER () FROM (SELECT v FROM e);
--? keeps all
SELECT * FROM whole; SELECT DISTINCT LISTAGG(v, '') OVER () FROM (SELECT v FROM e);
--> cba
--> cba
CREATE MATERIALIZED VIEW top AS SELECT LISTAGG(v, '') FROM (SELECT v FROM e ORDER BY v, ts LIMIT 2);
SELECT * FROM top; SELECT LISTAGG(v, '') FROM (SELECT v FROM e ORDER BY v, ts LIMIT 2);
--> ba
--> ba
