-- The shop's table of orders, as Debezium reports its changes. The column "items" is a jsonb array there.
CREATE TABLE orders (
  id BIGINT,
  status STRING,
  items ARRAY<ROW<product STRING, quantity INT, price DECIMAL(9, 2)>>,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'kafka',
  'topic' = 'shop.public.orders',
  'properties.bootstrap.servers' = '${KAFKA}',
  'format' = 'debezium-json'
);

CREATE MATERIALIZED VIEW revenue AS
SELECT item.product, SUM(item.quantity) AS sold, SUM(item.quantity * item.price) AS revenue
FROM orders CROSS JOIN UNNEST(items) AS item
WHERE status <> 'cancelled'
GROUP BY item.product;

CREATE SINK revenue_table FROM revenue WITH ('connector' = 'sqlite', 'path' = 'shop.db', 'table-name' = 'revenue');
