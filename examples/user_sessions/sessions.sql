CREATE STREAM page_views (
  user_id BIGINT, page STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'page_views.csv');

CREATE MATERIALIZED VIEW visits AS
SELECT user_id, window_start, window_end, COUNT(DISTINCT page) AS pages,
       COUNT(*) FILTER (WHERE page = '/checkout') > 0 AS bought
FROM page_views
GROUP BY user_id, SESSION(ts, INTERVAL '30' MINUTE)
ALLOWED LATENESS INTERVAL '1' HOUR;

SELECT * FROM visits ORDER BY user_id, window_start;
