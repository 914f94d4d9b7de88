CREATE STREAM IF NOT EXISTS sales (shop STRING, product STRING, amount DECIMAL(10, 2));

CREATE MATERIALIZED VIEW IF NOT EXISTS takings AS
SELECT shop, product, SUM(amount) AS total FROM sales GROUP BY shop, product;
