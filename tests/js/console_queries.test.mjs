// Writing queries and loading files in the console, and what it shows of their results.
import assert from "node:assert/strict";
import { test } from "node:test";

import { plotted } from "./browser.mjs";
import { cellsAre, drop, editorText, plots, press, queryLink, setUp, typeUntilSuggested, write } from "./console.mjs";
import { eventually } from "./harness.mjs";

const chartOf = (page, read) => page.locator("canvas").evaluate(read);

test("a live ranking keeps its order as a table and as bars, also by what is not selected", async (t) => {
  const ranking = "FROM sales GROUP BY shop ORDER BY SUM(amount) DESC LIMIT 3";
  const { sell, page } = await setUp(t, queryLink(`SELECT shop, SUM(amount) AS n ${ranking}`));
  await sell("('a', 1, 12), ('b', 10, 12), ('c', 9, 12)");
  await cellsAre(page, ["b", "10", "c", "9", "north", "3"]);
  await sell("('a', 99, 12)");
  await cellsAre(page, ["a", "100", "b", "10", "c", "9"]);
  assert.deepEqual(await chartOf(page, (canvas) => Chart.getChart(canvas).data.labels), ["a", "b", "c"]);
  await write(page, `SELECT shop ${ranking}`);
  await press(page, "Run live");
  await sell("('c', 50, 12)");
  await cellsAre(page, ["a", "c", "b"]);
  await page.finish();
});

test("of 100,000 rows only those in sight are drawn, and the last can be reached", async (t) => {
  const { page } = await setUp(t, `${queryLink("SELECT n FROM generate_series(1, 100000) s(n) ORDER BY n")}&once=1`);
  await page.getByText("100,000 rows").waitFor();
  await page.getByRole("region", { name: "Rows of result" }).evaluate((box) => (box.scrollTop = box.scrollHeight));
  await page.getByRole("cell", { name: "100000", exact: true }).waitFor();
  assert.ok((await page.locator("tr").count()) < 200);
  await page.finish();
});

test("a daily window over a loaded file shows every day", async (t) => {
  const { page } = await setUp(t, "#/load");
  await drop(page, { "days.csv": "ts,v\n2025-06-02 10:00,2\n2025-06-01 10:00,1\n2025-06-03 10:00,4\n" });
  await press(page, "Create and load");
  await page.getByRole("link", { name: "Query it" }).click();
  await write(page, "SELECT window_start, SUM(v) AS total FROM days GROUP BY TUMBLE(ts, INTERVAL '1' DAY)");
  await page.keyboard.press("Control+Enter");
  await plots(page, { total: [1, 2, 4] });
  await page.finish();
});

test("a whole number that is a key names the series, and a chart says what it leaves out", async (t) => {
  const sql =
    "SELECT window_start, amount, COUNT(*) AS n FROM sales GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE), amount EMIT CHANGES";
  const { sell, page } = await setUp(t, queryLink(sql));
  await plots(page, { 1: [1], 2: [1] });
  await sell(Array.from({ length: 38 }, (_, index) => `('north', ${index + 3}, 12)`).join());
  await page.getByText("Only the largest 8 of 40 series are drawn.").waitFor();
  assert.equal(Object.keys(await plotted(page)).length, 8);
  await page.getByLabel("Draw").selectOption("bar");
  await page.getByLabel("Across").selectOption("amount");
  await page.getByText("Only the largest 30 of 40 values of amount are drawn.").waitFor();
  await page.finish();
});

test("a script is checked before any of it runs, and one that fails later says what ran", async (t) => {
  const { server, page } = await setUp(t, "#/query");
  page.tolerates = /status of 4/;
  const names = async () => (await server.sql("SELECT name FROM sys.streams ORDER BY 1")).map(({ name }) => name);
  for (const [last, words] of [
    ["SELEC 1", "SELEC"],
    ["SELECT w FROM fresh", 'column "w"'],
  ]) {
    await write(page, `CREATE STREAM fresh (v INT); ${last}`);
    await press(page, "Run live");
    await page.getByRole("alert").getByText(words).waitFor();
    assert.deepEqual(await names(), ["sales"]);
  }
  await write(page, "CREATE STREAM fresh (v INT); CREATE STREAM sales (v INT); DROP STREAM fresh");
  await press(page, "Run live");
  await page.getByText("1 of the 3 statements ran before the one that failed.").waitFor();
  assert.deepEqual(await names(), ["fresh", "sales"]);
  await page.finish();
});

