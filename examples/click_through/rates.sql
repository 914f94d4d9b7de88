CREATE STREAM impressions (
  id BIGINT, campaign BIGINT, ts TIMESTAMP(3), arrived AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'impressions.csv');

CREATE STREAM clicks (
  impression BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'clicks.csv');

CREATE TABLE campaigns (campaign BIGINT PRIMARY KEY, name STRING)
WITH ('connector' = 'filesystem', 'path' = 'campaigns.csv');

CREATE VIEW outcomes AS
SELECT i.id, name, i.ts, c.impression AS clicked
FROM impressions i
LEFT JOIN campaigns FOR SYSTEM_TIME AS OF i.arrived USING (campaign)
LEFT JOIN clicks c ON c.impression = i.id AND c.ts BETWEEN i.ts AND i.ts + INTERVAL '10' MINUTE;

CREATE MATERIALIZED VIEW rates AS
SELECT window_start, name, COUNT(DISTINCT id) AS shown, COUNT(DISTINCT clicked) AS clicked,
       ROUND(100e0 * COUNT(DISTINCT clicked) / COUNT(DISTINCT id), 1) AS percent
FROM outcomes
GROUP BY TUMBLE(ts, INTERVAL '1' HOUR), name;

SELECT * FROM rates ORDER BY window_start, name;
