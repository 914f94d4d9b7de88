"""Times how long a change to one row takes to reach ten views with joins and subqueries, at two sizes of the data.

Usage: orders.py WEIR [LINES...]
"""
import os
import random
import statistics
import sys
import tempfile

from crowd import Server, seconds_of

TABLES = """
  CREATE TABLE customers (customer BIGINT PRIMARY KEY, region BIGINT, credit DECIMAL(12,2));
  CREATE TABLE products (product BIGINT PRIMARY KEY, brand BIGINT, cost DECIMAL(12,2));
  CREATE TABLE orders (id BIGINT PRIMARY KEY, customer BIGINT, placed DATE, urgent BOOLEAN);
  CREATE TABLE lines (id BIGINT, line INT, product BIGINT, seller BIGINT, quantity INT, price DECIMAL(12,2), delay INT,
    PRIMARY KEY (id, line));
  INSERT INTO customers SELECT g, g % 25, g * 7919 % 10000 FROM generate_series(0, {lines} / 40 - 1) g;
  INSERT INTO products SELECT g, g % 25, 1 + g * 31 % 50 FROM generate_series(0, {lines} / 30 - 1) g;
  INSERT INTO orders SELECT g, g * 104729 % ({lines} / 60), DATE '2020-01-01' + g * 17 % 2000, g % 5 = 0
    FROM generate_series(0, {lines} / 4 - 1) g
"""
LINES = """INSERT INTO lines SELECT g / 4, g % 4, g * 7907 % ({lines} / 30), g * 613 % ({lines} / 600),
  1 + g * 13 % 50, 1 + g * 7919 % 997, g * 11 % 30 - 20
           FROM generate_series({first}, {last}) g"""
VIEWS = [
    """SELECT region, SUM(quantity * price) AS revenue FROM lines, customers, orders
       WHERE lines.id = orders.id AND orders.customer = customers.customer GROUP BY region""",
    """SELECT brand, EXTRACT(YEAR FROM placed) AS year, SUM(quantity * (price - cost)) AS profit FROM products, orders, lines
       WHERE lines.id = orders.id AND lines.product = products.product GROUP BY ALL""",
    """SELECT id, placed, SUM(quantity * price) AS total FROM orders JOIN lines USING (id) WHERE urgent
       GROUP BY id, placed ORDER BY total DESC LIMIT 10""",
    "SELECT urgent, COUNT(*) AS n FROM orders o WHERE EXISTS (SELECT 1 FROM lines WHERE id = o.id AND delay > 0) GROUP BY urgent",
    """SELECT SUM(price) AS total FROM lines l JOIN products USING (product)
       WHERE brand = 3 AND quantity < (SELECT 0.5 * AVG(quantity) FROM lines WHERE product = l.product)""",
    """SELECT region, COUNT(*) AS n FROM customers c WHERE credit > (SELECT AVG(credit) FROM customers)
       AND NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.customer) GROUP BY region""",
    "SELECT id, customer FROM orders WHERE id IN (SELECT id FROM lines GROUP BY id HAVING SUM(quantity) > 130)",
    "SELECT product, SUM(price) AS total FROM lines GROUP BY product HAVING SUM(price) > (SELECT SUM(price) * 35 / COUNT(*) FROM lines)",
    """SELECT seller, COUNT(*) AS n FROM lines l WHERE delay > 7
       AND EXISTS (SELECT 1 FROM lines WHERE id = l.id AND seller <> l.seller)
       AND NOT EXISTS (SELECT 1 FROM lines WHERE id = l.id AND seller <> l.seller AND delay > 7) GROUP BY seller""",
    """SELECT brand, COUNT(DISTINCT seller) AS sellers FROM lines JOIN products USING (product)
       WHERE product NOT IN (SELECT product FROM products WHERE cost > 45) GROUP BY brand""",
]


def changes(chance, lines):
    """By kind, a function that makes a statement."""
    def line():
        return (f"INSERT INTO lines VALUES ({chance.randrange(lines // 4)}, {chance.randrange(4)}, {chance.randrange(lines // 30)}, "
                f"{chance.randrange(lines // 600)}, {chance.randint(1, 50)}, {chance.randint(1, 997)}, {chance.randint(-20, 9)})")

    return {
        "a line": line,
        "an order": lambda: f"UPDATE orders SET urgent = NOT urgent, placed = placed + 365 WHERE id = {chance.randrange(lines // 4)}",
        "a customer": lambda: f"UPDATE customers SET region = region + 1, credit = 9000 WHERE customer = {chance.randrange(lines // 60)}",
        "a product": lambda: f"UPDATE products SET cost = 51 - cost WHERE product = {chance.randrange(lines // 30)}",
    }


def measure(weir, lines):
    with tempfile.TemporaryDirectory() as folder, Server(weir, folder) as server:
        server.sql(TABLES.format(lines=lines))
        for first in range(0, lines, 500_000):
            server.sql(LINES.format(lines=lines, first=first, last=min(lines, first + 500_000) - 1))
        built = seconds_of(lambda: [server.sql(f"CREATE MATERIALIZED VIEW v{n} AS {view}") for n, view in enumerate(VIEWS)])
        server.sql("CHECKPOINT")
        # A statement sees every write before it in every view, so the SELECT ends when all views have the change.
        medians = {kind: statistics.median(seconds_of(lambda: server.sql(change() + "; SELECT COUNT(*) FROM v0")) for _ in range(200))
                   for kind, change in changes(random.Random(1), lines).items()}
        for n, view in enumerate(VIEWS):
            assert server.sql(f"(SELECT * FROM v{n} EXCEPT ALL ({view})) UNION ALL (({view}) EXCEPT ALL SELECT * FROM v{n})") == [], view
        times = ", ".join(f"{kind} {seconds * 1000:.1f} ms" for kind, seconds in medians.items())
        print(f"{lines} lines: built in {built:.1f} s, {server.mebibytes()} MiB; median for {times}", flush=True)


if __name__ == "__main__":
    for size in sys.argv[2:] or ("60000", "600000"):
        measure(os.path.abspath(sys.argv[1]), int(size))