test("Enter after an alias starts a line, and the text outlives a reload and Back", async (t) => {
  const { page } = await setUp(t, "#/query");
  await write(page, "SELECT amount FROM sales ");
  await typeUntilSuggested(page, "sa", "sales");
  await page.keyboard.press("Enter");
  const typed = "SELECT amount FROM sales sa\n";
  assert.equal(await editorText(page), typed);
  await page.reload();
  assert.equal(await editorText(page), typed);
  await page.getByRole("link", { name: "Health", exact: true }).click();
  await page.getByRole("heading", { name: "Health" }).waitFor();
  await page.goBack();
  assert.equal(await editorText(page), typed);
  await page.finish();
});

test("long and small numbers are sorted and shown exactly", async (t) => {
  const [low, middle, high] = ["9223372036854775805", "9223372036854775806", "9223372036854775807"];
  const { page } = await setUp(
    t,
    `${queryLink(`SELECT * FROM (VALUES (${middle}), (${high}), (${low})) v(n)`)}&once=1`,
  );
  await page.getByRole("columnheader").getByRole("button").click();
  await cellsAre(page, [low, middle, high]);
  await write(page, "SELECT shop, 0.0004 AS rate FROM sales GROUP BY shop");
  await press(page, "Run live");
  await plots(page, { rate: [0.0004] });
  await page.locator("canvas").hover();
  await eventually(async () =>
    assert.match(await chartOf(page, (canvas) => Chart.getChart(canvas).tooltip.body[0].lines[0]), /^rate: 0\.0004\b/),
  );
  await page.finish();
});

test("Keep is disabled for a result that ran once", async (t) => {
  const { page } = await setUp(t, `${queryLink("SELECT * FROM sales")}&last=1+min`);
  await page.getByText("Live · 2 rows").waitFor();
  assert.equal(await page.getByLabel("Keep").inputValue(), "1 min");
  await press(page, "Run once");
  await page.getByText("2 rows in").waitFor();
  assert.deepEqual(
    [await page.getByLabel("Keep").isDisabled(), await page.getByLabel("Keep").inputValue()],
    [true, ""],
  );
  await page.finish();
});

test("two files both load, and a failure shows on whatever page is open", async (t) => {
  const { page } = await setUp(t, "#/load");
  page.tolerates = /status of 4/;
  await drop(page, { "one.csv": "v\n1\n", "two.csv": "v\n1\n2\n" });
  for (const name of ["one.csv", "two.csv"]) await press(page.getByRole("group", { name }), "Create and load");
  await page.getByText("1 row stored in one").waitFor();
  await page.getByText("2 rows stored in two").waitFor();

  await drop(page, { "bad.csv": "v\nmany\n" });
  await page.locator(".CodeMirror").evaluate((box) => box.CodeMirror.setValue("CREATE STREAM bad (v INT)"));
  const held = new Promise((resolve) => page.route("**/v1/streams/bad", resolve));
  await press(page, "Create and load");
  await page.getByRole("link", { name: "Health", exact: true }).click();
  await page.getByRole("heading", { name: "Health" }).waitFor();
  await (await held).continue();
  await page.getByRole("link", { name: "See why" }).click();
  await page.getByRole("alert").getByText("is not a valid INT").waitFor();
  await page.finish();
});

test("numbers since 1970 and doubtful dates are offered as times", async (t) => {
  const { server, page } = await setUp(t, "#/load");
  await drop(page, { "times.csv": "sent,day\n1750000000123,03/04/2025\n1750000000124,05/04/2025\n" });
  await press(page, "Read sent as milliseconds since 1970");
  await press(page, "Read day as dates with the day first");
  await press(page, "Create and load");
  await page.getByText("2 rows stored").waitFor();
  assert.deepEqual(await server.sql("SELECT MIN(sent) AS sent, MIN(day) AS day FROM times"), [
    { sent: "2025-06-15T15:06:40.123Z", day: "2025-04-03" },
  ]);
  await page.finish();
});
