import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Weir } from "../../client/js/weir.js";
import { PATIENCE, ROOT, WEIR, eventually, serve, tool } from "./harness.mjs";

async function setUp(t, options) {
  const server = await serve(t);
  const weir = new Weir(server.url, { WebSocket: globalThis.WebSocket ?? tool("ws"), ...options });
  t.after(() => weir.close());
  await weir.query(
    "CREATE STREAM s (k STRING, v BIGINT); CREATE MATERIALIZED VIEW v AS SELECT k, SUM(v) AS total FROM s GROUP BY k",
  );
  return { server, weir };
}

const shows = (table, rows) =>
  eventually(() => assert.deepEqual([table.status, table.sortedBy("total", "k").map(Object.values)], ["live", rows]));

test("tables follow a view and a query through a crash, and never show a part of a snapshot", async (t) => {
  const { server, weir } = await setUp(t);
  await weir.send("s", [
    { k: "a", v: 1 },
    { k: "b", v: 2 },
  ]);
  const sizes = new Set();
  const view = weir.subscribe("v");
  const query = weir.subscribe({ sql: "SELECT * FROM v WHERE total < 5" }, (table) => sizes.add(table.rows.length));
  await shows(query, [
    ["a", 1],
    ["b", 2],
  ]);
  await shows(view, [
    ["a", 1],
    ["b", 2],
  ]);
  assert.deepEqual([...sizes], [2]);
  const untouched = view.sortedBy("k")[0];
  await server.stop("SIGKILL");
  await eventually(() => assert.equal(view.status, "reconnecting"));
  const sending = weir.send("s", "b,8");
  await server.start();
  assert.equal((await sending).accepted, 1);
  await shows(view, [
    ["a", 1],
    ["b", 10],
  ]);
  await shows(query, [["a", 1]]);
  assert.equal(view.sortedBy("k")[0], untouched, "the cursor spared it a snapshot");
  assert.deepEqual([...sizes].sort(), [1, 2]);
});

test("a query's table counts the late rows and the errors, from before it began and after", async (t) => {
  const { weir } = await setUp(t);
  await weir.query("CREATE STREAM e (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's')");
  await weir.send("e", "1,100\n1,5");
  const sql = "SELECT window_end, SUM(6 / v) AS n FROM e GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)";
  const tables = [weir.subscribe({ sql }), weir.subscribe({ sql, last: "1 s" })];
  const say = (...starts) =>
    eventually(() => {
      for (const { notices } of tables)
        assert.deepEqual(
          notices.map((notice) => notice.split(";")[0]),
          starts,
        );
    });
  await say("1 late row left out");
  await weir.send("e", "1,6\n0,100");
  await say("1 value became NULL because of division by zero", "2 late rows left out");
});

test("a send whose reply is lost is stored once", async (t) => {
  let losses = 1;
  const lossy = async (url, options) => {
    const reply = await fetch(url, options);
    if (url.includes("streams") && losses-- > 0) throw new TypeError("lost");
    return reply;
  };
  const { weir } = await setUp(t, { fetch: lossy, numbers: "string" });
  await weir.send("s", [
    { k: "a", v: 2n ** 53n + 1n },
    { k: "b", v: 95 },
  ]);
  assert.equal(losses, -1);
  await shows(weir.subscribe("v"), [
    ["b", "95"],
    ["a", "9007199254740993"],
  ]);
  await weir.query("CREATE STREAM d (v DOUBLE)");
  await weir.send("d", [{ v: NaN }, { v: -Infinity }]);
  assert.deepEqual((await weir.query("SELECT * FROM d"))[0].rows, [{ v: "NaN" }, { v: "-Infinity" }]);
});

test("errors have their codes, and end only their own table", async (t) => {
  const { weir } = await setUp(t);
  await assert.rejects(weir.query("SELECT kk FROM s"), { name: "WeirError", code: "unknown_name", line: 1, column: 8 });
  await assert.rejects(weir.send("s", [{ v: "many" }]), { code: "bad_row" });
  const [wrong, small, kept] = [weir.subscribe("vv"), weir.subscribe({ view: "v", maxRows: 1 }), weir.subscribe("v")];
  await weir.send("s", "a,1\nb,2");
  await shows(kept, [
    ["a", 1],
    ["b", 2],
  ]);
  await eventually(() =>
    assert.deepEqual([wrong.status, wrong.error.code, small.error.code], ["failed", "unknown_name", "limit_exceeded"]),
  );
});

