-- Weir itself keeps one day of sales. The archive keeps them all, in a folder for each day.
CREATE STREAM sales (
  shop STRING,
  items ARRAY<ROW<product STRING, price DECIMAL(9, 2)>>,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('retention' = '1 d');

CREATE SINK archive AS SELECT *, CAST(ts AS DATE) AS day FROM sales
PARTITIONED BY (day) WITH (
  'connector' = 'filesystem',
  'path' = 'archive',
  'format' = 'parquet',
  -- This is short so that the example need not wait. A longer time makes fewer and larger files.
  'sink.rolling-policy.rollover-interval' = '100 ms'
);
