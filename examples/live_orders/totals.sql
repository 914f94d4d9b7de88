-- For Weir: a table that follows the shop's, and the totals of the orders that still stand.
CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  country STRING,
  amount DECIMAL(9, 2),
  status STRING
) WITH (
  'connector' = 'postgres-cdc',
  'hostname' = '${PGHOST}',
  'port' = '${PGPORT}',
  'username' = '${PGUSER}',
  'password' = '${PGPASSWORD}',
  'database-name' = '${PGDATABASE}'
);

CREATE MATERIALIZED VIEW totals AS
SELECT country, COUNT(*) AS orders, SUM(amount) AS revenue
FROM orders
WHERE status <> 'cancelled'
GROUP BY country;
