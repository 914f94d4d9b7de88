-- Ids are remembered for longer than a window stays open to corrections, so no retry is billed twice.
CREATE STREAM clicks (
  click_id STRING, ad_id BIGINT, cost DECIMAL(10,2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '3' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'clicks.jsonl', 'dedup.key' = 'click_id', 'dedup.retention' = '15 min');

CREATE MATERIALIZED VIEW billed AS
SELECT window_start, ad_id, COUNT(*) AS clicks, SUM(cost) AS cost
FROM clicks
GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id
ALLOWED LATENESS INTERVAL '10' MINUTE;

CREATE SINK invoices FROM billed WITH ('connector' = 'sqlite', 'path' = 'billing.db');

SELECT * FROM billed ORDER BY window_start;

-- What was billed, plus what came too late, is the batch answer.
SELECT SUM(cost) AS billed FROM billed;
SELECT click_id, cost AS too_late FROM LATE(billed);
SELECT SUM(cost) AS batch
FROM (SELECT SUM(cost) AS cost FROM clicks GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id ALLOWED LATENESS UNBOUNDED);
