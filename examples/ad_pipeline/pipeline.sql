CREATE STREAM clicks (
  click_id STRING, ad_id BIGINT, cost DECIMAL(10, 4), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '3' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = 'clicks', 'properties.bootstrap.servers' = '${KAFKA}',
  'dedup.key' = 'click_id', 'dedup.retention' = '15 min'
);

CREATE MATERIALIZED VIEW spend AS
SELECT window_start, ad_id, COUNT(*) AS clicks, SUM(cost) AS cost
FROM clicks
GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), ad_id
ALLOWED LATENESS INTERVAL '10' MINUTE
EMIT CHANGES;

-- After a restore, the stores are ahead of the view until it has read Kafka again. With 'keep', the sinks go on by
-- themselves and delete nothing.

-- For reports: SELECT … FROM spend FINAL WHERE _deleted = 0
CREATE SINK spend_history FROM spend WITH (
  'connector' = 'clickhouse', 'url' = '${CLICKHOUSE_URL}', 'password' = '${CLICKHOUSE_PASSWORD}', 'table-name' = 'spend',
  'existing-rows' = 'keep'
);

-- For an ad server: HGETALL spend:2025-06-01T12:00:00.000Z:7
CREATE SINK spend_now FROM spend WITH (
  'connector' = 'redis', 'url' = '${REDIS_URL}', 'password' = '${REDIS_PASSWORD}', 'key-prefix' = 'spend:', 'ttl' = '1 d',
  'existing-rows' = 'keep'
);
