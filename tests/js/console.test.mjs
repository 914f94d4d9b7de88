import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { open, plotted } from "./browser.mjs";
import { QUERY, browser, drop, plots, queryLink, serveExample, setUp, typeUntilSuggested, write } from "./console.mjs";
import { eventually, serve } from "./harness.mjs";

test("a query is drawn live, shows a correction, and survives a restart", async (t) => {
  const { server, sell, page } = await setUp(t, "#/query");
  await write(page, QUERY);
  await page.keyboard.press("Control+Enter");
  await plots(page, { north: [1, 2] });
  await sell("('north', 5, 12), ('south', 3, 13)");
  await plots(page, { north: [1, 7], south: [3] });
  assert.equal(await page.locator("tr.corrected").count(), 0);

  const flash = page
    .waitForFunction(() => document.querySelector("tr.corrected")?.textContent)
    .then((text) => text.jsonValue());
  await sell("('north', 10, 2)");
  assert.equal(await flash, "1970-01-01T00:00:00.000Znorth11");

  // The browser itself logs each attempt to connect that fails.
  page.tolerates = /net::ERR_|WebSocket connection to .* failed/;
  await server.stop("SIGKILL");
  await page.getByText("The server does not answer").waitFor();
  await server.start();
  await sell("('south', 4, 41)");
  await plots(page, { north: [11, 7], south: [3, 4] });
  await page.getByText("The server does not answer").waitFor({ state: "hidden" });
  assert.deepEqual(
    await page.locator("tbody tr").evaluateAll((rows) => rows.map((row) => row.matches(".provisional"))),
    [true, true, true, false],
  );
  await page.finish();
});

test("the editor highlights, completes, underlines errors and keeps a history", async (t) => {
  const { page } = await setUp(t, "#/query");
  page.tolerates = /status of 400/;
  await write(page, "SELECT '😀', amont FROM ");
  await typeUntilSuggested(page, "sal", "sales");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("alert").getByText('did you mean "amount"').waitFor();
  assert.deepEqual(await page.locator(".sql-error").allTextContents(), ["amont"]);
  assert.deepEqual(await page.locator(".cm-keyword").allTextContents(), ["SELECT", "FROM"]);

  await write(page, "SELECT amount FROM sales ORDER BY 1 DESC");
  await page.getByRole("button", { name: "Run live" }).click();
  await page.getByText("Run once, since it cannot be live").waitFor();
  assert.deepEqual(await page.locator("td").allTextContents(), ["2", "1"]);
  await write(page, "SELECT amount FROM sales ORDER BY amount DESC LIMIT 2");
  await page.getByRole("button", { name: "Run live" }).click();
  await page.getByText("Live · 2 rows").waitFor();
  assert.deepEqual(await page.locator("td").allTextContents(), ["2", "1"]);
  await page.reload();
  await page.getByText("History").click();
  await page.getByRole("button", { name: "SELECT '😀', amont FROM sales" }).click();
  await page.locator(".sql-error").waitFor();
  await page.finish();
});

test("a link reopens the query and its chart, but runs nothing that writes", async (t) => {
  const { server, page } = await setUp(t, queryLink("SELECT * FROM takings"));
  await page.getByLabel("Draw").selectOption("bar");
  await page.getByLabel("Across").selectOption("shop");
  const again = await open(t, browser, page.url());
  await plots(again, { total: [3] });
  assert.equal(await again.getByLabel("Draw").inputValue(), "bar");
  await again.goto(`${server.url}/${queryLink("SELECT 1 -- '\n; DROP SINK books")}`);
  await again.getByText("it has not been run").waitFor();
  assert.equal((await server.sql("SHOW SINKS")).length, 1);
  await Promise.all([page.finish(), again.finish()]);
});

test("values stay text on the page and in a download", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const { server, sell, page } = await setUp(
    t,
    queryLink(`SELECT shop AS \`${markup}\`, amount FROM sales WHERE amount < 0`),
  );
  await sell(`('${markup}', -1, 20), ('=1+1', -2, 20), ('a "b", c', -3, 20)`);
  await server.sql(`CREATE VIEW \`${markup}\` AS SELECT 1`);
  await page.getByRole("cell", { name: markup }).waitFor();
  await page.getByRole("link", { name: markup }).waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download CSV" }).click(),
  ]);
  assert.equal(
    readFileSync(await download.path(), "utf8"),
    `\uFEFF${markup},amount\r\n${markup},-1\r\n'=1+1,-2\r\n"a ""b"", c",-3\r\n`,
  );
  assert.equal(await page.locator("img").count(), 1);
  await page.finish();
});

test("a view's page tells why a row was late and a window is open, and how rows flow", async (t) => {
  const { server, sell, page } = await setUp(t, "#/");
  await sell("('north', 1, 52), ('north', 1, 45), ('tardy', 1, 3), ('north', 'many', 53)");
  await page.getByRole("link", { name: "Timeline" }).click();
  await page
    .getByText(
      "Its window ended at 1970-01-01 00:00:10, and took corrections until 1970-01-01 00:00:40, but when the row arrived the watermark was already at 1970-01-01 00:00:52",
    )
    .waitFor();
  await page.getByText("has gone 8 s further").waitFor();
  assert.deepEqual(
    await Promise.all([".on-time", ".correcting", ".late"].map((kind) => page.locator(`.event${kind}`).count())),
    [3, 1, 1],
  );
  await page.getByRole("link", { name: "See the late rows" }).click();
  await page.getByRole("cell", { name: "tardy" }).waitFor();
  await page.getByRole("link", { name: "Dataflow" }).click();
  await page.getByText("rows/s · 5 in all").first().waitFor();
  assert.match(
    (await page.locator(".node strong").allTextContents()).join(),
    /^sales,Scan,.*Exchange,PaneAggregate,.*Output,books$/,
  );
  await server.sql("CREATE MATERIALIZED VIEW pairs AS SELECT a.amount FROM sales a JOIN sales b USING (amount)");
  await page.goto(`${server.url}/#/object?name=pairs&tab=dataflow`);
  await page.locator(".branches").waitFor();
  assert.match((await page.locator(".node strong").allTextContents()).join(), /^sales,Scan,Scan,Join,Project,Output$/);
  await page.getByRole("link", { name: "Health", exact: true }).click();
  await page.getByRole("region", { name: "rejected" }).getByText("is not a valid INT").waitFor();
  await page.getByRole("region", { name: "Sinks" }).getByText("running").waitFor();
  await page.finish();
});

