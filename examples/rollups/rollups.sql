CREATE STREAM sales (
  amount DECIMAL(10,2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'sales.csv');

CREATE MATERIALIZED VIEW minutes WITH ('retention' = '2 d') AS
SELECT window_time, SUM(amount) AS total
FROM sales
GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)
ALLOWED LATENESS INTERVAL '2' HOUR;

CREATE MATERIALIZED VIEW hours WITH ('retention' = '90 d') AS
SELECT window_start, window_time, SUM(total) AS total, MAX(total) AS best_minute
FROM minutes
GROUP BY TUMBLE(window_time, INTERVAL '1' HOUR);

CREATE MATERIALIZED VIEW days AS
SELECT window_start, SUM(total) AS total, MAX(best_minute) AS best_minute, MAX(total) AS best_hour
FROM hours
GROUP BY TUMBLE(window_time, INTERVAL '1' DAY);

SELECT * FROM days ORDER BY window_start;
