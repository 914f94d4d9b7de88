CREATE STREAM clicks (
  click_id STRING, ad_id BIGINT, cost DECIMAL(10,4), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('dedup.key' = 'click_id', 'dedup.retention' = '15 min');

-- The windows are short so that you can watch them close.
CREATE MATERIALIZED VIEW spend AS
SELECT window_start, ad_id, COUNT(*) AS clicks, SUM(cost) AS cost
FROM clicks
GROUP BY TUMBLE(ts, INTERVAL '2' SECOND), ad_id;

CREATE SINK spend_db FROM spend WITH ('connector' = 'sqlite', 'path' = 'ads.db', 'table-name' = 'spend');
