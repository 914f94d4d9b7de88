// What the console says of a server that is in trouble, or whose views are waiting.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";

import { open } from "./browser.mjs";
import { browser, plots, press, serveExample, setUp } from "./console.mjs";
import { eventually, serve } from "./harness.mjs";

const send = (server, path, body) => fetch(`${server.url}/v1/streams/${path}`, { method: "POST", body });

test("refused requests show on the dashboard and in Health, with their cause", async (t) => {
  const { server, page } = await setUp(t, "#/");
  await page.getByText("All well").waitFor();
  await server.sql("CREATE STREAM strict (v INT)");
  await send(server, "strict", '{"v": "many"}');
  await send(server, "salse", "{}");
  await page.getByText("2 refused").click();
  for (const words of ["is not a valid INT", "salse"])
    await page.getByRole("region", { name: "Refused requests" }).getByText(words).first().waitFor();
  await page.finish();
});

test("an error goes when its sink is repaired, and a card follows its view's replacement", async (t) => {
  const { server, sell, page } = await setUp(t, "#/health");
  await eventually(async () => assert.deepEqual(await server.sql("SELECT lag_rows FROM sys.sinks"), [{ lag_rows: 0 }]));
  const locker = spawn("sqlite3", ["-cmd", ".timeout 30000", join(server.folder, "a.db")]);
  t.after(() => locker.kill());
  locker.stdin.write("BEGIN EXCLUSIVE; SELECT 1;\n");
  await once(locker.stdout, "data");
  await sell("('north', 1, 12)");
  await page.getByText("database is locked").waitFor();
  locker.stdin.end();
  await page.getByText("database is locked").waitFor({ state: "detached" });

  await server.sql(
    "DROP SINK books; DROP VIEW takings; CREATE MATERIALIZED VIEW v AS SELECT shop, SUM(amount) AS n FROM sales GROUP BY shop",
  );
  await page.getByRole("link", { name: "Dashboard" }).click();
  await plots(page, { n: [4] });
  await server.sql(
    "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT shop, MAX(amount) AS most FROM sales GROUP BY shop",
  );
  await plots(page, { most: [2] });
  await page.finish();
});

test("the timeline names the default partition when that holds a window open", async (t) => {
  const { server, page } = await setUp(t, "#/object?name=takings&tab=timeline");
  await send(server, "sales?partition=tills", "north,1,500");
  await page.getByText(/slowest partition of sales: default\. .*'scan\.watermark\.idle-timeout'/).waitFor();
  await page.finish();
});

test("the timeline of a join shows how far its own windows have come", async (t) => {
  const { server, sell, page } = await setUp(t, "#/object?name=paid&tab=timeline");
  await server.sql(`CREATE STREAM payments (shop STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's');
    CREATE MATERIALIZED VIEW paid AS SELECT window_start, COUNT(*) AS n FROM sales s JOIN payments p
      ON s.shop = p.shop AND p.ts BETWEEN s.ts AND s.ts + INTERVAL '1' MINUTE GROUP BY TUMBLE(s.ts, INTERVAL '10' SECOND) EMIT CHANGES;
    INSERT INTO payments VALUES ('north', 12), ('other', 65)`);
  await sell("('nobody', 1, 65)");
  await page.getByText(/ends at 1970-01-01 00:00:10.*now at 1970-01-01 00:00:0[45].*because a join/).waitFor();
  await page.finish();
});

test("of too many recent or late rows, the latest are shown", async (t) => {
  const { server, sell, page } = await setUp(t, "#/health");
  await sell("('north', 1, 1000)");
  await server.sql(
    `INSERT INTO sales SELECT 'tardy', n, TO_TIMESTAMP_LTZ(950, 0) FROM generate_series(1, 100500) s(n)`,
  );
  for (const address of ["name=sales", "name=takings&tab=late"]) {
    await page.goto(`${server.url}/#/object?${address}`);
    await page.getByText("these are the last 1,000").waitFor();
    const header = page.getByRole("button", { name: "amount" });
    await header.click();
    await header.click();
    await page.getByRole("cell", { name: "100500", exact: true }).waitFor();
  }
  await page.finish();
});

test("a frozen server brings a banner, which goes when it thaws", async (t) => {
  const { server, page } = await setUp(t, "#/");
  await page.getByText("All well").waitFor();
  server.signal("SIGSTOP");
  await page.getByText("The server does not answer").waitFor();
  assert.equal(await page.getByText("All well").count(), 0);
  server.signal("SIGCONT");
  await page.getByText("All well").waitFor();
  await page.finish();
});

test("ages go by the server's clock", async (t) => {
  const { server, page } = await setUp(t, "#/");
  await page.addInitScript(() => (Date.now = () => 4e12));
  await page.goto(`${server.url}/?again#/object?name=takings&tab=timeline`);
  await page.getByText(/No row has come for (\d min )?\d+ s,/).waitFor();
  await page.finish();
});

test("with tokens, the metrics use the console's, and the example page asks for one", async (t) => {
  const { url } = await serve(t, "demo", { WEIR_TOKEN: "owner", WEIR_READ_TOKEN: "reader" });
  const page = await open(t, browser, `${url}/#/health`);
  page.tolerates = /401/;
  await page.getByLabel("Token", { exact: true }).fill("reader");
  await press(page, "Sign in");
  await page.getByRole("link", { name: "Prometheus metrics" }).click();
  await page.getByText("weir_stream_rows_total").waitFor();

  page.once("dialog", (dialog) => dialog.accept("reader"));
  await page.goto(await serveExample(t, url));
  await page.getByText("live", { exact: true }).waitFor();
  await page.finish();
});