test("a sink that is held says why, and how to go on", async (t) => {
  const { server, page } = await setUp(t, "#/object?name=books");
  await eventually(async () =>
    assert.deepEqual(await server.sql("SELECT rows_written FROM sys.sinks"), [{ rows_written: 2 }]),
  );
  execFileSync("sqlite3", [
    "-cmd",
    ".timeout 30000",
    join(server.folder, "a.db"),
    "BEGIN IMMEDIATE; DELETE FROM _weir_sinks; UPDATE books SET total = 99; COMMIT",
  ]);
  await page.getByText(/already holds 2 rows with other values.*ALTER SINK/).waitFor();
  await page.getByText("held", { exact: true }).waitFor();
  await page.getByRole("link", { name: "Health", exact: true }).click();
  await page
    .locator(".problem")
    .getByText(/ALTER SINK/)
    .waitFor();
  await page.getByText("It waits for you").waitFor();
  await server.sql("ALTER SINK books SET ('existing-rows' = 'keep')");
  await page.getByRole("region", { name: "Sinks" }).getByText("running").waitFor();
  await page.locator(".problem").waitFor({ state: "detached" });
  await page.finish();
});

test("it fits a narrow screen, works by keyboard, and has a dark look", async (t) => {
  const { server, page } = await setUp(t, "#/", { viewport: { width: 360, height: 700 } });
  for (const [address, landmark] of [
    ["#/", "canvas"],
    [queryLink(QUERY), "td"],
    ["#/health", "td"],
    ["#/object?name=takings&tab=timeline", ".event"],
    ["#/object?name=takings&tab=dataflow", ".node"],
  ]) {
    await page.goto(`${server.url}/${address}`);
    await page.locator(landmark).first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, address);
  }
  const tabTo = (name) =>
    eventually(async () => {
      await page.keyboard.press("Tab");
      assert.equal(
        await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent),
        name,
      );
    });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  for (const name of ["Switch between light and dark", "Catalog", "sales", "Query it"]) {
    await tabTo(name);
    await page.keyboard.press("Enter");
  }
  await tabTo("Download CSV");
  await page.reload();
  assert.notEqual(await background(), light);
  await page.finish();
});

test("on an empty server, the example makes a stream and draws it", async (t) => {
  const page = await open(t, browser, (await serve(t)).url);
  await page.getByRole("link", { name: "Start from an example" }).click();
  await page.getByText("made-up readings").waitFor();
  await page.getByRole("button", { name: "Run live" }).click();
  await eventually(async () => assert.deepEqual(Object.keys(await plotted(page)), ["1", "2", "3"]));
  await page.finish();
});

test("the demo's dashboard and the example page draw its clicks", async (t) => {
  const { url } = await serve(t, "demo");
  const page = await open(t, browser, url);
  const campaigns = (shown) =>
    eventually(async () =>
      assert.deepEqual(Object.keys(await plotted(shown)).sort(), ["bikes", "books", "coffee", "tents"]),
    );
  await campaigns(page);
  assert.equal(await page.locator("canvas").count(), 4);
  await page.finish();

  const example = await open(t, browser, await serveExample(t, url));
  await campaigns(example);
  await example.finish();
});

test("a dropped file is proposed as a stream, and loaded", async (t) => {
  const { server, page } = await setUp(t, "");
  await page.getByRole("link", { name: "takings" }).first().waitFor();
  await drop(page, { "June Sales.csv": "Join;<b>price</b>;paid\na;1,5;2025-06-01 12:00\nb;2,25;2025-06-01 12:01\n" });
  await page.locator(".CodeMirror").getByText("june_sales").waitFor();
  await page.getByRole("button", { name: "Create and load" }).click();
  await page.getByText("2 rows stored in june_sales").waitFor();
  assert.deepEqual(await server.sql("SELECT MAX(`Join`) AS last, SUM(`<b>price</b>`) AS total FROM june_sales"), [
    { last: "b", total: 3.75 },
  ]);
  await page.getByRole("link", { name: "Query it" }).click();
  await page.getByRole("columnheader", { name: "<b>price</b>" }).waitFor();
  await page.finish();
});

test("a server with tokens asks for one, and a read token sees live rows", async (t) => {
  const server = await serve(t, "serve", { WEIR_TOKEN: "owner", WEIR_READ_TOKEN: "reader" });
  await server.sql(
    "CREATE STREAM s (k STRING); CREATE MATERIALIZED VIEW v AS SELECT k, COUNT(*) AS n FROM s GROUP BY k",
  );
  const page = await open(t, browser, `${server.url}/#/object?name=v`);
  page.tolerates = /401|403/;
  for (const token of ["wrong", "reader"]) {
    if (token === "reader") await page.getByText("did not accept that token").waitFor();
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
  }
  await server.sql("INSERT INTO s VALUES ('seen')");
  await page.getByRole("cell", { name: "seen" }).first().waitFor();
  assert.doesNotMatch(page.url(), /reader/);
  await page.finish();
});
