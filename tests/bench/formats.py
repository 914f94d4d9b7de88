"""Times the formats beside DuckDB and beside Weir over JSON.

Usage: formats.py BUILD_FOLDER parquet|avro|line-items|wide-request
"""
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
from files import BUILD, beside_duckdb, generate, in_turns, weir

ORDERS = 2_000_000
MINUTE = "make_timestamp_ms(epoch_ms(ts) // 60000 * 60000)"


def report(name, ours, theirs):
    print(f"{name}: {ours[0]:.2f} s", *(f"DuckDB {seconds:.2f} s: {seconds / ours[0]:.2f}x" for seconds, _ in theirs), sep="; ")


def as_csv(query):
    return f"COPY ({query}) TO '/dev/stdout' (FORMAT csv)"


def converted(source, name):
    subprocess.run(weir(source, f"COPY clicks TO '{source.with_name(name)}'"), check=True)
    return source.with_name(name)


def measure_parquet(folder):
    files = {"Weir": converted(generate(folder, "json"), "ours.parquet")}
    if peers.duckdb():
        files["DuckDB"] = folder / "theirs.parquet"
        subprocess.run([*peers.duckdb(), "-c", f"COPY (FROM '{files['Weir']}') TO '{files['DuckDB']}'"], check=True)
    for writer, path in files.items():
        query = f"SELECT {MINUTE}, ad_id, campaign_id, count(*), sum(cost) FROM '{path}' GROUP BY ALL"
        ours, *theirs = beside_duckdb(weir(path), as_csv(query))
        report(f"Parquet that {writer} wrote, {path.stat().st_size >> 20} MiB", ours, theirs)


def measure_avro(folder):
    text = generate(folder, "json")
    (avro, _), (plain, _) = in_turns(weir(converted(text, "clicks.avro")), weir(text))
    print(f"Avro: {avro:.2f} s; JSON {plain:.2f} s: {plain / avro:.2f}x")


def measure_line_items(folder):
    path = folder / "orders.jsonl"
    items = ", ".join(f"ROW('p' || (g * {7919 + n} + {n}) % 1000, 1 + (g + {n}) % 9, (g * {n} + 17) % 9999 / 100.0)" for n in range(5))
    kind = "ARRAY<ROW<product STRING, quantity INT, price DECIMAL(9, 2)>>"
    subprocess.run([BUILD / "weir", "run", "-c", f"""
      COPY (SELECT g AS id, g * 31 % 400000 AS customer, CAST(ARRAY[{items}] AS {kind}) AS items,
      TO_TIMESTAMP_LTZ(1700000000000 + g - g * 31 % 1000, 3) AS ts FROM generate_series(1, {ORDERS}) g) TO '{path}'"""], check=True)
    own = [BUILD / "weir", "run", "--format", "csv", "-c", f"""
      CREATE STREAM orders (id BIGINT, customer BIGINT, items {kind}, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
        WITH ('connector' = 'filesystem', 'path' = '{path}');
      SELECT UNIX_TIMESTAMP(CAST(window_start AS STRING)), product, SUM(quantity * price) FROM orders, UNNEST(items) AS i
      GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), product"""]
    columns = {"id": "BIGINT", "customer": "BIGINT",
               "items": "STRUCT(product VARCHAR, quantity INT, price DECIMAL(9, 2))[]", "ts": "TIMESTAMP"}
    peer = as_csv(f"""SELECT epoch_ms(ts) // 60000 * 60, i.product, sum(i.quantity * i.price)
      FROM (SELECT ts, unnest(items) AS i FROM read_json('{path}', format='newline_delimited', columns={columns})) GROUP BY ALL""")
    commands = [own, *([[*peers.duckdb(), "-c", peer]] if peers.duckdb() else [])]
    assert len({frozenset(subprocess.check_output(command).splitlines()[1:]) for command in commands}) == 1, "the answers differ"
    ours, *theirs = in_turns(*commands)
    report(f"{ORDERS} orders with five items", ours, theirs)


def measure_wide_request(folder):
    names = [f"c{i}" for i in range(1000)]
    with subprocess.Popen([BUILD / "weir", "serve", "--listen", "127.0.0.1:0"], cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        connection = http.client.HTTPConnection(server.stdout.readline().split("//")[1].strip())

        def post(path, body):
            started = time.perf_counter()
            connection.request("POST", path, body.encode())
            reply = json.load(connection.getresponse())
            assert "error" not in reply, reply
            return 1000 * (time.perf_counter() - started)

        try:
            for kind, value in {"INT": "7", "STRING": "word"}.items():
                post("/v1/sql", f"CREATE STREAM of_{kind} ({', '.join(f'{name} {kind}' for name in names)})")
                row = ",".join([value] * len(names)) + "\n"
                for form, body in {"with a header": ",".join(names) + "\n" + row, "with none": row}.items():
                    millis = statistics.median(post(f"/v1/streams/of_{kind}", body) for _ in range(200))
                    print(f"1,000 columns of {kind}, {form}: {millis:.2f} ms")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"parquet": measure_parquet, "avro": measure_avro,
         "line-items": measure_line_items, "wide-request": measure_wide_request}[sys.argv[2]](Path(scratch))
