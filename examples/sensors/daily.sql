SET 'table.local-time-zone' = 'Europe/Berlin';

CREATE STREAM readings (
  sensor STRING, celsius DOUBLE, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'readings', 'on-error' = 'skip');

SELECT sensor, window_start, window_end, COUNT(*) AS readings, AVG(celsius) AS mean
FROM readings
GROUP BY TUMBLE(ts, INTERVAL '1' DAY), sensor
ORDER BY sensor, window_start;

SELECT line, raw FROM sys.rejected;
