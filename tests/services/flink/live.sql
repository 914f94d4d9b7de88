-- Files appear while this runs. No row is late, however the readers share them.
CREATE STREAM clicks (id BIGINT, ad STRING, cost DECIMAL(10, 2), ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR)
  WITH ('connector' = 'filesystem', 'path' = 'clicks', 'format' = 'json', 'source.monitor-interval' = '200 ms', 'scan.watermark.idle-timeout' = '2 s');
CREATE STREAM sales (click BIGINT, price INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR)
  WITH ('connector' = 'filesystem', 'path' = 'sales', 'format' = 'json', 'source.monitor-interval' = '200 ms', 'scan.watermark.idle-timeout' = '2 s');

CREATE MATERIALIZED VIEW tumbling AS
SELECT window_start, ad, COUNT(*) AS n, SUM(cost) AS cost FROM clicks WHERE id >= 0 GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad;

CREATE MATERIALIZED VIEW hopping AS
SELECT window_end, COUNT(DISTINCT ad) AS ads, AVG(id) AS mean FROM clicks WHERE id >= 0 GROUP BY HOP(ts, INTERVAL '30' SECOND, INTERVAL '2' MINUTE);

CREATE MATERIALIZED VIEW sessions AS
SELECT window_start, window_end, ad, COUNT(*) AS n FROM clicks WHERE id >= 0 GROUP BY SESSION(ts, INTERVAL '10' SECOND), ad;

-- Ads enter and leave this all the time.
CREATE MATERIALIZED VIEW leaders AS
SELECT ad, cost FROM (SELECT ad, SUM(cost) AS cost FROM clicks WHERE id >= 0 GROUP BY ad) ORDER BY cost DESC LIMIT 3;

CREATE MATERIALIZED VIEW sold AS
SELECT c.ad, c.id, s.price FROM clicks c JOIN sales s ON c.id = s.click AND s.ts BETWEEN c.ts AND c.ts + INTERVAL '20' SECOND WHERE c.id >= 0;

CREATE SINK tumbling_db FROM tumbling WITH ('connector' = 'sqlite', 'path' = 'out.db', 'table-name' = 'tumbling');
CREATE SINK hopping_db FROM hopping WITH ('connector' = 'sqlite', 'path' = 'out.db', 'table-name' = 'hopping');
CREATE SINK sessions_db FROM sessions WITH ('connector' = 'sqlite', 'path' = 'out.db', 'table-name' = 'sessions');
CREATE SINK leaders_db FROM leaders WITH ('connector' = 'sqlite', 'path' = 'out.db', 'table-name' = 'leaders');
CREATE SINK sold_db FROM sold WITH ('connector' = 'sqlite', 'path' = 'out.db', 'table-name' = 'sold');
CREATE SINK tumbling_csv FROM tumbling WITH ('connector' = 'filesystem', 'path' = 'out.csv');
