CREATE STREAM requests (
  ts TIMESTAMP(3), url STRING, status INT, ms INT,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'requests.csv');

CREATE MATERIALIZED VIEW health AS
SELECT window_start, COUNT(*) AS requests,
       COALESCE(ROUND(100e0 * COUNT(*) FILTER (WHERE status >= 500) / NULLIF(COUNT(*), 0), 1), 0) AS error_percent,
       ROUND(PERCENTILE(ms, 0.95)) AS p95_ms
FROM requests
GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE) FILL;

CREATE MATERIALIZED VIEW top_pages AS
SELECT window_start, PARSE_URL(url, 'PATH') AS page, COUNT(*) AS requests,
       ROW_NUMBER() OVER (PARTITION BY window_start ORDER BY COUNT(*) DESC) AS place
FROM requests
GROUP BY TUMBLE(ts, INTERVAL '5' MINUTE), page
QUALIFY place <= 2;

SELECT * FROM health ORDER BY window_start;
SELECT place, page, requests FROM top_pages ORDER BY window_start, place;