test("CANCEL fails a table", async (t) => {
  const { server, weir } = await setUp(t);
  const table = weir.subscribe("v");
  await shows(table, []);
  const [{ id }] = await server.sql("SELECT id FROM sys.queries WHERE sql = 'SUBSCRIBE v'");
  await server.sql(`CANCEL ${id}`);
  await eventually(() => assert.deepEqual([table.status, table.error?.code], ["failed", "cancelled"]));
});

test("a replaced view brings its new columns", async (t) => {
  const { weir } = await setUp(t);
  await weir.send("s", "a,1");
  const table = weir.subscribe("v");
  await shows(table, [["a", 1]]);
  await weir.query("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, 7 AS total, v FROM s");
  await shows(table, [["a", 7, 1]]);
  assert.equal(table.columns.length, 3);
});

test("the manual's example prints what the page shows", async (t) => {
  const page = readFileSync(`${ROOT}/docs/clients.md`, "utf8");
  const [, code, output] = /```js\n(.*?)```\n```text\n(.*?)```/s.exec(page);
  const script = `globalThis.WebSocket ??= (await import(${JSON.stringify(tool.resolve("ws"))})).default;\n${code}`;
  // In its own folder, the package can be imported by its name.
  const options = {
    cwd: `${ROOT}/client/js`,
    encoding: "utf8",
    env: { ...process.env, FORCE_COLOR: "0" },
    timeout: PATIENCE,
  };
  assert.equal(
    execFileSync(
      process.execPath,
      ["--input-type=module", "-e", script.replace("http://127.0.0.1:7878", (await serve(t)).url)],
      options,
    ),
    output,
  );
});

test("a token is sent with requests and subscriptions, and a wrong one is not tried again", async (t) => {
  const server = await serve(t, "serve", { WEIR_TOKEN: "owner" });
  const [right, wrong] = ["owner", "other"].map(
    (token) => new Weir(server.url, { token, WebSocket: globalThis.WebSocket ?? tool("ws") }),
  );
  t.after(() => [right, wrong].forEach((weir) => weir.close()));
  await right.query("CREATE STREAM s (k STRING, total INT)");
  await right.send("s", new Blob(["a,1"]));
  await shows(right.subscribe("s"), [["a", 1]]);
  await assert.rejects(wrong.send("s", "b,2"), { code: "unauthorized" });
  const refused = wrong.subscribe("s");
  await eventually(() => assert.deepEqual([refused.status, refused.error?.code], ["failed", "unauthorized"]));
});

test("a function is asked for a new token before the last expires, so the table stays live", async (t) => {
  const env = { WEIR_TOKEN: "owner", WEIR_SIGNING_KEY: "k".repeat(32) };
  const server = await serve(t, "serve", env);
  await server.sql("CREATE STREAM s (k STRING, total INT); INSERT INTO s VALUES ('a', 1), ('b', 2)");
  const claims = JSON.stringify({ read: { s: { k: "a" } }, send: { s: { k: "a" } } });
  let asked = 0;
  const token = async () => (
    ++asked,
    execFileSync(WEIR, ["token", claims, "--expires-in", "5s"], { env }).toString().trim()
  );
  const weir = new Weir(server.url, { token, WebSocket: globalThis.WebSocket ?? tool("ws") });
  t.after(() => weir.close());
  const statuses = new Set();
  const table = weir.subscribe("s", ({ status }) => statuses.add(status));
  await eventually(() => assert.ok(asked >= 3));
  await weir.send("s", [{ total: 5 }]);
  await shows(table, [
    ["a", 1],
    ["a", 5],
  ]);
  assert.deepEqual([...statuses], ["live"]);
});

test("a table from now misses no row across a restart, and any table has a watermark from the start", async (t) => {
  const { server, weir } = await setUp(t);
  await weir.query("CREATE STREAM e (total INT, k TIMESTAMP(0), WATERMARK FOR k AS k) WITH ('epoch-unit' = 's')");
  await weir.send("e", "1,60");
  const [all, coming] = [weir.subscribe("e"), weir.subscribe({ sql: "SELECT total FROM e", from: "now" })];
  await shows(coming, []);
  await eventually(() => assert.equal(all.watermark, "1970-01-01T00:01:00.000Z"));
  await weir.send("e", "2,61");
  await shows(coming, [[2]]);
  await server.stop("SIGKILL");
  const port = server.url;
  // On another port, the server takes a row that the table cannot hear of.
  server.url = "http://127.0.0.1:0";
  await server.start();
  await server.sql("INSERT INTO e VALUES (3, 62)");
  await server.stop();
  server.url = port;
  await server.start();
  await shows(coming, [[2], [3]]);
});
