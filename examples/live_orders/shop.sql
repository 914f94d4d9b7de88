-- For PostgreSQL: the shop's own table, with a few orders.
CREATE TABLE orders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  country text NOT NULL,
  amount numeric(9, 2) NOT NULL,
  status text NOT NULL DEFAULT 'paid'
);

INSERT INTO orders (country, amount) VALUES ('DE', 19.90), ('DE', 5.00), ('FR', 120.00);
