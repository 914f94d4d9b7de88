CREATE STREAM trades (
  symbol STRING, price DECIMAL(10, 2), shares INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'trades.csv');

CREATE STREAM quotes (
  symbol STRING, bid DECIMAL(10, 2), ask DECIMAL(10, 2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'quotes.csv');

CREATE MATERIALIZED VIEW candles AS
SELECT symbol, window_start, FIRST_VALUE(price) AS open, MAX(price) AS high, MIN(price) AS low,
       LAST_VALUE(price) AS close, SUM(shares) AS volume
FROM trades
GROUP BY symbol, TUMBLE(ts, INTERVAL '1' MINUTE);

CREATE MATERIALIZED VIEW priced AS
SELECT t.symbol, t.ts, price, bid, ask,
       CASE WHEN price >= ask THEN 'buy' WHEN price <= bid THEN 'sell' ELSE 'between' END AS side
FROM trades t ASOF LEFT JOIN quotes q ON t.symbol = q.symbol AND t.ts >= q.ts;

SELECT * FROM candles ORDER BY symbol, window_start;
SELECT * FROM priced WHERE symbol = 'ACME' ORDER BY ts;
