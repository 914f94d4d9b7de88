// Debian's Chromium on a page, with all that it complains of.
import assert from "node:assert/strict";

import { PATIENCE, tool } from "./harness.mjs";

export const launch = () =>
  tool("playwright-core").chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--no-proxy-server"],
  });

/** The test fails for any error or warning on the browser's console, but those that match `page.tolerates`. */
export async function open(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(PATIENCE);
  const page = await context.newPage();
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on(
    "console",
    (message) =>
      ["error", "warning"].includes(message.type()) &&
      !page.tolerates?.test(message.text()) &&
      complaints.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      /^(blob:)?https?:\/\/127\.0\.0\.1:/.test(request.url()) || complaints.push(`it asked for ${request.url()}`),
  );
  page.finish = async () => {
    await context.close();
    assert.deepEqual(complaints, []);
  };
  t.after(() => context.close());
  await page.goto(url);
  return page;
}

/** The values of each series of the page's first chart. */
export const plotted = (page) =>
  page
    .locator("canvas")
    .first()
    .evaluate((canvas) =>
      Object.fromEntries(
        Chart.getChart(canvas).data.datasets.map(({ label, data }) => [label, data.map((point) => point.y)]),
      ),
    );
