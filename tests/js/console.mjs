// The console in a browser, over a server with a stream of sales.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after } from "node:test";

import { launch, open, plotted } from "./browser.mjs";
import { ROOT, eventually, serve } from "./harness.mjs";

export const browser = await launch();
after(() => browser.close());

export const QUERY =
  "SELECT window_start, shop, SUM(amount) AS total FROM sales GROUP BY TUMBLE(ts, INTERVAL '10' SECOND), shop ALLOWED LATENESS INTERVAL '30' SECOND EMIT CHANGES";

export async function setUp(t, address, options) {
  const server = await serve(t);
  await server.sql(`CREATE STREAM sales (shop STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('epoch-unit' = 's', 'on-error' = 'skip');
    CREATE MATERIALIZED VIEW takings AS ${QUERY}; CREATE SINK books FROM takings WITH ('connector' = 'sqlite', 'path' = 'a.db');
    INSERT INTO sales VALUES ('north', 1, 1), ('north', 2, 11)`);
  const sell = (rows) => server.sql(`INSERT INTO sales VALUES ${rows}`);
  return { server, sell, page: await open(t, browser, `${server.url}/${address}`, options) };
}

export async function write(page, sql) {
  await page.getByRole("button", { name: "Tumbling windows" }).waitFor();
  await page.locator(".CodeMirror").click();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(sql);
}

/** The editor's list of suggestions takes no keys between a letter and the next frame, which no person could hit. */
export async function typeUntilSuggested(page, letters, name) {
  await page.keyboard.type(letters);
  await page.getByRole("option", { name }).waitFor();
  await page.evaluate("new Promise(requestAnimationFrame)");
}

export const plots = (page, series) => eventually(async () => assert.deepEqual(await plotted(page), series));
export const queryLink = (sql) => `#/query?${new URLSearchParams({ sql })}`;

/** `files` has the text of each under its name. */
export const drop = (page, files) =>
  page.evaluate((texts) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(texts)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, files);

export const press = (page, name) => page.getByRole("button", { name }).click();
export const editorText = (page) => page.locator(".CodeMirror").evaluate((box) => box.CodeMirror.getValue());
export const cellsAre = (page, texts) =>
  eventually(async () => assert.deepEqual(await page.locator("td").allTextContents(), texts));

/** Gives the address of examples/dashboard, on another origin than the server at `url`. */
export async function serveExample(t, url) {
  const files = createServer((request, reply) => {
    const name = request.url === "/chart.js" ? "chart.js" : "index.html";
    reply.setHeader("Content-Type", name === "chart.js" ? "text/javascript" : "text/html");
    reply.end(readFileSync(`${ROOT}/examples/dashboard/${name}`, "utf8").replaceAll("http://127.0.0.1:7878", url));
  }).listen(0, "127.0.0.1");
  t.after(() => files.close());
  await once(files, "listening");
  return `http://127.0.0.1:${files.address().port}/`;
}
