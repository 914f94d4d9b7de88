CREATE STREAM payments (
  card BIGINT, amount DECIMAL(10, 2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'payments.csv');

CREATE MATERIALIZED VIEW alerts AS
SELECT * FROM payments MATCH_RECOGNIZE (
  PARTITION BY card ORDER BY ts
  MEASURES FIRST(Probe.ts) AS began, COUNT(Probe.*) AS probes, Large.amount AS amount
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (Probe{2,} Large) WITHIN INTERVAL '10' MINUTE
  DEFINE Probe AS amount < 2, Large AS amount > 500
);

SELECT * FROM alerts;
