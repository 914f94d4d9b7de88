-- 203.0.113.7 - - [01/Jun/2025:12:00:05 +0000] "GET /cart HTTP/1.1" 500 312 "-" "curl/8.5.0"
CREATE STREAM requests (
  line STRING,
  status AS CAST(REGEXP_EXTRACT(line, '" (\d{3}) ', 1) AS INT),
  ts AS CAST(REGEXP_EXTRACT(line, '\[([^]]+)\]', 1) AS TIMESTAMP(3)),
  WATERMARK FOR ts AS ts - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'access.log', 'format' = 'raw', 'source.monitor-interval' = '1 s');

CREATE MATERIALIZED VIEW errors_per_minute AS
SELECT window_start, COUNT(*) AS requests, COUNT(*) FILTER (WHERE status >= 500) AS errors
FROM requests
GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)
EMIT CHANGES;
